"""Labels in a file of their own, brought into the order of the rows of the posteriors."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.records import one_hot_columns
from setrules.inputs.keys import names_groups
from setrules.user_files.labels import LABEL_OPTION
from setrules.user_files.naming import (
    INDEX,
    LABEL_NAMES,
    NameIndex,
    distinct,
    find_label,
    is_id_name,
    tidy,
    usual_label,
)
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Column, Table, looks_numeric, mask, quoted


def read_labels(
    path: str | PathLike[str], *, label: str | None, encoding: str | None, posteriors: Table
) -> Column:
    """The labels in an array, a list or a table, one for each row of the posteriors."""
    table = read_user_table(path, encoding, may_be_list=True)
    one_hot = _one_hot_labels(table, label)
    if one_hot is not None:
        labels = one_hot
    elif len(table.names) == 1:
        labels = Column(_with_first_label(table, label, len(posteriors.rows)), 0)
    elif len(table.names) == 2 and INDEX.fullmatch(table.names[0]) and label is None:
        labels = Column(table, 1)
    else:
        labels = Column(table, find_label(table, label, LABEL_OPTION))
    posteriors.notes += table.notes
    labels.table.notes = posteriors.notes

    shared = _shared_columns(labels, posteriors)
    if not any(_join(own, other) for own, other in shared):
        _check_count(labels, posteriors)
        for own, other in shared:
            if names_groups(own.name):
                _check_same_order(own, other)
    return labels


def _one_hot_labels(table: Table, label: str | None) -> Column | None:
    """The name of the column that holds each row's 1, as a new column of the table."""
    if label is not None or usual_label(table) is not None:
        return None
    columns = [
        column
        for column, name in enumerate(table.names)
        if not INDEX.fullmatch(name) and not is_id_name(name)
    ]
    if len(columns) < 2:
        return None
    texts = [pc.ascii_lower(table.text(column)) for column in columns]
    values = NumberColumns(table).matrix(columns)
    for position, cells in enumerate(texts):  # pandas' get_dummies gives truth values
        values[mask(pc.equal(cells, "true")), position] = 1
        values[mask(pc.equal(cells, "false")), position] = 0
    positions = one_hot_columns(values)
    if positions is None and table.matrix_width > 1:
        raise table.error(
            f"the array has {table.matrix_width} columns, and is not one-hot: each row needs one "
            "label, or a single 1 among zeros."
        )
    if positions is None:
        return None
    names = pa.array(_without_prefix([table.names[column] for column in columns]))
    table.keep_columns([column for column in range(len(table.names)) if column not in columns])
    table.matrix_width = 0
    return Column(table, table.add_column("", names.take(positions)))


def _without_prefix(names: list[str]) -> list[str]:
    """pandas' get_dummies names its columns after the labels' column, as in `label_owl`."""
    for prefix in LABEL_NAMES:
        if all(name.lower().startswith(f"{prefix}_") for name in names):
            return [name[len(prefix) + 1 :] for name in names]
    return names


def _with_first_label(table: Table, label: str | None, wanted: int) -> Table:
    """A list often has no header, so that its first label was taken for one."""
    first = table.names[0]
    if not table.may_lack_header:
        return table
    if NameIndex(distinct(table.text(0))[0]).find(first):
        is_header = first == label
    else:
        is_usual_name = bool(NameIndex([*LABEL_NAMES, label or ""]).find(first))
        is_header = is_usual_name or len(table.rows) == wanted
    if is_header:
        return table
    cells = pa.chunked_array([[first], *table.columns[0].chunks], pa.string())
    return replace(
        table, names=[""], columns=[cells], rows=np.append(table.rows[0] - 1, table.rows)
    )


def _shared_columns(labels: Column, posteriors: Table) -> list[tuple[Column, Column]]:
    """The columns of one name in both files. pandas' index is left out: it is often reset."""
    names = NameIndex(posteriors.names)
    pairs = []
    for index in range(labels.table.matrix_width, len(labels.table.names)):
        column = Column(labels.table, index)
        twins = names.find(column.name)
        if twins and column != labels and not INDEX.fullmatch(column.name):
            pairs.append((column, Column(posteriors, twins[0])))
    return pairs


def _join(own: Column, other: Column) -> bool:
    """Put the rows of the labels in the order of a shared column, if its values tell rows apart."""
    own_keys = _keys(own)
    row_of = {key: row for row, key in enumerate(own_keys)}
    keys = _keys(other)
    if len(row_of) < len(own_keys) or len(set(keys)) < len(keys):
        return False
    order = np.array([row_of.get(key, -1) for key in keys])
    is_absent = order < 0
    if is_absent.any():
        # Measurements may differ in their last digits, and paths in their folder.
        is_key = not is_absent.all() and not NumberColumns(own.table)[own.index].is_numeric
        if is_key or names_groups(own.name):
            row = int(is_absent.argmax())
            raise other.error(f"{own.table.source} has no label for {quoted(keys[row])}.", row)
        return False
    if not np.array_equal(order, np.arange(len(own_keys))):
        own.table.note(f"labels were matched to the rows by column {own.title}.")
        own.table.take_rows(order)
    return True


def _keys(column: Column) -> list[str]:
    return list(map(tidy, column.text().to_pylist()))


def _check_count(labels: Column, posteriors: Table) -> None:
    table = labels.table
    wanted = len(posteriors.rows)
    is_filled = mask(pc.not_equal(labels.text(), ""))
    if is_filled.sum() == wanted:  # any gap is then an empty line, and no missing label
        table.keep_rows(is_filled)
    if len(table.rows) != wanted:
        advice = "Do both files hold the same rows?"
        if len(table.rows) == wanted + 1:
            first = quoted(table.cell(0, labels.index))
            advice = f"The first label is {first}: if that is a title or a header, remove it."
            if posteriors.may_lack_header and all(map(looks_numeric, posteriors.names)):
                advice += f" If the first row of {posteriors.source} is no header, give it one."
        raise table.error(
            f"there are {len(table.rows):,} labels, and {posteriors.source} has {wanted:,} rows. "
            + advice
        )


def _check_same_order(own: Column, other: Column) -> None:
    for row, (key, twin) in enumerate(zip(_keys(own), _keys(other), strict=True)):
        if key != twin:
            raise own.error(
                f"{quoted(key)} stands where {other.table.source} has {quoted(twin)}. Give both "
                "files a column that tells every row from the others, and they are joined on it.",
                row,
            )
