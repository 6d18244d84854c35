"""Telling rounded probabilities from numbers that are no probabilities."""

import numpy as np

from setrules.base.arrays import Bools, Floats

# A sum this close to 1 is float32's noise at most, and its row is left as it is.
NOISE = 1e-6

# Three significant digits, or half-precision floats, move a sum by up to this much.
_ALWAYS_ALLOWED = 0.005
_NEVER_ALLOWED = 0.25


def find_total(values: Floats) -> float:
    """What the rows are meant to sum to: 100 for percentages, else 1."""
    with np.errstate(over="ignore", invalid="ignore"):
        usual = np.median(values.sum(axis=1))
    return 100.0 if abs(usual / 100 - 1) <= _NEVER_ALLOWED else 1.0


def sums_to_one(values: Floats) -> Bools:
    """The rows whose sum is off by no more than the rounding of their cells explains."""
    excess = values.sum(axis=1) - 1
    accepted = np.abs(excess) <= _ALWAYS_ALLOWED
    doubtful = ~accepted & (np.abs(excess) <= _NEVER_ALLOWED)
    if doubtful.any():
        rows, excess = values[doubtful], excess[doubtful]
        table_place = _last_place(values)
        if accepted.mean() < 0.25:
            # Rounding leaves many sums right. If nearly all miss by 0.1, a class is missing.
            table_place = min(table_place, 0.01)
        places = np.full(rows.shape, table_place)
        # Where some cells are longer than others, as with significant digits, each has its own.
        for decimals in (3, 2):
            places[_is_rounded(rows, decimals) & (rows != 0)] = max(table_place, 10.0**-decimals)
        places[(rows == 0) & (excess > 0)[:, None]] = 0  # a zero was not rounded up
        accepted[doubtful] = np.abs(excess) <= places.sum(axis=1) / 2 + NOISE
    return accepted


def _is_rounded(values: Floats, decimals: int) -> Bools:
    return np.abs(values - values.round(decimals)) <= 1e-7 * np.abs(values)


def _last_place(values: Floats) -> float:
    """The coarsest decimal place to which all values are rounded, or 0."""
    for decimals in range(1, 7):
        if _is_rounded(values[:50], decimals).all() and _is_rounded(values, decimals).all():
            return 10.0**-decimals
    return 0.0
