"""A user's file of posteriors: one row per sample, one column per class."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import special

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of
from setrules.base.probabilities import NOISE, ProbabilityError, checked_probabilities, sums_to_one
from setrules.user_files.class_columns import find_total, infer_classes, match_classes
from setrules.user_files.naming import INDEX, ROW_ID, NameIndex, distinct, find_columns, find_label
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Table, quoted

_MAX_DISTINCT_LABELS = 100_000
_SOFTMAX = "If they are logits or log-probabilities, use --softmax (in settings, softmax: true)."


@dataclass(frozen=True)
class PosteriorFile:
    """n rows of posteriors over c classes.

    Attributes
    ----------
    classes : the class names, without the prefix or suffix that their columns share.
    probabilities : (n, c) float64, as written: no row is rescaled.
    labels : (n,) column of each row's true class, if labels were read.
    ids : the column `id`, `row_id`, `sample_id` or the like, if there is one.
    others : every column that is no class, as unchanged text.
    notes : what the user should know about how the file was read.
    features : (n, d) the columns that were asked for as features; an empty cell is NaN.
    """

    classes: tuple[str, ...]
    probabilities: Floats
    labels: Ints | None
    ids: list[str] | None
    others: pa.Table
    notes: tuple[str, ...]
    features: Floats | None = None


def read_posteriors(
    path: str | PathLike[str], *, encoding: str | None = None, **options: Any
) -> PosteriorFile:
    return posteriors_in(read_user_table(path, encoding), **options)


def posteriors_in(
    table: Table,
    *,
    label: str | None = None,
    classes: Sequence[str] | None = None,
    softmax: bool = False,
    group_column: int | None = None,
    features: Sequence[str] = (),
) -> PosteriorFile:
    """A table's posteriors and labels, or an InputError that points at the fault.

    With `classes`, as from a saved rule, their columns are found by name and returned in that
    order, and labels are read only if `label` names their column.
    """
    numbers = NumberColumns(table)
    columns = range(len(table.names))
    label_column = None
    if classes is None or label is not None:
        label_column = find_label(table, label, "--label (in settings, label)")
    feature_columns = find_columns(table, features, "feature")
    free = [c for c in columns if c not in (label_column, group_column, *feature_columns)]
    if classes is None:
        texts = distinct(table.text(label_column))[0] if label_column is not None else []
        found = infer_classes(numbers, free, texts[:_MAX_DISTINCT_LABELS], softmax)
    else:
        found = match_classes(numbers, free, classes, softmax)
    if len(found) < 2:
        raise table.error(
            "each class needs its own column of probabilities, named after it, even if there are "
            f"only two. The columns are {table.titles(columns)}."
        )
    names = tuple(found.values())

    labels = None if label_column is None else _match_labels(table, label_column, names)
    probabilities = _probabilities(numbers, list(found), softmax)
    unused = [c for c in free if c not in found and not INDEX.fullmatch(table.names[c])]
    if unused and (classes is None or softmax):
        table.note(f"not taken as classes: {table.titles(unused)}.")
    others = [column for column in columns if column not in found]
    id_column = next((c for c in unused if ROW_ID.fullmatch(table.names[c])), None)
    return PosteriorFile(
        classes=names,
        probabilities=probabilities,
        labels=labels,
        ids=None if id_column is None else table.text(id_column).to_pylist(),
        others=pa.table(list(map(table.raw_text, others)), [table.names[c] for c in others]),
        notes=tuple(table.notes),
        features=_features(numbers, feature_columns, label_column) if features else None,
    )


def _features(numbers: NumberColumns, columns: list[int], label_column: int | None) -> Floats:
    table, values = numbers.table, numbers.matrix(columns)
    if label_column in columns:
        raise table.error("the label cannot be one of the --features.")
    for row, position in np.argwhere(np.isnan(values)).tolist():
        if table.text(columns[position])[row].as_py():
            raise numbers.cell_error(row, columns[position], "Features must be numbers.")
    return values


def _match_labels(table: Table, column: int, classes: Sequence[str]) -> Ints:
    names, (texts, codes) = NameIndex(classes), distinct(table.text(column))
    positions = np.empty(len(texts), dtype=np.int64)
    for code, text in enumerate(texts):
        if len(found := names.find(text)) != 1:
            known = f"The classes are {some_of(map(quoted, classes))}."
            if not text:
                cause = f"the label is empty. Fill it in or remove the row. {known}"
            elif found:
                cause = f"the label {quoted(text)} fits several classes. {known}"
            else:
                cause = f"the label {quoted(text)} has no column of probabilities. {known}"
                if text.isdigit():
                    cause += " Labels are matched to columns by name, never by position."
            raise table.error(cause, int(np.argmax(codes == code)), column)
        positions[code] = found[0]
    if unseen := [classes[index] for index in np.setdiff1d(range(len(classes)), positions)]:
        table.note(f"no row is labelled {some_of(map(quoted, unseen))}; each stays a class.")
    return positions[codes]


def _probabilities(numbers: NumberColumns, columns: list[int], softmax: bool) -> Floats:
    table = numbers.table
    values = numbers.matrix(columns)
    usable = np.isfinite(values)
    if softmax:
        # The logarithm of a zero, as long as the row has another class.
        usable |= np.isneginf(values) & usable.any(axis=1, keepdims=True)
    if not usable.all():
        row, position = divmod(int(usable.argmin()), len(columns))
        advice = "Every class needs a probability in every row."
        if np.isneginf(values[row, position]) and not softmax:
            advice = _SOFTMAX
        raise numbers.cell_error(row, columns[position], advice)
    if softmax:
        return _softmax(table, values)

    numbers.check_percent_signs(columns)
    total = find_total(values)
    values /= total
    if total != 1 or any(numbers[column].is_percent.any() for column in columns):
        table.note("the probabilities were read as percentages.")
    try:
        values = checked_probabilities(values)
    except ProbabilityError as fault:
        if fault.column is None:
            raise table.error(
                f"the columns {table.titles(columns)} sum to {values[fault.row].sum():.6g}, "
                "further from 1 than rounding explains. Is a value wrong, or a class missing? "
                + _SOFTMAX,
                fault.row,
            ) from None
        column = columns[fault.column]
        cause = f"{table.cell(fault.row, column)} is not between 0 and {total:g}"
        cause += f", so these are not probabilities. {_SOFTMAX}"
        raise table.error(cause, fault.row, column) from None
    off = np.abs(values.sum(axis=1, dtype=np.float64) - 1)
    if off.max() > NOISE:
        table.note(
            f"{(off > NOISE).sum():,} of {len(off):,} rows miss a sum of 1, by {off.max():.2g} at "
            "most. They are used as written."
        )
    return values


def _softmax(table: Table, logits: Floats) -> Floats:
    if logits.min() >= 0 and logits.max() <= 1 and sums_to_one(logits).all():
        table.note("the rows already sum to 1. The softmax was applied, but may not be wanted.")
    with np.errstate(over="ignore"):
        return special.softmax(logits.astype(np.float64, copy=False), axis=1)
