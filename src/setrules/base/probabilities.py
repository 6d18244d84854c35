"""What counts as probabilities. The library and the reader of files both check them here."""

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Bools, Floats, as_array
from setrules.base.errors import InputError

NOISE = 1e-6  # what arithmetic in float32 can add to a value or a sum
_PER_CLASS = 0.005  # what rounding to two decimals, or an added epsilon, can add to a value
_ANY_ROW, _ROUNDED_ROW = 0.1, 0.25  # the most by which a sum may miss 1


class ProbabilityError(InputError):
    """A value that is not from 0 to 1 or, if `column` is None, a row that does not sum to 1."""

    row: int
    column: int | None = None


def as_probabilities(table: ArrayLike, softmax: bool = False, rescale: bool = False) -> Floats:
    """Checked probabilities, from logits if `softmax`, or from counts or scores if `rescale`."""
    if softmax and rescale:
        raise InputError("Give --softmax for logits or --rescale for counts, but not both.")
    if softmax:
        return checked_probabilities(_from_logits(_table_of_numbers(table)))
    if rescale:
        return checked_probabilities(_from_counts(_table_of_numbers(table)))
    return checked_probabilities(table)


def softmax_of(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _from_logits(logits: Floats) -> Floats:
    """Logits are read as float32, whose last digits a softmax would otherwise magnify."""
    # One row of logits may look like probabilities by chance, but a whole table does not.
    if len(logits) > 1 and logits.min() >= 0 and sums_to_one(logits).all():
        raise InputError(
            "These rows are probabilities already, and a softmax would flatten them. A rule with "
            "--softmax (in Python, softmax=True) takes logits. For probabilities, fit without it."
        )
    largest = np.finfo(np.float32).max
    rounded = logits.clip(-largest, largest).astype(np.float32).astype(np.float64)
    with np.errstate(invalid="ignore"):
        return softmax_of(np.where(np.isinf(logits), logits, rounded))


def _from_counts(counts: Floats) -> Floats:
    """A blank counts as 0, and a row of zeros is a tie of all classes."""
    counts = np.where(np.isnan(counts), 0.0, counts).astype(np.float64, copy=False)
    if counts.min() < 0:
        raise InputError(
            "A value is negative, so the rows cannot be rescaled. If they are logits, use "
            "--softmax (in Python, softmax=True)."
        )
    counts[~counts.any(axis=1)] = 1
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)


def _table_of_numbers(table: ArrayLike) -> Floats:
    try:
        values = as_array(table)
        # Rules widen float32 block by block, which saves a copy of the whole.
        if values.dtype not in (np.float32, np.float64):
            loose = values.dtype == object  # as pandas gives for its nullable types
            values = values.astype(np.float64, casting="unsafe" if loose else "same_kind")
    except (TypeError, ValueError) as cause:
        raise InputError(f"The probabilities must be a table of numbers: {cause}") from cause
    if values.ndim != 2 or values.shape[1] < 2 or not len(values):
        raise InputError(
            "The probabilities must have shape (rows, classes), with at least one row and two "
            f"classes, not {values.shape}."
        )
    return values


def checked_probabilities(probabilities: ArrayLike) -> Floats:
    """An array (n, c) of float32 or float64, clipped to [0, 1]. Rows are never rescaled."""
    values = _table_of_numbers(probabilities)
    low, high = values.min(), values.max()
    if not -NOISE <= low <= high <= 1 + _PER_CLASS:
        row, column = np.argwhere(~((values >= -NOISE) & (values <= 1 + _PER_CLASS)))[0].tolist()
        hint = " If these are logits, pass softmax=True." if -np.inf < low < 0 else ""
        if low >= 0:
            hint = " If these are counts, pass rescale=True."
        error = ProbabilityError(
            f"probabilities[{row}, {column}] is {values[row, column]:g}, not from 0 to 1.{hint}"
        )
        error.row, error.column = row, column
        raise error
    if not (fits := sums_to_one(values)).all():
        row = int(fits.argmin())
        error = ProbabilityError(
            f"probabilities[{row}] sums to {values[row].sum():g}, not to 1. To divide each row by "
            "its sum, pass rescale=True."
        )
        error.row = row
        raise error
    return values if low >= 0 and high <= 1 else values.clip(0, 1)


def sums_to_one(values: Floats) -> Bools:
    """The rows whose sum misses 1 by no more than rounding explains, each judged on its own.

    Any row may miss by 0.005 a class, up to 0.1. One that is written with three decimals or fewer
    may miss by less than half of the last decimal a class, up to 0.25.
    """
    classes = values.shape[1]
    excess = np.einsum("ij->i", values) - 1
    fits = np.abs(excess) <= min(_PER_CLASS * classes, _ANY_ROW) + NOISE
    if fits.all():
        return fits
    doubtful = np.flatnonzero(~fits & (np.abs(excess) <= _ROUNDED_ROW + NOISE))
    rows, excess = values[doubtful], excess[doubtful]
    moved = np.where(excess > 0, np.count_nonzero(rows, axis=1), classes)  # no 0 was rounded up
    for decimals in (1, 2, 3):
        is_rounded = (np.abs(rows - rows.round(decimals)) <= NOISE).all(axis=1)
        fits[doubtful] |= is_rounded & (np.abs(excess) < moved * 10.0**-decimals / 2 - NOISE)
    return fits
