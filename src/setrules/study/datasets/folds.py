"""A dataset's splits, which every classifier and the neighbours share."""

from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.errors import InputError, warn
from setrules.base.names import unknown_name
from setrules.base.splits import assign_folds
from setrules.study.datasets.dataset import Dataset

PROTOCOLS = ("paper", "heldout")


@dataclass(frozen=True)
class Split:
    """The dataset's rows to learn from and to score, each in ascending order."""

    train: Ints
    scored: Ints


def outer_splits(dataset: Dataset, protocol: str, folds: int, seed: int) -> list[Split]:
    """The published split if there is one. Otherwise `paper` scores the training rows, and
    `heldout` makes `folds` folds, or one for each group if there are fewer groups.
    """
    if protocol not in PROTOCOLS:
        raise unknown_name("protocol", protocol, PROTOCOLS)
    rows = np.arange(len(dataset.labels))
    if dataset.is_test.any():
        return [Split(rows[~dataset.is_test], rows[dataset.is_test])]
    if protocol == "paper":
        return [Split(rows, rows)]
    if len(np.unique(dataset.groups)) < 2:
        raise InputError(
            "All rows belong to one group, so none can be held out. "
            "Give a test file, another group column or none."
        )
    return _splits(rows, dataset.labels, dataset.groups, folds, seed)


def inner_splits(dataset: Dataset, train: Ints, folds: int, seed: int) -> list[Split]:
    """Folds of the rows `train`, on which no other row has any influence."""
    if len(train) < 2:
        raise InputError(f"Inner folds need at least 2 training rows, and there is {len(train)}.")
    groups = dataset.groups[train]
    if len(np.unique(groups)) < 2:
        warn("The training rows form one group, so the inner folds have to divide it.")
        groups = train
    return _splits(train, dataset.labels[train], groups, folds, seed)


def _splits(rows: Ints, labels: Ints, groups: Ints, folds: int, seed: int) -> list[Split]:
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    fold_of_row = assign_folds(labels, groups, folds, np.random.default_rng(seed))
    return [
        Split(rows[fold_of_row != fold], rows[fold_of_row == fold])
        for fold in np.unique(fold_of_row)
    ]
