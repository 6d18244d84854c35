"""Rough sizes of the training jobs, for the scheduler. No result depends on them."""

from setrules.study.classifiers.registry import EXTERNAL, model_module
from setrules.study.datasets.memory import Size

DATASET_LENGTH = {"mnist": 30, "letter": 5, "shuttle": 5, "usps": 3}  # relative to a small one
NEIGHBOURS_LENGTH = 4  # relative to a Bayes classifier

# Getting the data ready is quick, and the longest jobs wait for it.
DATA_PRIORITY = 1000


def training_priority(dataset: str, model: str | None = None) -> int:
    """Long jobs go first, so that no core idles while the last one runs."""
    length = model_module(model).PROFILE.length if model else NEIGHBOURS_LENGTH
    return DATASET_LENGTH.get(dataset, 1) * length


def training_memory(size: Size, folds: int, model: str) -> int:
    """Each fold adds its training rows' posteriors, unless they come from elsewhere."""
    posteriors = 0 if model == EXTERNAL else 40 * (4 + folds) * size.posteriors
    own = model_module(model).PROFILE.memory_mb(size.rows * 1e6)
    return int(own + 32 * size.values + posteriors + 200 * (1 + folds) * size.rows)


def neighbours_memory(size: Size, folds: int) -> int:
    """Each fold adds its training rows' neighbours."""
    return int(700 + 60 * size.values + 1000 * (2 + folds) * size.rows)
