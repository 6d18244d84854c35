"""Checking the arrays that users pass, without copying large ones."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from setrules.base.alignment import misalignment
from setrules.base.arrays import Ints, as_array, column_names
from setrules.base.errors import InputError, warn
from setrules.base.names import some_of
from setrules.base.probabilities import as_probabilities
from setrules.base.records import are_rare_classes, classes_in, one_hot_columns, with_empty_classes
from setrules.base.wording import stated_percent
from setrules.inputs.forms import records_in, table_of_records
from setrules.inputs.keys import Keys, with_keys
from setrules.rules.rows import AnyRows, Classes, LabelledRows, Rows

SMALLEST_FRACTION = (
    1e-12  # below this, counts of rows overflow and a confidence is lost to rounding
)


def warn_of_absent_classes(rows: LabelledRows) -> None:
    counts = np.bincount(rows.labels, minlength=len(rows.classes))[: len(rows.classes)]
    absent = [repr(rows.classes[column]) for column in np.flatnonzero(counts == 0).tolist()]
    if absent:
        warn(
            f"No calibration row is of the class {some_of(absent)}. Its column stays, but nothing "
            "is known about its coverage."
        )


def warn_of_unlisted_labels(rows: LabelledRows, coverage: float) -> None:
    """Rows that list only their likeliest classes may not reach the level with those."""
    listed = np.mean(rows.probabilities[np.arange(len(rows)), rows.labels] > 0)
    if listed < coverage:
        warn(
            f"The classes that the rows list cover only {listed:.1%} of the labels, which is below "
            f"the level of {stated_percent(coverage)}. So sets also hold classes of probability 0. "
            "List more classes, or lower the level."
        )


def checked_rows(
    table: ArrayLike,
    ids: Iterable[object] | None = None,
    softmax: bool = False,
    rescale: bool = False,
) -> Rows:
    records = records_in(table)
    if records is not None:
        table = table_of_records(records, classes_in(records), softmax=softmax, rescale=rescale)
    probabilities = as_probabilities(table, softmax, rescale)
    return Rows(probabilities, checked_ids(ids, len(probabilities)))


def refuse_other_row_order(table: Any, *columns: Any) -> None:
    """Rows go by position, which pandas' indexes may show to be wrong."""
    if not hasattr(table, "iloc"):
        return
    for column in columns:
        if not hasattr(column, "iloc") or table.index.equals(column.index):
            continue
        if len(table) == len(column) and set(table.index) == set(column.index):
            raise InputError(
                "A data frame and a Series have the same index in different orders, and rows go "
                "by position. Match them by index with `series.loc[frame.index]`, or by position "
                "with `series.to_numpy()`."
            )


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def fraction(name: str, value: Any, zero: bool = False) -> float:
    """The value as a float, if it is above 0 and below 1. With `zero` it may also be 0."""
    if not (is_number(value) and (0 < value < 1 or (zero and value == 0))):
        lower = "at least" if zero else "above"
        raise InputError(f"{name} must be a fraction {lower} 0 and below 1, not {value!r}.")
    return float(value)


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral):
        raise InputError(f"The seed must be a whole number, not {seed!r}.")
    return int(seed)


def check_flags(**flags: object) -> None:
    """Refuse what Python would take as True, such as a column's name or the text "no"."""
    for name, value in flags.items():
        if not (value is None or (isinstance(value, Integral | np.bool_) and value in (0, 1))):
            raise InputError(f"{name} must be True or False, not {reprlib.repr(value)}.")


def checked_ids(ids: Iterable[object] | None, n: int) -> NDArray[np.object_] | None:
    if ids is None:
        return None
    listed = as_array(ids) if hasattr(ids, "detach") else ids
    if not np.iterable(listed):
        raise InputError(f"Each of the {n} rows needs an id, and {reprlib.repr(ids)} is only one.")
    texts = np.array([str(id_) for id_ in listed], dtype=object)
    if len(texts) != n:
        raise InputError(f"There are {n} rows but {len(texts)} ids.")
    return texts


