"""Holdout, cross-validation, bootstrap and voting (Jrad et al. 2008, section 4).

A learning set is a vector that counts how often each row is in it. Rows with count 0 validate.
"""

import numpy as np

from setrules.base.arrays import Bools, Ints

_REDRAWS = 100  # with many tiny classes, hardly any resample is complete


def learning_sets(family: str, size: int, labels: Ints, rng: np.random.Generator) -> Ints:
    """The learning sets of "cv", "bootstrap" or "holdout", of shape (splits, rows).

    `size` is the number of folds, the number of resamples, or the inverse of the share that a
    holdout validates on. Folds and holdouts are stratified.
    """
    if family == "bootstrap":
        return bag(np.ones(len(labels), dtype=int), labels, size, rng)
    folds = np.empty(len(labels), dtype=int)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        folds[rng.permutation(rows)] = np.arange(len(rows)) % size
    n_splits = folds.max() + 1 if family == "cv" else 1
    held_out = np.arange(n_splits)[:, None]
    return np.where(folds == held_out, 0, 1)


def bag(counts: Ints, labels: Ints, replicates: int, rng: np.random.Generator) -> Ints:
    """(replicates, rows): resamples of a learning set. With no replicates, that set alone."""
    if replicates == 0:
        return np.array([counts])
    return np.array([bootstrap(counts, labels, rng) for _ in range(replicates)])


def bootstrap(counts: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Resample a learning set uniformly with replacement, to the same size.

    It is drawn again in the rare case that a class is left with no row to learn or validate on.
    """
    for _ in range(_REDRAWS):
        drawn = rng.multinomial(counts.sum(), counts / counts.sum())
        to_learn_from = np.bincount(labels, weights=drawn)
        to_validate_on = np.bincount(labels, weights=drawn == 0)
        if to_learn_from.all() and to_validate_on.all():
            break
    return drawn


def winners(votes: Ints, options: Bools) -> Ints:
    """The option with most votes along the last axis. A tie goes to the larger set."""
    sizes = options.sum(axis=1)
    worth_of_a_vote = options.shape[1] + 1  # more than any size
    return (votes * worth_of_a_vote + sizes).argmax(axis=-1)
