"""Rough sizes of the training jobs, for the scheduler. No result depends on them."""

from setrules.study.classifiers.registry import model_module

DATASET_LENGTH = {"mnist": 30, "letter": 5, "shuttle": 5, "usps": 3}  # relative to a small one
NEIGHBOURS_LENGTH = 4  # relative to a Bayes classifier

# Getting the data ready is quick, and the longest jobs wait for it.
DATA_PRIORITY = 1000


def training_priority(dataset: str, model: str | None = None) -> int:
    """Long jobs go first, so that no core idles while the last one runs."""
    length = model_module(model).PROFILE.length if model else NEIGHBOURS_LENGTH
    return DATASET_LENGTH.get(dataset, 1) * length


def training_memory(dataset: str, model: str) -> int:
    profile = model_module(model).PROFILE
    return profile.memory_mb_on.get(dataset, profile.memory_mb)
