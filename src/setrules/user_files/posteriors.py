"""A user's file of posteriors: one row per sample, one column per class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from setrules.base.arrays import Floats, Ints
from setrules.inputs.keys import INDEPENDENT
from setrules.user_files.classes import read_classes
from setrules.user_files.ids import refuse_repeated_ids, row_ids
from setrules.user_files.label_checks import check_not_predicted
from setrules.user_files.label_file import read_labels
from setrules.user_files.labels import LABEL_OR_FILE_OPTION
from setrules.user_files.naming import (
    INDEX,
    NameIndex,
    find_column,
    find_columns,
    find_label,
    usual_label,
)
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.packed import decode_one_hot, join_labels_and_scores
from setrules.user_files.probabilities import Scale
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Column, Table
from setrules.user_files.top_class import join_label_and_score, lone_score, refuse_score_as_class

_KEY_ROLES = {"groups": "group", "by": "--by"}


@dataclass(frozen=True)
class PosteriorFile:
    """n rows of posteriors over c classes.

    Attributes
    ----------
    classes : the class names, without the prefix or suffix that their columns share.
    probabilities : (n, c); float32 if the file stores probabilities so, else float64.
    values : (n, c) the logits or counts that the probabilities come from, else the probabilities.
    labels : (n,) column of each row's true class, if labels were read; c for a row of no class,
        and c + 1, c + 2 ... for the `rare_labels`.
    rare_labels : those that a saved rule has no class for.
    top_class : whether a lone column of scores was that of each row's likeliest class, if any.
    label_column : the name of the column that the labels were read from, if it has one.
    ids : the column `id`, `row_id`, `sample_id` or the like, if there is one.
    others : every column that is no class, as unchanged text.
    notes : what the user should know about how the file was read.
    features : (n, d) the columns that were asked for as features; an empty cell is NaN.
    key_columns : the columns that were asked for as `groups` or `by`.
    """

    classes: tuple[str, ...]
    probabilities: Floats
    values: Floats
    labels: Ints | None
    label_column: str | None
    ids: list[str] | None
    others: pa.Table
    notes: tuple[str, ...]
    rare_labels: tuple[str, ...] = ()
    top_class: bool | None = None
    features: Floats | None = None
    key_columns: Mapping[str, Column] = field(default_factory=dict)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The groups and subgroups, as text."""
        return {key: column.text().to_pylist() for key, column in self.key_columns.items()}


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
    rescale: bool = False,
    force: bool = False,
    encoding: str | None = None,
    features: Sequence[str] = (),
    keys: Mapping[str, str] | None = None,
    empty_classes: int = 0,
    top_class: bool | None = None,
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
    empty_classes : how many of the rule's last classes need no column, as they had none.
    top_class : that of the file on which the rule was fitted.
    softmax, rescale : the columns are logits; they are to be divided by their sum.
    force : accept probabilities that seem not to belong to the labels.
    features : the columns for a rule that takes features.
    keys : the names of the columns for `groups` and `by`. The groups "none" say that the rows are
        independent, though an id repeats.
    unknown_label : the label of rows of no class.
    """
    scale = Scale.of(softmax=softmax, rescale=rescale)
    table = table.copy()
    join_labels_and_scores(table)
    keys = keys or {}
    score = None
    if scale is Scale.PROBABILITIES:
        score = lone_score(table, taken=[*features, *keys.values()])
    has_top_class = None
    if score is not None:
        has_top_class = join_label_and_score(
            table, score, label=label, has_label_file=labels is not None, at_fitting=top_class
        )
    file_width = len(table.names)
    label_is_guessed = label is None and labels is None
    if label_is_guessed and seeks_labels:
        label = usual_label(table, taken=[*(rule_classes or ()), *features, *keys.values()])
    truth = None
    if labels is not None:
        truth = read_labels(labels, label=label, encoding=encoding, posteriors=table)
    elif rule_classes is None or label is not None:
        truth = Column(table, find_label(table, label, LABEL_OR_FILE_OPTION))
    if truth is not None:
        decode_one_hot(truth)

    feature_columns = [Column(table, index) for index in find_columns(table, features, "feature")]
    key_columns = _key_columns(table, keys, truth)
    _check_label_has_one_role(truth, feature_columns, key_columns)
    taken = [truth, *feature_columns, *key_columns.values()]
    free = _columns_except(table, taken)

    numbers = NumberColumns(table)
    read = read_classes(
        numbers,
        free,
        truth,
        listed=classes or table.matrix_names,
        rule_classes=rule_classes,
        empty_classes=empty_classes,
        scale=scale,
        unknown_label=unknown_label,
        force=force,
    )
    if top_class and not has_top_class:
        refuse_score_as_class(table, read.columns)
    unused = [Column(table, index) for index in free if index not in read.columns]
    if truth is not None and read.labels is not None and label_is_guessed:
        check_not_predicted(truth, unused, read.names, read.probabilities, read.labels)
    if "groups" not in keys and (truth is not None or seeks_labels):
        refuse_repeated_ids(unused + feature_columns + _beside_labels(table, truth, taken))

    left_out = [column.index for column in unused if not INDEX.fullmatch(column.name)]
    if left_out and (rule_classes is None or scale is not Scale.PROBABILITIES):
        table.note(f"not taken as classes: {table.titles(left_out)}.")
    others = [index for index in range(file_width) if index not in read.columns]
    return PosteriorFile(
        classes=read.names,
        probabilities=read.probabilities,
        values=read.values,
        labels=read.labels,
        rare_labels=read.rare_labels,
        top_class=has_top_class,
        label_column=_label_name(truth),
        ids=row_ids(unused),
        others=_as_text(table, others, truth, label),
        notes=tuple(table.notes),
        features=_features(numbers, feature_columns) if features else None,
        key_columns=key_columns,
    )


def _key_columns(table: Table, keys: Mapping[str, str], truth: Column | None) -> dict[str, Column]:
    """Groups and subgroups may also stand in the file of the labels."""
    columns = {}
    for key, name in keys.items():
        if key == "groups" and name == INDEPENDENT:
            continue
        owner = table
        is_absent = not NameIndex(table.names).find(name)
        if is_absent and truth is not None and NameIndex(truth.table.names).find(name):
            owner = truth.table
        columns[key] = Column(owner, find_column(owner, name, _KEY_ROLES[key]))
    return columns


def _check_label_has_one_role(
    truth: Column | None, features: list[Column], keys: dict[str, Column]
) -> None:
    if truth is None:
        return
    if truth in features:
        raise truth.error("the label cannot be one of the --features.")
    if truth == keys.get("by"):
        raise truth.error("--by cannot be the label, which new rows lack. Use --per-class.")
    if truth == keys.get("groups"):
        raise truth.error("the labels cannot also be the groups.")


def _columns_except(table: Table, taken: Sequence[Column | None]) -> list[int]:
    return [index for index in range(len(table.names)) if Column(table, index) not in taken]


def _beside_labels(
    table: Table, truth: Column | None, taken: Sequence[Column | None]
) -> list[Column]:
    """The other columns of a file of labels."""
    if truth is None or truth.table is table:
        return []
    return [Column(truth.table, index) for index in _columns_except(truth.table, taken)]


def _label_name(truth: Column | None) -> str | None:
    if truth is None or not truth.name or len(truth.table.names) == 1:
        return None
    return truth.name


def _as_text(table: Table, kept: list[int], truth: Column | None, label: str | None) -> pa.Table:
    """These columns, and the labels if they come from another file."""
    names = [table.names[index] for index in kept]
    cells = [table.raw_text(index) for index in kept]
    if truth is not None and truth.table is not table:
        names.append(label or "label")
        cells.append(truth.table.raw_text(truth.index))
    return pa.table(cells, names=names)


def _features(numbers: NumberColumns, columns: list[Column]) -> Floats:
    values = numbers.matrix([column.index for column in columns]).astype(np.float64)
    for row, position in np.argwhere(np.isnan(values)).tolist():
        index = columns[position].index
        if numbers.table.cell(row, index):
            raise numbers.cell_error(row, index, "Features must be numbers.")
    return values
