"""Labels in a file of their own, brought into the order of the rows of the posteriors."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.user_files.ids import names_groups
from setrules.user_files.labels import LABEL_OPTION
from setrules.user_files.naming import INDEX, LABEL_NAMES, NameIndex, distinct, find_label, tidy
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Column, Table, mask, quoted


def read_labels(
    path: str | PathLike[str], *, label: str | None, encoding: str | None, posteriors: Table
) -> Column:
    """The labels in an array, a list or a table, one for each row of the posteriors."""
    table = read_user_table(path, encoding, may_be_list=True)
    if len(table.names) == table.matrix_width > 1:
        raise table.error(
            f"the array has {table.matrix_width} columns, and one label a row is needed. "
            "Save one-hot labels after .argmax(axis=1)."
        )
    if len(table.names) == 1:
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


def _with_first_label(table: Table, label: str | None, wanted: int) -> Table:
    """A list often has no header, so that its first label was taken for one."""
    first = table.names[0]
    if table.matrix_width or not pa.types.is_string(table.columns[0].type):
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
    for index, name in enumerate(labels.table.names):
        twins = names.find(name)
        if twins and index != labels.index and not INDEX.fullmatch(name):
            pairs.append((Column(labels.table, index), Column(posteriors, twins[0])))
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