def checked_labelled_rows(
    probabilities: ArrayLike,
    labels: ArrayLike,
    classes: Iterable[Hashable] | None = None,
    *,
    ids: Keys = None,
    groups: Keys = None,
    by: Keys = None,
    unknown_label: Hashable = None,
    softmax: bool = False,
    rescale: bool = False,
) -> LabelledRows:
    """Match labels to columns by name. Columns without names are named 0 ... c - 1.

    A rare label that has no column becomes a last class, whose probability is 0.
    """
    check_flags(softmax=softmax, rescale=rescale)
    refuse_other_row_order(probabilities, labels, ids, groups, by)
    records = records_in(probabilities)
    if records is not None:
        classes = classes_in(records) if classes is None else list(classes)
        probabilities = table_of_records(records, classes, softmax=softmax, rescale=rescale)
    rows = checked_rows(probabilities, ids, softmax, rescale)
    n, c = rows.probabilities.shape
    columns = column_names(probabilities) or []
    given = (columns or range(c)) if classes is None else classes
    names = tuple(name.item() if isinstance(name, np.generic) else name for name in given)
    if len(names) != c:
        raise InputError(f"There are {c} columns of probabilities but {len(names)} classes.")
    repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"Each class needs its own name, but {some_of(repeated)} is repeated.")
    _refuse_another_order(columns, names)
    known = with_unknown(names, unknown_label)
    try:
        found = label_columns(labels, known, n)
    except InputError:
        rare = _rare_classes(labels, known, are_positions=classes is None and not columns)
        if not rare:
            raise
        names = (*names, *rare)
        found = label_columns(labels, with_unknown(names, unknown_label), n)
        rows = replace(rows, probabilities=with_empty_classes(rows.probabilities, len(rare)))
        warn(f"No column holds the rare class {some_of(map(repr, rare))}, so its probability is 0.")
    doubt = misalignment(rows.probabilities, found, names)
    if doubt:
        warn(doubt)
    return with_keys(LabelledRows(**vars(rows), labels=found, classes=names), groups, by)


def later_label_columns(
    labels: ArrayLike, classes: Classes, unknown_label: Hashable, n: int
) -> Ints:
    """As `label_columns`, with c for the unknown label, and c + 1 for a rare one of no column."""
    known = with_unknown(classes, unknown_label)
    try:
        return label_columns(labels, known, n)
    except InputError:
        rare = _rare_classes(labels, known, are_positions=classes == tuple(range(len(classes))))
        if not rare:
            raise
    warn(
        f"The rule has no class {some_of(map(repr, rare))}, so those rows are misses. If they are "
        "of no class at all, give their label as --unknown-label (in Python, unknown_label=)."
    )
    columns = label_columns(labels, (*known, *rare), n)
    return np.where(columns < len(known), columns, len(classes) + 1)


def _rare_classes(labels: ArrayLike, known: Classes, are_positions: bool) -> list[Hashable]:
    """The labels that have no column, if they are few and look like further classes."""
    values = as_array(labels, object)
    if values.ndim != 1 or not all(isinstance(label, str | Integral) for label in values):
        return []
    names = list(map(str, known))
    counts = Counter(values.tolist())
    strangers = sorted((label for label in counts if str(label) not in names), key=str)
    share = sum(counts[label] for label in strangers) / max(len(values), 1)
    if are_rare_classes(list(map(str, strangers)), share, names, are_positions=are_positions):
        return strangers
    return []


def with_unknown(classes: Classes, label: Hashable) -> Classes:
    """The labels that rows may have: the c classes and, as number c, that of rows of no class."""
    if label is None:
        return classes
    if not isinstance(label, str | int | np.integer):
        raise InputError(f"The unknown label must be text or a whole number, not {label!r}.")
    if label in classes or str(label) in map(str, classes):
        raise InputError(
            f"The unknown label {label!r} is a class with a column of its own, so answering it "
            "is no error. Leave out --unknown-label (in Python, unknown_label=)."
        )
    return (*classes, label)


