"""Random parts of the rows. None divides a group, and without groups each row is one of its own.

All but `assign_folds` ignore the labels, so that any part stays exchangeable. Seeded results rest
on the way in which each draws, which is why they do not share one.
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


def assign_folds(labels: Ints, groups: Ints, folds: int, random: np.random.Generator) -> Ints:
    """Give each group, largest first, to the fold that has the least of its classes.

    scikit-learn's StratifiedGroupKFold does much the same, but it refuses classes that are all
    smaller than the number of folds, and it loops over single rows in Python.
    """
    _, labels, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    _, groups, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    folds = min(folds, len(group_sizes))
    counts = np.zeros((folds, len(class_sizes)), dtype=np.int64)
    fold_of_row = np.empty(len(labels), dtype=np.int64)

    by_group, ends = np.argsort(groups, kind="stable"), np.cumsum(group_sizes)
    larger = random.permutation(np.flatnonzero(group_sizes > 1))
    for group in larger[np.argsort(-group_sizes[larger], kind="stable")]:
        members = by_group[ends[group] - group_sizes[group] : ends[group]]
        added = np.bincount(labels[members], minlength=len(class_sizes))
        # Proportional to the growth of the sum of squared class shares, so rare classes count most.
        crowding = (counts * (added / class_sizes**2)).sum(axis=1)
        fold = np.lexsort((counts.sum(axis=1), crowding))[0]
        fold_of_row[members] = fold
        counts[fold] += added

    # The same rule for rows on their own, a class at a time: they take the lowest free places.
    singles = random.permutation(np.flatnonzero(group_sizes[groups] == 1))
    for label in np.unique(labels[singles]):
        members = singles[labels[singles] == label]
        smallest_first = np.argsort(counts.sum(axis=1), kind="stable")
        places = counts[smallest_first, label] + np.arange(len(members))[:, None]
        lowest = np.argsort(places, axis=None, kind="stable")[: len(members)]
        fold_of_row[members] = smallest_first[lowest % folds]
        counts[:, label] += np.bincount(fold_of_row[members], minlength=folds)
    return fold_of_row
