"""Random parts of the rows. They ignore the labels, so that any part stays exchangeable.

No part divides a group. Without groups, each row is a group of its own.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints, numbered
from setrules.base.seeds import derive_seed

FOLDS = 5


def shuffled(n: int, seed: int) -> Ints:
    return np.random.default_rng(derive_seed(seed, "shuffle")).permutation(n)


def count_groups(n: int, groups: Ints | None) -> int:
    return n if groups is None else len(np.unique(groups))


def split_off(n: int, count: int, seed: int, groups: Ints | None = None) -> tuple[Ints, Ints]:
    """The rows of `count` random groups, and the other rows in their own order."""
    chosen = shuffled(count_groups(n, groups), seed)[:count]
    if groups is not None:
        chosen = np.flatnonzero(np.isin(groups, np.unique(groups)[chosen]))
    return chosen, np.setdiff1d(np.arange(n), chosen, assume_unique=True)


def fold_masks(
    n: int, seed: int, groups: Ints | None = None, folds: int = FOLDS
) -> Iterator[Bools]:
    """A mask of each fold's rows."""
    count = count_groups(n, groups)
    fold_of = shuffled(count, seed) % folds
    if groups is not None:
        fold_of = fold_of[np.unique(groups, return_inverse=True)[1]]
    return (fold_of == fold for fold in range(min(folds, count)))


def one_per_group(groups: Ints, seed: int) -> Ints:
    """A random row of each group. These are independent if the groups are."""
    order = shuffled(len(groups), derive_seed(seed, "one per group"))
    return np.sort(order[np.unique(groups[order], return_index=True)[1]])


def group_shares(groups: Ints) -> Floats:
    """Each row's share of its group: 1/m in a group of m."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[group_of]


def rows_by_value(values: NDArray[Any]) -> dict[Any, Ints]:
    """The rows of each distinct value."""
    names, value_of = numbered(values)
    ends = np.cumsum(np.bincount(value_of))
    parts = np.split(np.argsort(value_of, kind="stable"), ends[:-1])
    return dict(zip(names, parts, strict=True))
