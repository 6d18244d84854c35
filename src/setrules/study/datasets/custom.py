"""Datasets from users' files: features to train on, or the posteriors of a model from elsewhere."""

import logging
from pathlib import Path

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of
from setrules.study.datasets.dataset import Dataset
from setrules.user_files.features import read_features
from setrules.user_files.naming import NameIndex, encode, find_column, find_label, require_values
from setrules.user_files.posteriors import posteriors_in
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Table, quoted

logger = logging.getLogger(__name__)


def read_custom_dataset(
    path: Path,
    label: str | None = None,
    test_path: Path | None = None,
    group: str | None = None,
    encoding: str | None = None,
) -> tuple[Dataset, list[str]]:
    """The dataset, with any test rows last, and notes on how its files were read."""
    logger.info("Reading %s", path)
    train = read_user_table(path, encoding)
    test = None if test_path is None else read_user_table(test_path, encoding)
    label_column = find_label(train, label, "the setting `label`")
    group_column = _group_column(train, group, label_column)
    classes, labels = _labels(train, test, label_column)
    free = [c for c in range(len(train.names)) if c not in (label_column, group_column)]
    logger.info("Checking %d rows of %d features", len(labels), len(free))
    features, categorical = read_features(train, test, free)
    if group_column is None:
        groups = _groups_of_equal_rows(train, test, features)
    else:
        groups = _named_groups(train, test, group_column)
    is_test = np.arange(len(labels)) >= len(train.rows)
    notes = _notes(train.notes + (test.notes if test else []), path, test_path)
    return Dataset(classes, features, labels, is_test, groups, categorical), notes


def read_custom_posteriors(
    path: Path,
    label: str | None = None,
    group: str | None = None,
    softmax: bool = False,
    encoding: str | None = None,
    labels: Path | None = None,
    classes: list[str] | None = None,
) -> tuple[Dataset, list[str]]:
    """A dataset whose features are the file's posteriors, and notes on how it was read."""
    logger.info("Reading %s", path)
    table = read_user_table(path, encoding)
    label_column = None if labels else find_label(table, label, "the setting `label`")
    group_column = _group_column(table, group, label_column)
    read = posteriors_in(
        table,
        label=label,
        labels=labels,
        classes=classes,
        softmax=softmax,
        encoding=encoding,
        reserved=[] if group_column is None else [group_column],
    )
    assert read.labels is not None
    features = read.probabilities
    rows, width = features.shape
    # Equal posteriors are common and do not mean equal samples, so rows stay on their own.
    groups = np.arange(rows) if group_column is None else _named_groups(table, None, group_column)
    is_test, categorical = np.zeros(rows, dtype=bool), np.zeros(width, dtype=bool)
    dataset = Dataset(read.classes, features, read.labels, is_test, groups, categorical)
    return dataset, _notes(table.notes, path, labels)


def _notes(notes: list[str], *paths: Path | None) -> list[str]:
    """Notes go into the report, which must not depend on the folder that a file is in."""
    for path in filter(None, paths):
        notes = [note.replace(str(path), path.name, 1) for note in notes]
    return notes


def _group_column(table: Table, group: str | None, label_column: int | None) -> int | None:
    if group is None:
        return None
    if (column := find_column(table, group, "group")) == label_column:
        raise table.error("the labels cannot also be the groups.", column=column)
    return column


def _encoded(train: Table, test: Table | None, column: int, role: str) -> tuple[list[str], Ints]:
    """A column that needs a value in every row, above the test file's column of that name."""
    columns = [(train, column)]
    if test is not None:
        columns.append((test, find_column(test, train.names[column], role)))
    for table, index in columns:
        require_values(table, index, role)
    return encode(columns)


def _labels(train: Table, test: Table | None, column: int) -> tuple[tuple[str, ...], Ints]:
    classes, labels = _encoded(train, test, column, "label")
    rows = len(train.rows)
    counts = np.bincount(labels[:rows], minlength=len(classes))
    seen = np.count_nonzero(counts)
    if seen < 2:
        only = quoted(classes[labels[0]])
        raise train.error(f"every label is {only}, and two classes are needed.", column=column)
    if seen > rows / 2:
        raise train.error(
            f"{rows:,} rows have {seen:,} different labels, too few rows a class to learn from. "
            "Is this the column of classes?",
            column=column,
        )
    for count, phrase in ((0, "no training row"), (1, "only one training row")):
        if rare := [quoted(classes[index]) for index in np.flatnonzero(counts == count)]:
            train.note(f"{phrase} is labelled {some_of(rare)}; each stays a class.")
    if "NA" in classes:
        train.note("the label 'NA' was read as a class. If it means missing, remove those rows.")
    return tuple(classes), labels


def _named_groups(train: Table, test: Table | None, column: int) -> Ints:
    """Test rows keep their groups if their file has the column, and else stand alone."""
    is_shared = test is not None and NameIndex(test.names).find(train.names[column])
    names, groups = _encoded(train, test if is_shared else None, column, "group")
    if test is None and len(names) < 2:
        raise train.error("all rows are in one group, so none can be held out.", column=column)
    if test is not None and not is_shared:
        return np.concatenate([groups, len(names) + np.arange(len(test.rows))])
    _note_overlap(train, test, groups, "are in a group that also has training rows")
    return groups


def _groups_of_equal_rows(train: Table, test: Table | None, features: Floats) -> Ints:
    """A row scored by a model that was trained on its copy would flatter that model."""
    # Rows are compared as bytes, so -0 becomes 0 and every NaN the same NaN.
    canonical = np.where(np.isnan(features), np.nan, features + 0.0)
    rows = canonical.view(np.dtype((np.void, canonical.strides[0]))).ravel()
    _, first, groups = np.unique(rows, return_index=True, return_inverse=True)
    groups = np.argsort(np.argsort(first))[groups]  # numbered by first appearance
    if repeats := len(train.rows) - len(np.unique(groups[: len(train.rows)])):
        train.note(f"{repeats:,} rows repeat another's features; equal rows stay in one fold.")
    _note_overlap(train, test, groups, "have the same features as a training row")
    return groups


def _note_overlap(train: Table, test: Table | None, groups: Ints, relation: str) -> None:
    rows = len(train.rows)
    if test is not None and (shared := int(np.isin(groups[rows:], groups[:rows]).sum())):
        test.note(f"{shared:,} of {len(test.rows):,} rows {relation}, which can flatter a model.")
