"""The CSV that `setrules predict` writes."""

import warnings
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Bools
from setrules.base.errors import InputWarning
from setrules.base.text import csv_text, spreadsheet_safe
from setrules.curves.ranking import row_blocks
from setrules.inputs.new_rows import ranked_names
from setrules.user_files.posteriors import PosteriorFile
from setrules.user_files.table import looks_numeric


def write_sets(
    stream: TextIO, table: PosteriorFile, sets: Bools, actions: list[str] | None
) -> None:
    """Write the file's other columns, then any action, and the set's size and ranked classes."""
    names = _joinable(table.classes)
    # Numbers alone, as in -1|1, call nothing, and an apostrophe would spoil the first name.
    formulas = not all(map(looks_numeric, names)) and any(
        spreadsheet_safe(f"{name}|") != f"{name}|" for name in names
    )
    own = ["size", "set"] if actions is None else ["action", "size", "set"]
    stream.write(csv_text([_header(table.others.column_names, own)]))
    for rows in row_blocks(table.probabilities):
        others = table.others.slice(rows.start, rows.stop - rows.start)
        joined = list(map("|".join, ranked_names(names, table.probabilities[rows], sets[rows])))
        columns = [
            *map(_safe_cells, others.columns),
            *([] if actions is None else [actions[rows]]),
            np.count_nonzero(sets[rows], axis=1).tolist(),
            list(map(spreadsheet_safe, joined)) if formulas else joined,
        ]
        stream.write(csv_text(zip(*columns, strict=True)))


def _header(others: list[str], own: list[str]) -> list[str]:
    header = []
    for given in others:
        name = given
        if given in own:
            while name in own or name in others:
                name = f"input_{name}"
            message = f"The file's column {given!r} is passed through as {name!r}."
            warnings.warn(message, InputWarning, stacklevel=2)
        header.append(spreadsheet_safe(name))
    return [*header, *own]


def _joinable(classes: tuple[str, ...]) -> list[str]:
    if not any("|" in name for name in classes):
        return list(classes)
    message = "A class name holds '|', which also joins a set: in names it is written '\\|'."
    warnings.warn(message, InputWarning, stacklevel=2)
    return [name.replace("\\", "\\\\").replace("|", "\\|") for name in classes]


def _safe_cells(column: pa.ChunkedArray) -> list[str]:
    cells = column.to_pylist()
    if pc.any(pc.match_substring_regex(column, "[-=+@]")).as_py():
        return list(map(spreadsheet_safe, cells))
    return cells
