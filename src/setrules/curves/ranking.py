"""The order of a row's classes: by falling posterior, and ties go to the earlier class."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from setrules.base.arrays import Bools, Floats, Ints

_BLOCK_CELLS = 1 << 14  # a block's temporaries stay in the processor's cache
LARGE_BLOCK = 1 << 18  # for work so light that Python's time for each block would count


def row_blocks(probabilities: Floats, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    """Slices that divide the rows into blocks of about so many cells."""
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
    """Mark each row's `sizes` likeliest classes. `ordered` are its posteriors in falling order."""
    rows = np.arange(len(sizes))
    n_classes = ordered.shape[1]
    last_in = np.where(sizes > 0, ordered[rows, sizes - 1], np.inf)
    marked = probabilities >= last_in[:, None]
    # Only a set that ends in a tie needs the order of the columns, which is slow to find.
    first_out = ordered[rows, sizes % n_classes]
    ends_in_tie = (sizes < n_classes) & (first_out == last_in)
    if ends_in_tie.any():
        columns = class_order(probabilities[ends_in_tie])
        marked[rows[ends_in_tie, None], columns] = np.arange(n_classes) < sizes[ends_in_tie, None]
    return marked


def true_ranks(probabilities: Floats, labels: Ints) -> Ints:
    """The rank of each row's true class, from 1: the first paper's nnc."""
    of_true_class = probabilities[np.arange(len(labels)), labels][:, None]
    ahead = probabilities > of_true_class
    tied = probabilities == of_true_class
    if np.count_nonzero(tied) > len(labels):  # each true class ties with itself
        is_earlier = np.arange(probabilities.shape[1]) < labels[:, None]
        ahead |= tied & is_earlier
    return np.einsum("ij->i", ahead, dtype=np.intp) + 1  # much faster than sum() on short rows
