"""The order of a row's classes: by falling posterior, and ties go to the earlier class."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from setrules.base.arrays import Bools, Floats, Ints

_BLOCK_CELLS = 1 << 14  # a block's temporaries stay in the processor's cache
LARGE_BLOCK = 1 << 18  # for work so light that Python's time for each block would count


def row_blocks(probabilities: Floats, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    n, c = probabilities.shape
    step = max(1, cells // c)
    return (slice(start, start + step) for start in range(0, n, step))


def sort_rows(probabilities: Floats, dtype: DTypeLike = np.float64) -> Floats:
    """Each row's posteriors in falling order."""
    ordered = np.negative(probabilities)
    ordered.sort(axis=1)
    return np.negative(ordered, out=ordered).astype(dtype, copy=False)


def class_order(probabilities: Floats) -> Ints:
    """Each row's columns, likeliest first."""
    return np.argsort(-probabilities, axis=1, kind="stable")


def likeliest(probabilities: Floats, ordered: Floats, sizes: Ints) -> Bools:
    """Mark the first `sizes` classes of each row, given its posteriors in falling order."""
    rows, c = np.arange(len(sizes)), ordered.shape[1]
    last = np.where(sizes > 0, ordered[rows, sizes - 1], np.inf)
    marked = probabilities >= last[:, None]
    # Only a set that ends in a tie needs the order of the columns, which is slow to find.
    if (tied := (sizes < c) & (ordered[rows, sizes % c] == last)).any():
        marked[rows[tied, None], class_order(probabilities[tied])] = (
            np.arange(c) < sizes[tied, None]
        )
    return marked


def true_ranks(probabilities: Floats, labels: Ints) -> Ints:
    """The rank of each row's true class, from 1: the first paper's nnc."""
    own = probabilities[np.arange(len(labels)), labels][:, None]
    ahead, tied = probabilities > own, probabilities == own
    if np.count_nonzero(tied) > len(labels):
        ahead |= tied & (np.arange(probabilities.shape[1]) < labels[:, None])
    return np.einsum("ij->i", ahead, dtype=np.intp) + 1  # much faster than sum() on short rows
