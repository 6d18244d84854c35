"""What a model is given, and its outputs on scored, training and out-of-fold rows."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.study.datasets.folds import Split

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingRows:
    """Scaled training rows, with at least one row of each of two or more `classes`."""

    features: Floats
    labels: Ints
    classes: tuple[str, ...]
    seed: int = 0


@dataclass(frozen=True)
class Task:
    """All that a model may see of one split. The scored rows come without labels.

    `inner` holds positions in `sample`.
    """

    sample: TrainingRows
    inner: list[Split]
    scored: Floats


@dataclass(frozen=True)
class Outputs:
    """One column a class. `out_of_fold` is NaN where the row's inner fit lacked the class."""

    scored: Floats
    in_sample: Floats
    out_of_fold: Floats
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Model:
    """A fitted map from features to outputs, and what it took to fit it."""

    predict: Callable[[Floats], Floats]
    notes: tuple[str, ...] = ()


def cross_fit(fit: Callable[[TrainingRows], Model], task: Task) -> Outputs:
    """Fit on all training rows, and once more without each inner fold."""
    sample = task.sample
    model = fit(sample)
    notes = model.notes
    out_of_fold = np.full((len(sample.labels), len(sample.classes)), np.nan)
    for number, split in enumerate(task.inner, start=1):
        logger.info("Inner fold %d of %d", number, len(task.inner))
        present, labels = np.unique(sample.labels[split.train], return_inverse=True)
        cells = np.ix_(split.scored, present)
        if len(present) == 1:
            out_of_fold[cells] = 1
            continue
        classes = tuple(sample.classes[label] for label in present)
        inner_model = fit(TrainingRows(sample.features[split.train], labels, classes, sample.seed))
        out_of_fold[cells] = inner_model.predict(sample.features[split.scored])
        notes += inner_model.notes
    return Outputs(model.predict(task.scored), model.predict(sample.features), out_of_fold, notes)
