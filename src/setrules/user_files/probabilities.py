"""The numbers in the class columns: checked cell by cell, and turned into probabilities."""

from enum import Enum, auto

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.probabilities import NOISE, ProbabilityError, as_probabilities, sums_to_one
from setrules.base.records import with_unlisted_filled
from setrules.user_files.numbers import NumberColumns

_SOFTMAX = "--softmax (in settings, softmax: true)"
_RESCALE = "--rescale (in settings, rescale: true)"
_DIVIDE = f"{_RESCALE} divides rows by their sums."
_IF_LOGITS = f"If they are logits or log-probabilities, use {_SOFTMAX}."
# Fewer logits may all lie between 0 and 1 by chance.
_ROWS_TO_JUDGE = 20


class Scale(Enum):
    """What the class columns hold."""

    PROBABILITIES = auto()
    LOGITS = auto()
    COUNTS = auto()  # or any scores that are to be divided by their sum

    @classmethod
    def of(cls, *, softmax: bool, rescale: bool) -> "Scale":
        if softmax and rescale:
            raise InputError("Give --softmax for logits or --rescale for counts, but not both.")
        if softmax:
            return cls.LOGITS
        if rescale:
            return cls.COUNTS
        return cls.PROBABILITIES


def read_probabilities(
    numbers: NumberColumns, places: list[int | None], scale: Scale, *, are_records: bool
) -> tuple[Floats, Floats]:
    """The values as the file has them, and as probabilities.

    `places` are the columns of the classes. Of two classes one may have none, and has the rest.
    Columns that come from records have gaps where a row does not list a class.
    """
    columns = [column for column in places if column is not None]
    values = numbers.matrix(columns)
    softmax = scale is Scale.LOGITS
    rescale = scale is Scale.COUNTS
    if are_records:
        values = with_unlisted_filled(values, softmax=softmax, rescale=rescale)
    _check_cells(numbers, columns, values, scale)
    if scale is Scale.LOGITS:
        _refuse_probabilities(numbers, columns, values)
    else:
        numbers.check_percent_signs(columns)
    if None in places:
        values = _with_other_class(values, places, scale)
        columns *= 2
    if scale is Scale.PROBABILITIES:
        values = _checked(numbers, columns, values)
        return values, values
    try:
        return values, as_probabilities(values, softmax=softmax, rescale=rescale)
    except InputError as error:
        raise InputError(f"{numbers.table.source}: {error}") from None


def find_total(values: Floats) -> float:
    """What the rows are meant to sum to: 100 for percentages, else 1."""
    with np.errstate(over="ignore", invalid="ignore"):
        usual_sum = np.median(values.sum(axis=1))
    return 100.0 if 75 <= usual_sum <= 125 else 1.0


def _check_cells(numbers: NumberColumns, columns: list[int], values: Floats, scale: Scale) -> None:
    usable = np.isfinite(values)
    if scale is Scale.LOGITS:
        # The logarithm of a zero, as long as the row has another class.
        usable |= np.isneginf(values) & usable.any(axis=1, keepdims=True)
    if scale is Scale.COUNTS:
        is_word = np.stack([numbers[column].is_word for column in columns], axis=1)
        usable |= np.isnan(values) & ~is_word
    if usable.all():
        return
    row, position = divmod(int(usable.argmin()), len(columns))
    advice = "Every class needs a probability in every row."
    if scale is Scale.PROBABILITIES and np.isneginf(values[row, position]):
        advice = _IF_LOGITS
    elif scale is Scale.PROBABILITIES and _lists_few_classes(values):
        advice += f" If rows list only their likeliest classes, {_RESCALE} takes the others as 0."
    raise numbers.cell_error(row, columns[position], advice)


def _lists_few_classes(values: Floats) -> bool:
    """Gaps in a few rows are a fault, and rescaling would hide it."""
    rows_with_gaps = np.isnan(values).any(axis=1)
    return values.shape[1] > 1 and rows_with_gaps.mean() > 0.5 and not (values < 0).any()


def _refuse_probabilities(numbers: NumberColumns, columns: list[int], logits: Floats) -> None:
    """The forms of probabilities that the library never sees: one column, and percentages."""
    if len(logits) < _ROWS_TO_JUDGE or logits.min() < 0:
        return
    is_one_probability = len(columns) == 1 and logits.max() <= 1
    if is_one_probability or sums_to_one(logits / 100).all():
        raise numbers.table.error(
            "these are probabilities already, and a softmax would flatten them. A rule with "
            f"{_SOFTMAX} takes logits. For probabilities, fit without it."
        )


def _with_other_class(values: Floats, places: list[int | None], scale: Scale) -> Floats:
    if values.dtype == np.float32:
        # Through text, since 1 - 0.8 in float32 is not the 0.2 that the same row gives in a CSV.
        values = values.astype(str).astype(float)
    rest = np.zeros_like(values) if scale is Scale.LOGITS else 1 - values.clip(0, 1)
    return np.hstack([rest if column is None else values for column in places])


def _checked(numbers: NumberColumns, columns: list[int], values: Floats) -> Floats:
    table = numbers.table
    total = find_total(values)
    try:
        probabilities = as_probabilities(values if total == 1 else values / total)
    except ProbabilityError as fault:
        advice = _advice(values, total, has_one_column=len(set(columns)) == 1)
        if fault.column is None:
            cause = (
                f"the columns {table.titles(columns)} sum to {values[fault.row].sum():.6g}, "
                f"further from {total:g} than rounding explains. {advice}"
            )
            raise table.error(cause, fault.row) from None
        column = columns[fault.column]
        cause = (
            f"{table.cell(fault.row, column)} is not between 0 and {total:g}, so these are not "
            f"probabilities. {advice}"
        )
        raise table.error(cause, fault.row, column) from None

    if total != 1 or any(numbers[column].is_percent.any() for column in columns):
        table.note("the probabilities were read as percentages.")
    off = np.abs(probabilities.sum(axis=1, dtype=np.float64) - 1)
    if off.max() > NOISE:
        table.note(
            f"{(off > NOISE).sum():,} of {len(off):,} rows miss a sum of 1, by {off.max():.2g} at "
            "most. They are used as written."
        )
    return probabilities


def _advice(values: Floats, total: float, has_one_column: bool) -> str:
    """The way on for values that are no probabilities. Any option would hide a single fault."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_valid = sums_to_one(values / total) & (values >= -NOISE).all(axis=1)
    if is_valid.mean() > 0.9:
        return "Nearly all other rows are in order, so correct this one."
    if values.min() < -NOISE:
        return _IF_LOGITS
    if has_one_column:
        return "Give a probability from 0 to 1, or with a % sign."
    if values.max() <= 1 + NOISE:
        return f"Is a value wrong, or a class missing? If not, {_DIVIDE}"
    if (values == np.rint(values)).all():
        return f"If they are votes or counts, {_DIVIDE}"
    return f"If they are weights, {_DIVIDE} {_IF_LOGITS}"
