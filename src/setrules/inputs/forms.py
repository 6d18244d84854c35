"""Records, and tables that lack a rule's empty classes, brought to one column for each class."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, as_array, column_names
from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.base.records import (
    Scores,
    classes_in,
    is_one_record,
    scores_by_class,
    table_of_scores,
    unwrapped,
    with_empty_classes,
    with_unlisted_filled,
)


def records_in(table: Any) -> list[Scores] | None:
    """Each row's values by class, if the table is a list or a Series of records."""
    is_list = isinstance(table, list | tuple) or getattr(table, "ndim", None) == 1
    first = unwrapped(next(iter(table), None)) if is_list else None
    if isinstance(first, list | tuple):
        first = next(iter(first), None)
    if not isinstance(first, Mapping):
        return None
    rows = []
    for index, record in enumerate(table):
        scores = scores_by_class(record)
        if scores is None:
            raise InputError(
                f"Row {index} does not give each class one number: {reprlib.repr(record)}."
            )
        rows.append(scores)
    _refuse_true_labels(table, rows)
    return rows


def _refuse_true_labels(table: Any, rows: Sequence[Scores]) -> None:
    """In `{"label": ..., "score": ...}` the label must be the likelier of two classes."""
    for index, (record, scores) in enumerate(zip(map(unwrapped, table), rows, strict=True)):
        is_low = isinstance(record, Mapping) and "label" in record and max(scores.values()) < 0.5
        if is_low and len(classes_in(rows)) <= 2:
            raise InputError(
                f"Row {index} is {reprlib.repr(record)}, so its label is not the likelier of two "
                "classes. Give each class's probability. A Hugging Face pipeline does with "
                "top_k=None."
            )
        if is_low:
            return


def table_of_records(
    rows: Sequence[Scores], classes: Sequence[Hashable], *, softmax: bool, rescale: bool
) -> Floats:
    values = table_of_scores(rows, classes)
    if np.isnan(values).all():
        raise InputError(
            f"The rows list {some_of(map(repr, classes_in(rows)))}, and the classes are "
            f"{some_of(map(repr, classes))}."
        )
    values = with_unlisted_filled(values, softmax=softmax, rescale=rescale)
    if np.isnan(values).any():
        row = int(np.isnan(values).any(axis=1).argmax())
        absent = some_of(map(repr, compress(classes, np.isnan(values[row]))))
        raise InputError(
            f"Row {row} has no probability for the class {absent}. If rows list only "
            "their likeliest classes, fit with rescale=True. A Hugging Face pipeline lists all "
            "with top_k=None."
        )
    return values


def completed(
    table: Any,
    classes: Sequence[Hashable],
    *,
    empty_classes: int = 0,
    softmax: bool = False,
    rescale: bool = False,
) -> Any:
    """New rows with a value for each class. The last `empty_classes` may lack theirs.

    One record gives one row, of shape (c,). Any other form is returned as it is.
    """
    if isinstance(table, np.ndarray) and table.dtype != object and not empty_classes:
        return table  # the usual case, which one row at a time must not pay for
    own = classes[: len(classes) - empty_classes]
    one = _one_record(table, classes)
    rows = records_in(table) if one is None else [one]
    if rows is not None:
        if set(map(str, classes[len(own) :])) & set(map(str, classes_in(rows))):
            own = classes
        values = table_of_records(rows, own, softmax=softmax, rescale=rescale)
        values = with_empty_classes(values, len(classes) - len(own), softmax=softmax)
        return values if one is None else values[0]
    if not empty_classes:
        return table

    names = list(map(str, column_names(table) or ()))
    if not names:
        values = as_array(table)
    elif str(classes[-1]) not in names and all(str(name) in names for name in own):
        values = as_array(table)[:, [names.index(str(name)) for name in own]]
    else:
        return table
    if values.shape[-1:] != (len(own),):
        return table
    if values.dtype.kind in "iub":
        values = values.astype(np.float64)
    return with_empty_classes(values, empty_classes, softmax=softmax)


def count_empty_classes(probabilities: Floats) -> int:
    """How many of the last columns hold only zeros, as those of classes that a model lacks do."""
    count = 0
    while count < probabilities.shape[1] - 2 and not probabilities[:, -1 - count].any():
        count += 1
    return count


def _one_record(table: Any, classes: Sequence[Hashable]) -> Scores | None:
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        return scores_by_class(table) if is_one_record(table) else None
    is_series = getattr(table, "ndim", None) == 1 and hasattr(table, "keys")
    if not (isinstance(table, Mapping) or is_series):
        return None
    known = set(map(str, classes))
    values = {name: value for name, value in table.items() if str(name) in known}
    if len(values) == len(classes):
        return None  # it needs nothing, and keeps its precision
    return scores_by_class(table if isinstance(table, Mapping) else {}) or scores_by_class(values)
