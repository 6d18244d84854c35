"""A user's file of posteriors: one row per sample, one column per class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import special

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of
from setrules.base.probabilities import NOISE, ProbabilityError, checked_probabilities, sums_to_one
from setrules.rules.precision import single_logits
from setrules.user_files.binary import check_is_probability, one_column
from setrules.user_files.class_columns import (
    CLASSES_OPTION,
    ClassColumns,
    column_families,
    find_total,
    infer_classes,
    match_classes,
)
from setrules.user_files.labels import (
    LABEL_OPTION,
    check_not_predicted,
    match_labels,
    numbered,
    of_a_class,
    read_labels,
)
from setrules.user_files.naming import (
    INDEX,
    ROW_ID,
    NameIndex,
    distinct,
    find_column,
    find_columns,
    find_label,
    loose,
    natural_order,
    tidy,
    usual_label,
)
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
    probabilities : (n, c) as written, with no row rescaled; float32 if stored so, else float64.
    labels : (n,) column of each row's true class, if labels were read; c for a row of no class.
    ids : the column `id`, `row_id`, `sample_id` or the like, if there is one.
    others : every column that is no class, as unchanged text.
    notes : what the user should know about how the file was read.
    features : (n, d) the columns that were asked for as features; an empty cell is NaN.
    keys : the columns that were asked for as `groups` or `by`, as text.
    """

    classes: tuple[str, ...]
    probabilities: Floats
    labels: Ints | None
    ids: list[str] | None
    others: pa.Table
    notes: tuple[str, ...]
    features: Floats | None = None
    keys: Mapping[str, list[str]] = field(default_factory=dict)


def read_posteriors(
    path: str | PathLike[str], *, encoding: str | None = None, **options: Any
) -> PosteriorFile:
    """Read a file, or raise an InputError that points at the fault. See `posteriors_in`."""
    return posteriors_in(read_user_table(path, encoding), encoding=encoding, **options)


def posteriors_in(
    table: Table,
    *,
    label: str | None = None,
    labels: str | PathLike[str] | None = None,
    classes: Sequence[str] | None = None,
    rule_classes: Sequence[str] | None = None,
    softmax: bool = False,
    encoding: str | None = None,
    features: Sequence[str] = (),
    reserved: Sequence[int] = (),
    keys: Mapping[str, str] | None = None,
    expects_logits: bool = False,
    unknown_label: str | None = None,
    seeks_labels: bool = False,
) -> PosteriorFile:
    """The posteriors in a table, and their labels.

    Parameters
    ----------
    label : the column of labels, if it has no usual name.
    labels, encoding : the file that holds the labels, if the table does not, and its encoding.
    classes : the class columns, or names for an array's, in the order of the labels 0, 1, 2 ...
    rule_classes : a saved rule's classes. They are returned in this order, and labels are read
        only if `label` or `labels` is given or, with `seeks_labels`, a column has a usual name.
    unknown_label : the label of rows of no class.
    features : the columns for a rule that takes features.
    reserved : columns that have another use, such as groups.
    keys : the names of the columns for `groups` and `by`.
    expects_logits : the file is for a saved rule on logits. They are read in single precision, and
        get the softmax unless the file holds probabilities.
    """
    numbers, columns = NumberColumns(table), range(len(table.names))
    feature_columns = find_columns(table, features, "feature")
    roles = {"groups": "--group", "by": "--by"}
    key_columns = {key: find_column(table, name, roles[key]) for key, name in (keys or {}).items()}
    taken = (*reserved, *feature_columns, *key_columns.values())
    free = [column for column in columns if column not in taken]
    truth, texts, guessed = None, [], label is None and labels is None
    if guessed and seeks_labels:
        label = usual_label(table, [*(rule_classes or ()), *(table.names[c] for c in taken)])
    if labels is not None:
        truth = read_labels(labels, label, encoding, table)
    elif rule_classes is None or label is not None:
        truth = table, find_label(table, label, LABEL_OPTION)
        if truth[1] in feature_columns:
            raise table.error("the label cannot be one of the --features.")
        if truth[1] == key_columns.get("by"):
            raise table.error("--by cannot be the label, which new rows lack. Use --per-class.")
        free = [column for column in free if column != truth[1]]
    if truth is not None:
        texts = distinct(truth[0].text(truth[1]))[0][:_MAX_DISTINCT_LABELS]
        texts = [texts[code] for code in of_a_class(texts, unknown_label)]

    classes = classes or table.matrix_names
    found = _class_columns(numbers, free, classes, rule_classes, texts, softmax or expects_logits)
    if expects_logits and not softmax:
        softmax = _are_logits(numbers, [c for c in found.values() if c is not None])
    as_listed = found
    if rule_classes is not None:
        found = _in_rule_order(table, found, rule_classes)
    names = tuple(found)
    unused = sorted({*free} - {*found.values()})

    positions = None
    if truth is not None:  # labels name or number the classes as listed, not as the rule has them
        place = {column: position for position, column in enumerate(found.values())}
        places = np.array([*(place[column] for column in as_listed.values()), len(names)])
        positions = places[match_labels(*truth, list(as_listed), bool(classes), unknown_label)]
    probabilities = _probabilities(numbers, list(found.values()), softmax, expects_logits)
    if truth is not None and positions is not None and guessed:
        check_not_predicted(*truth, unused, names, probabilities, positions)
    unused = [column for column in unused if not INDEX.fullmatch(table.names[column])]
    if unused and (rule_classes is None or softmax):
        table.note(f"not taken as classes: {table.titles(unused)}.")
    id_column = next((column for column in unused if ROW_ID.fullmatch(table.names[column])), None)
    others = [(table.names[c], table.raw_text(c)) for c in sorted({*columns} - {*found.values()})]
    if truth is not None and labels is not None:
        others.append((label or "label", truth[0].raw_text(truth[1])))
    return PosteriorFile(
        classes=names,
        probabilities=probabilities,
        labels=positions,
        ids=None if id_column is None else table.text(id_column).to_pylist(),
        others=pa.table([cells for _, cells in others], names=[name for name, _ in others]),
        notes=tuple(table.notes),
        features=_features(numbers, feature_columns) if features else None,
        keys={key: table.text(column).to_pylist() for key, column in key_columns.items()},
    )


