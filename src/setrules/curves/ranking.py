"""The order of a row's classes: by falling posterior, and ties go to the earlier class."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints

_BLOCK_CELLS = 1 << 14  # a block's temporaries stay in the processor's cache


def row_blocks(probabilities: Floats) -> Iterator[slice]:
    n, c = probabilities.shape
    step = max(1, _BLOCK_CELLS // c)
    return (slice(start, start + step) for start in range(0, n, step))


def sort_rows(probabilities: Floats) -> Floats:
    """Each row's posteriors in falling order, as float64."""
    ordered = np.negative(probabilities, dtype=np.float64)
    ordered.sort(axis=1)
    return np.negative(ordered, out=ordered)


def class_order(probabilities: Floats) -> Ints:
    """Each row's columns, likeliest first."""
    return np.argsort(-probabilities, axis=1, kind="stable")


def true_ranks(probabilities: Floats, labels: Ints) -> Ints:
    """The rank of each row's true class, from 1: the first paper's nnc."""
    own = probabilities[np.arange(len(labels)), labels][:, None]
    ahead, tied = probabilities > own, probabilities == own
    if np.count_nonzero(tied) > len(labels):
        ahead |= tied & (np.arange(probabilities.shape[1]) < labels[:, None])
    return np.einsum("ij->i", ahead, dtype=np.intp) + 1  # much faster than sum() on short rows
