"""Stratified folds that keep groups whole."""

import numpy as np

from setrules.base.arrays import Ints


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
