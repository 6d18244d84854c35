"""Datasets from users' files: features to train on, or the posteriors of a model from elsewhere."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of
from setrules.inputs.keys import INDEPENDENT, names_groups
from setrules.study.datasets.dataset import Dataset
from setrules.user_files.features import read_features
from setrules.user_files.ids import refuse_repeated_ids
from setrules.user_files.naming import NameIndex, encode, find_column, find_label, require_values
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.posteriors import read_posteriors
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Column, Table, quoted

logger = logging.getLogger(__name__)

_FORCE = "set `force: true`"
# Test rows may repeat training rows this much more often than those repeat each other.
_SPARE_SHARE_OF_COPIES = 0.1


def read_custom_dataset(
    path: Path,
    label: str | None = None,
    test_path: Path | None = None,
    group: str | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> tuple[Dataset, list[str]]:
    """The dataset, with any test rows last, and notes on how its files were read."""
    logger.info("Reading %s", path)
    train = read_user_table(path, encoding)
    test = None if test_path is None else read_user_table(test_path, encoding)
    label_column = find_label(train, label, "the setting `label`")
    group_column = _group_column(train, group, label_column)
    classes, labels = _labels(train, test, label_column, force)
    free = [c for c in range(len(train.names)) if c not in (label_column, group_column)]
    if group is None:
        _refuse_shared_ids(train, test, free)
    logger.info("Checking %d rows of %d features", len(labels), len(free))
    features, categorical = read_features(train, test, free)
    if group_column is None:
        groups = _groups_of_equal_rows(train, test, features, force)
    else:
        groups = _named_groups(train, test, group_column, force)
    is_test = np.arange(len(labels)) >= len(train.rows)
    notes = _notes(train.notes + (test.notes if test else []), path, test_path)
    return Dataset(classes, features, labels, is_test, groups, categorical), notes


def read_custom_posteriors(
    path: Path, group: str | None = None, labels: Path | None = None, **options: Any
) -> tuple[Dataset, list[str]]:
    """A dataset whose features are the file's posteriors, and notes on how it was read."""
    logger.info("Reading %s", path)
    keys = {} if group is None else {"groups": group}
    read = read_posteriors(path, labels=labels, keys=keys, **options)
    assert read.labels is not None
    rows, width = read.probabilities.shape
    # Equal posteriors are common and do not mean equal samples, so rows stay on their own.
    groups: Ints = np.arange(rows)
    if "groups" in read.key_columns:
        column = read.key_columns["groups"]
        groups = _named_groups(column.table, None, column.index, force=False)
    dataset = Dataset(
        read.classes,
        features=read.probabilities,
        labels=read.labels,
        is_test=np.zeros(rows, dtype=bool),
        groups=groups,
        categorical=np.zeros(width, dtype=bool),
    )
    return dataset, _notes(list(read.notes), path, labels)


def _notes(notes: list[str], *paths: Path | None) -> list[str]:
    """Notes go into the report, which must not depend on the folder that a file is in."""
    for path in filter(None, paths):
        notes = [note.replace(str(path), path.name, 1) for note in notes]
    return notes


def _group_column(table: Table, group: str | None, label_column: int) -> int | None:
    if group is None or group == INDEPENDENT:
        return None
    column = find_column(table, group, "group")
    if column == label_column:
        raise table.error("the labels cannot also be the groups.", column=column)
    return column


def _refuse_shared_ids(train: Table, test: Table | None, free: list[int]) -> None:
    """Ids that repeat in the training file, and patients who are in both files."""
    refuse_repeated_ids([Column(train, column) for column in free])
    if test is None:
        return
    for column in free:
        name = train.names[column]
        twins = NameIndex(test.names).find(name)
        # Each file may count its own rows from 1, and a constant id names the study.
        if not twins or not names_groups(name) or _counts_rows(train, column):
            continue
        ids = set(train.text(column).to_pylist()) - {""}
        shared = sum(text in ids for text in test.text(twins[0]).to_pylist())
        if len(ids) > 1 and shared >= len(test.rows) / 10:
            raise test.error(
                f"{shared:,} of {len(test.rows):,} rows have the id of a training row, which "
                "would flatter a model. Split the files by this column. If the rows are "
                "independent, set `group: none`.",
                column=twins[0],
            )


