"""A user's file with a share or a count for each class."""

import re
from collections.abc import Sequence
from os import PathLike

import numpy as np
import pyarrow as pa

from setrules.base.names import some_of
from setrules.user_files.naming import INDEX, NameIndex
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Table, looks_numeric, quoted


def read_class_mix(
    path: str | PathLike[str], classes: Sequence[str], encoding: str | None = None
) -> dict[str, float]:
    """The amounts by class, from two columns, or from a header of classes and one row."""
    table = _as_two_columns(read_user_table(path, encoding), NameIndex(classes))
    numbers = NumberColumns(table)
    numbers.check_percent_signs([1])
    _refuse_grouped_thousands(table)
    names = NameIndex(classes)
    mix: dict[str, float] = {}
    for row, amount in enumerate(numbers[1].values.tolist()):
        name = table.cell(row, 0)
        found = names.find(name)
        if len(found) != 1:
            known = some_of(map(quoted, classes))
            raise table.error(f"{quoted(name)} is not one of the classes, which are {known}.", row)
        if classes[found[0]] in mix:
            raise table.error(f"the class {quoted(name)} comes twice.", row)
        if not 0 <= amount < np.inf:
            cell = quoted(table.cell(row, 1))
            raise table.error(f"the class {quoted(name)} needs a share or count, not {cell}.", row)
        mix[classes[found[0]]] = amount
    lacking = [quoted(name) for name in classes if name not in mix]
    if lacking:
        raise table.error(
            f"there is no share for {some_of(lacking)}. Give 0 for a class that no longer occurs."
        )
    return mix


def _refuse_grouped_thousands(table: Table) -> None:
    """Beside whole counts, 1.250 may well be 1250."""
    cells = table.text(1).to_pylist()
    unclear = [cell for cell in cells if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell)]
    if unclear and all(cell in unclear or cell.isdigit() for cell in cells):
        raise table.error(
            f"the point in {quoted(unclear[0])} may mark decimals or thousands. Write counts with "
            "no separator.",
            cells.index(unclear[0]),
        )


def _as_two_columns(table: Table, classes: NameIndex) -> Table:
    """The same content as a column of names and one of amounts."""
    columns = range(len(table.names))
    cells = [[table.cell(row, column) for column in columns] for row in range(len(table.rows))]
    rows = table.rows.tolist()
    if not table.matrix_width:  # the header may be the first class, or all of them
        cells.insert(0, table.names)
        rows.insert(0, max(rows[0] - 1, 1))
    if len(columns) > 2 and INDEX.fullmatch(cells[0][0]):
        cells = [row[1:] for row in cells]

    if len(cells) == 2 and (len(cells[0]) > 2 or all(map(classes.find, cells[0]))):
        cells = [list(pair) for pair in zip(*cells, strict=True)]
        rows = [rows[1]] * len(cells)
    elif len(cells[0]) != 2:
        raise table.error(
            "a class mix needs two columns, the class and its share or count, or else a header of "
            "classes and one row."
        )
    else:
        last_cell = cells[-1][1]
        if classes.find(last_cell) and not looks_numeric(last_cell):
            cells = [row[::-1] for row in cells]  # the amounts stand first
        if not (classes.find(cells[0][0]) and looks_numeric(cells[0][1])):
            del cells[0], rows[0]  # it is a header
    texts = [pa.chunked_array([[row[i] for row in cells]], pa.string()) for i in (0, 1)]
    return Table(table.source, ["class", "share"], texts, np.array(rows), doubt=table.doubt)