def with_features(rows: AnyRows, features: Any, rule: str) -> AnyRows:
    """The rows with the features that this rule needs, as floats if they are all numbers."""
    if features is None:
        raise InputError(
            f"The rule {rule} needs each row's features, so posteriors alone do not suffice. Name "
            "their columns with --features (in Python, pass features=), or use SetClassifier or "
            "the pipeline (`setrules run`)."
        )
    values = as_array(features)
    if values.shape[:1] != (len(rows),):
        raise InputError(
            f"The rule {rule} needs features as a dense table of {len(rows)} rows, and these have "
            f"shape {values.shape}."
        )
    with suppress(TypeError, ValueError):
        values = values.astype(np.float64, copy=False)
    if isinstance(rows, LabelledRows) and (names := column_names(features)):
        return replace(rows, features=values, feature_names=tuple(map(str, names)))
    return replace(rows, features=values)


def _refuse_another_order(columns: Iterable[Hashable], classes: Classes) -> None:
    """Neither can be trusted: `classes` goes by position, but new frames are matched by name."""
    own, given = list(map(str, columns)), list(map(str, classes))
    if own != given and sorted(own) == sorted(given):
        raise InputError(
            f"The data frame's columns are {some_of(own)}, but `classes` has them in the order "
            f"{some_of(given)}. Leave out `classes`, or pass an array."
        )


def label_columns(labels: ArrayLike, classes: Classes, n: int, others: bool = False) -> Ints:
    """The column of each of n labels. With `others`, a label of no class gets -1."""
    values = as_array(labels, None if hasattr(labels, "dtype") else object)
    positions = one_hot_columns(values)
    if positions is not None:
        names = column_names(labels) or classes
        if values.shape[1] in (len(names), len(names) - 1):  # the last may be the unknown label
            values = np.array(names, dtype=object)[positions]
    if values.shape != (n,):
        raise InputError(f"For {n} rows the labels must have shape ({n},), not {values.shape}.")
    numbered = classes == tuple(range(len(classes)))
    if numbered and values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < len(classes):
        return values.astype(np.intp, copy=False)
    column_of = {name: column for column, name in enumerate(classes)}
    listed = values.tolist()
    if not numbered:  # a CSV's header is read as text, and its labels as numbers
        column_of = {label: column_of.get(str(label), -1) for label in set(listed)} | column_of
    columns = np.fromiter((column_of.get(label, -1) for label in listed), np.intp, n)
    row = int(np.argmin(columns))
    if columns[row] < 0 and not (others and _alike(listed[row], classes[0])):
        hint = " Name the columns with `classes`, such as a classifier's `classes_`."
        raise InputError(
            f"The label {listed[row]!r} at index {row} is none of the classes "
            f"{some_of([repr(name) for name in classes])}.{hint if numbered else ''}"
        )
    return columns


def _alike(label: object, name: object) -> bool:
    return isinstance(label, str) == isinstance(name, str)


def in_order(table: Any, names: Classes, kind: str) -> Any:
    """A data frame's columns for these classes or features, by name. An array stays as it is."""
    if (columns := column_names(table)) is None:
        return table
    column_of = {str(column): position for position, column in enumerate(columns)}
    if missing := [repr(name) for name in names if str(name) not in column_of]:
        raise InputError(
            f"The data frame has no column for the {kind} {some_of(missing)}. Rename its columns, "
            "or pass an array whose columns are in the rule's order."
        )
    if hasattr(table, "iloc"):  # by position, since pandas takes [False, True] as a mask of rows
        return table.iloc[:, [column_of[str(name)] for name in names]]
    return table.select(list(map(str, names)))