def _counts_rows(table: Table, column: int) -> bool:
    return bool((np.diff(NumberColumns(table)[column].values) == 1).all())


def _encoded(train: Table, test: Table | None, column: int, role: str) -> tuple[list[str], Ints]:
    """A column that needs a value in every row, above the test file's column of that name."""
    columns = [(train, column)]
    if test is not None:
        columns.append((test, find_column(test, train.names[column], role)))
    for table, index in columns:
        require_values(table, index, role)
    return encode(columns)


def _labels(
    train: Table, test: Table | None, column: int, force: bool
) -> tuple[tuple[str, ...], Ints]:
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
        rare = [quoted(classes[index]) for index in np.flatnonzero(counts == count)]
        if rare:
            train.note(f"{phrase} is labelled {some_of(rare)}; each stays a class.")
    are_codes = all(len(name) == 2 and name.isupper() for name in classes)  # such as EU and NA
    if "NA" in classes and not are_codes and not force:
        raise train.error(
            f"the label 'NA' may mean a missing one. Remove those rows or, if it is a class, "
            f"{_FORCE}.",
            column=column,
        )
    return tuple(classes), labels


def _named_groups(train: Table, test: Table | None, column: int, force: bool) -> Ints:
    """Test rows keep their groups if their file has the column, and else stand alone."""
    is_shared = test is not None and NameIndex(test.names).find(train.names[column])
    names, groups = _encoded(train, test if is_shared else None, column, "group")
    if test is None and len(names) < 2:
        raise train.error("all rows are in one group, so none can be held out.", column=column)
    if test is not None and not is_shared:
        return np.concatenate([groups, len(names) + np.arange(len(test.rows))])
    if test is not None:
        relation = "are in a group that also has training rows"
        _check_overlap(test, groups, relation, allowed_share=1 if force else 0)
    return groups


def _groups_of_equal_rows(train: Table, test: Table | None, features: Floats, force: bool) -> Ints:
    """A row scored by a model that was trained on its copy would flatter that model."""
    # Rows are compared as bytes, so -0 becomes 0 and every NaN the same NaN.
    canonical = np.where(np.isnan(features), np.nan, features + 0.0)
    rows = canonical.view(np.dtype((np.void, canonical.strides[0]))).ravel()
    _, first, groups = np.unique(rows, return_index=True, return_inverse=True)
    groups = np.argsort(np.argsort(first))[groups]  # numbered by first appearance
    repeats = len(train.rows) - len(np.unique(groups[: len(train.rows)]))
    if repeats:
        train.note(f"{repeats:,} rows repeat another's features; equal rows stay in one fold.")
    if test is not None:
        # A new row has a copy among the training rows about as often as one of those has.
        training_groups = groups[: len(train.rows)]
        by_chance = np.mean(np.bincount(training_groups)[training_groups] > 1)
        noise = 2 / np.sqrt(len(test.rows))
        allowed_share = 1 if force else by_chance + max(noise, _SPARE_SHARE_OF_COPIES)
        _check_overlap(test, groups, "have the same features as a training row", allowed_share)
    return groups


def _check_overlap(test: Table, groups: Ints, relation: str, allowed_share: float) -> None:
    """Refuse too many test rows in groups of the training rows, which `groups` lists first."""
    rows = len(test.rows)
    shared = np.isin(groups[-rows:], groups[:-rows]).sum()
    fact = f"{shared:,} of {rows:,} rows {relation}"
    if shared > allowed_share * rows:
        raise test.error(
            f"{fact}, which would flatter a model. Remove them or, if that is meant, {_FORCE}."
        )
    if shared:
        test.note(f"{fact}.")
