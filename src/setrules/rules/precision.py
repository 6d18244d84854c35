"""Reading probabilities so that float32, float64 and text give the same sets.

A vote share of 0.2 is 0.200000003 in float32. Where a cut lies on a tie, that difference moves
the whole tie to its other side.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats
from setrules.curves.ranking import row_blocks

_TIED_VALUES = 3  # so many equal values are a tie
_SAMPLED_VALUES = 1 << 16
_SAMPLED_ROWS = 4096
# Multiples of their inverses are the shares of 3, 7, 30, 150 or many other votes, and decimals.
_DENOMINATORS = (3_603_600, 1_000_000)


def needs_single_precision(probabilities: Floats) -> bool:
    return probabilities.dtype == np.float32 or has_ties(probabilities)


def has_ties(probabilities: Floats) -> bool:
    """Whether there are ties at a value other than 0 and 1."""
    sample = np.sort(probabilities[:: 1 + probabilities.size // _SAMPLED_VALUES], axis=None)
    tied_values = sample[_starts_tie(sample)]
    return bool(_is_inside(tied_values.astype(np.float32)).any())


def _starts_tie(rising: Floats) -> Bools:
    """For values sorted along the first axis, whether each one and those after it are a tie."""
    further = _TIED_VALUES - 1
    starts = np.zeros(rising.shape, dtype=bool)
    starts[:-further] = rising[:-further] == rising[further:]
    return starts


def in_single_precision(probabilities: Floats) -> Floats:
    """Float64 values that are equal wherever their float32 values are.

    Vote shares and numbers of up to six decimals get their exact value. Those that float32
    cannot tell from 0 or 1 stay as they are, so that a confident model keeps its order.
    """
    values = np.empty(probabilities.shape)
    for rows in row_blocks(values):
        single = probabilities[rows].astype(np.float32, copy=False)
        values[rows] = single
        for denominator in _DENOMINATORS:
            count = np.rint(single * denominator)
            is_share = count / denominator == single
            np.divide(count, denominator, out=values[rows], where=is_share, dtype=np.float64)
        if probabilities.dtype != np.float32:
            np.copyto(values[rows], probabilities[rows], where=~_is_inside(single))
    return values


def tied_columns(features: NDArray[Any] | None) -> tuple[int, ...]:
    """The numeric features that have ties at fractions, and that float32 holds without loss."""
    if features is None or features.dtype.kind != "f" or features.ndim != 2:
        return ()
    sample = np.sort(features[:: 1 + len(features) // _SAMPLED_ROWS], axis=0)
    is_fraction = sample != np.rint(sample)
    tied = (_starts_tie(sample) & is_fraction).any(axis=0)
    with np.errstate(over="ignore"):
        single = sample.astype(np.float32)
    merged = ((single[1:] == single[:-1]) & (sample[1:] != sample[:-1])).any(axis=0)
    return tuple(np.flatnonzero(tied & ~merged).tolist())


def lowest_single(lowest: Floats) -> Floats:
    """The least float32 values that are read as `lowest` or more."""
    near = np.atleast_2d(lowest).clip(-1, 2).astype(np.float32)
    return np.where(in_single_precision(near) < lowest, np.nextafter(near, np.inf), near)


def is_just_below_single(threshold: float) -> bool:
    """Whether the next number above the threshold is a value of `in_single_precision`."""
    if not 1e-30 < threshold < 1:
        return False
    above = np.nextafter([[threshold]], np.inf)
    return bool(in_single_precision(above) == above)


def below_tie(thresholds: Floats) -> Floats:
    """Thresholds that keep the scores just above them, in whatever precision these come."""
    return thresholds - np.minimum(1e-6, np.abs(thresholds) / 1000)


def _is_inside(single: Floats) -> Bools:
    return (single > 0) & (single < 1)
