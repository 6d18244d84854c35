"""Holdout, cross-validation, bootstrap and voting (Jrad et al. 2008, section 4).

A learning set is a vector that counts how often each row is in it. Rows with count 0 validate.
"""

import numpy as np

from setrules.base.arrays import Bools, Ints

# name -> (family, size). The size is the number of folds, or of resamples, or for a holdout the
# inverse of the share that validates. The order is that of the paper's Table 1.
METHODS = {
    "cv_5": ("cv", 5),
    "cv_10": ("cv", 10),
    "holdout_third": ("holdout", 3),
    "holdout_half_a": ("holdout", 2),
    "holdout_half_b": ("holdout", 2),
    "bootstrap_5": ("bootstrap", 5),
    "bootstrap_10": ("bootstrap", 10),
}
BAGGED_IN_EVERY_DRAW = "holdout_half_a"


def learning_sets(method: str, labels: Ints, rng: np.random.Generator) -> Ints:
    """The method's learning sets, of shape (splits, rows)."""
    family, size = METHODS[method]
    if family == "bootstrap":
        everything = np.ones(len(labels), dtype=int)
        return np.array([bootstrap(everything, labels, rng) for _ in range(size)])
    folds = np.empty(len(labels), dtype=int)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        folds[rng.permutation(rows)] = np.arange(len(rows)) % size
    return (folds != np.arange(size if family == "cv" else 1)[:, None]).astype(int)


def bootstrap(counts: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Resample a learning set uniformly with replacement, to the same size.

    It is drawn again in the rare case that a class is left with no row to learn or validate on.
    """
    while True:
        drawn = rng.multinomial(counts.sum(), counts / counts.sum())
        if np.bincount(labels, drawn).all() and np.bincount(labels, drawn == 0).all():
            return drawn


def winners(votes: Ints, options: Bools) -> Ints:
    """The option with most votes along the last axis. A tie goes to the larger set."""
    return (votes * (options.shape[1] + 1) + options.sum(axis=1)).argmax(axis=-1)
