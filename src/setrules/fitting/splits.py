"""Random parts of the rows. They ignore the labels, so that any part stays exchangeable."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Bools, Ints
from setrules.base.seeds import derive_seed

FOLDS = 5


def shuffled(n: int, seed: int) -> Ints:
    return np.random.default_rng(derive_seed(seed, "shuffle")).permutation(n)


def fold_masks(n: int, seed: int) -> Iterator[Bools]:
    """A mask of each fold's rows."""
    folds = shuffled(n, seed) % FOLDS
    return (folds == fold for fold in range(min(FOLDS, n)))
