"""The CSV that `setrules predict` writes."""

from dataclasses import dataclass
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import warn
from setrules.base.text import csv_text, spreadsheet_safe
from setrules.curves.ranking import row_blocks
from setrules.inputs.new_rows import ranked_names
from setrules.user_files.table import looks_numeric


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """The sets (n, c) of a file's rows. `probabilities` (n, c) order the classes within a set."""

    classes: tuple[str, ...]
    other_columns: pa.Table
    sets: Bools
    probabilities: Floats
    shown_probabilities: Floats | None
    actions: list[str] | None

    def write_csv(self, stream: TextIO) -> None:
        """Write the other columns, any probabilities and action, the set's size and the set."""
        names = _joinable(self.classes)
        needs_guard = _may_start_a_formula(names)
        added = ["size", "set"] if self.actions is None else ["action", "size", "set"]
        if self.shown_probabilities is not None:
            added = [*(f"p_{name}" for name in self.classes), *added]
        stream.write(csv_text([_header(self.other_columns.column_names, added)]))
        for rows in row_blocks(self.probabilities):
            others = self.other_columns.slice(rows.start, rows.stop - rows.start)
            columns = [_safe_cells(column) for column in others.columns]
            if self.shown_probabilities is not None:
                columns += self.shown_probabilities[rows].T.astype(str).tolist()
            if self.actions is not None:
                columns.append(self.actions[rows])
            columns.append(np.count_nonzero(self.sets[rows], axis=1).tolist())
            sets = map("|".join, ranked_names(names, self.probabilities[rows], self.sets[rows]))
            columns.append(list(map(spreadsheet_safe, sets) if needs_guard else sets))
            stream.write(csv_text(zip(*columns, strict=True)))


def _may_start_a_formula(names: list[str]) -> bool:
    """Numbers alone, as in -1|1, call nothing, and an apostrophe would spoil the first name."""
    if all(map(looks_numeric, names)):
        return False
    return any(spreadsheet_safe(f"{name}|") != f"{name}|" for name in names)


def _header(others: list[str], own: list[str]) -> list[str]:
    header = []
    for given in others:
        name = given
        if given in own:
            while name in own or name in others:
                name = f"input_{name}"
            warn(f"The file's column {given!r} is passed through as {name!r}.")
        header.append(spreadsheet_safe(name))
    return [*header, *own]


def _joinable(classes: tuple[str, ...]) -> list[str]:
    if not any("|" in name for name in classes):
        return list(classes)
    warn("A class name holds '|', which also joins a set: in names it is written '\\|'.")
    return [name.replace("\\", "\\\\").replace("|", "\\|") for name in classes]


def _safe_cells(column: pa.ChunkedArray) -> list[str]:
    cells = column.to_pylist()
    if pc.any(pc.match_substring_regex(column, "[-=+@]")).as_py():
        return list(map(spreadsheet_safe, cells))
    return cells