def _features(numbers: NumberColumns, columns: list[int]) -> Floats:
    table, values = numbers.table, numbers.matrix(columns).astype(np.float64)
    for row, position in np.argwhere(np.isnan(values)).tolist():
        if table.text(columns[position])[row].as_py():
            raise numbers.cell_error(row, columns[position], "Features must be numbers.")
    return values


def _class_columns(
    numbers: NumberColumns,
    free: Sequence[int],
    listed: Sequence[str] | None,
    rule_classes: Sequence[str] | None,
    labels: Sequence[str],
    softmax: bool,
) -> ClassColumns:
    table, classes = numbers.table, listed or rule_classes
    if listed and (len(set(map(tidy, listed))) < max(len(listed), 2) or not all(listed)):
        given = some_of(map(quoted, listed))
        raise table.error(f"the classes need two or more names that differ, not {given}.")
    known = classes or _sorted_classes(labels)
    if pair := one_column(numbers, free, known, softmax):
        if not listed:
            (column,) = (column for column in pair.values() if column is not None)
            check_is_probability(numbers, column, by_values=rule_classes is None)
        return pair
    if width := table.matrix_width:
        if width == 1 or (classes and len(classes) != width):
            raise table.error(f"there are {len(known)} classes, and the array's width is {width}.")
        if not classes and not any(map(NameIndex(table.names[:width]).find, labels)):
            raise table.error(
                "the labels are names, and an array's columns have none. List them, in the order "
                f"of the columns, with {CLASSES_OPTION}."
            )
        if classes and not listed and list(classes) != table.names[:width]:
            table.note(f"its columns were taken as {some_of(map(quoted, classes), most=5)}.")
        return {name: column for column, name in enumerate(classes or table.names[:width])}
    labels = rule_classes or labels
    if classes:
        found = match_classes(numbers, free, classes, softmax)
        if not any(map(NameIndex(classes).find, labels)) and not numbered(labels, classes):
            bare = column_families(table, list(found), labels)[0]  # `p_owl` for the label `owl`
            names = list(bare.values())
            if len(set(names)) == len(found) and any(map(NameIndex(names).find, labels)):
                found = {column: bare[column] for column in found}
    else:
        found = infer_classes(numbers, free, labels, softmax)
    if len(found) < 2:
        raise table.error(
            "each class needs its own column of probabilities, named after it. Only two classes "
            "can share one column, which must then be the only one with probabilities. "
            f"The columns are {table.titles(range(len(table.names)))}, and the labels "
            f"{some_of(map(quoted, known))}."
        )
    return {name: column for column, name in found.items()}


def _sorted_classes(labels: Sequence[str]) -> list[str]:
    spellings = {loose(text): tidy(text) for text in reversed(labels) if text}
    return sorted(spellings.values(), key=natural_order)


def _in_rule_order(table: Table, found: ClassColumns, wanted: Sequence[str]) -> ClassColumns:
    """A rule that was fitted on numbered classes takes the listed ones in their order."""
    names, columns = NameIndex(list(found)), list(found.values())
    order = numbered(wanted, list(found)) or [i for name in wanted for i in names.find(name)[:1]]
    if len(wanted) != len(found) or sorted(order) != list(range(len(found))):
        raise table.error(
            f"the classes are {some_of(map(quoted, found))}, and the rule's are "
            f"{some_of(map(quoted, wanted))}."
        )
    return {name: columns[position] for name, position in zip(wanted, order, strict=True)}


def _probabilities(
    numbers: NumberColumns, places: list[int | None], softmax: bool, single: bool
) -> Floats:
    table, columns = numbers.table, [column for column in places if column is not None]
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
    if None in places:
        # Through text, since 1 - 0.8 in float32 is not the 0.2 that the same row gives in a CSV.
        values = values.astype(str).astype(float) if values.dtype == np.float32 else values
        rest = np.zeros_like(values) if softmax else 1 - values.clip(0, 1)
        values = np.hstack([rest if column is None else values for column in places])
        columns *= 2
    if softmax:
        return _softmax(table, single_logits(values) if single else values)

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


def _are_logits(numbers: NumberColumns, columns: list[int]) -> bool:
    values = numbers.matrix(columns)
    if values.min() >= 0:
        values = values / find_total(values)
        if values.max() <= 1 and (len(columns) == 1 or sums_to_one(values).all()):
            numbers.table.note("the rule was fitted on logits, but these are probabilities.")
            return False
    return True


def _softmax(table: Table, logits: Floats) -> Floats:
    if logits.min() >= 0 and logits.max() <= 1 and sums_to_one(logits).all():
        table.note("the rows already sum to 1. The softmax was applied, but may not be wanted.")
    with np.errstate(over="ignore"):
        return special.softmax(logits.astype(np.float64, copy=False), axis=1)
