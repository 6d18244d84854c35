"""A user's table before any meaning is given to it, and messages that point into it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Bools, Ints
from setrules.base.errors import InputError
from setrules.base.names import some_of

# Besides white space, invisible characters that exports and web pages leave around a value.
PADDING = " \t\r\n\x00\u00a0\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"

_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
MISSING = ("", "na", "n/a", "n.a.", "nan", "<na>", "#n/a", "null", "none", "?", ".", *_DASHES)
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)? ?%?")


@dataclass(eq=False)
class Table:
    """Named columns of equal length.

    Attributes
    ----------
    source : the file, as messages name it.
    names : the header, trimmed. A name may be empty or repeated.
    columns : Arrow columns of text. Those from Parquet and NumPy may also hold numbers.
    rows : the number that a spreadsheet shows beside each row.
    positions : the same for each column, from 1.
    notes : what the user should know about how the file was read.
    doubt : a guess that may be the cause of any fault, and so is added to each error.
    may_lack_header : the names are a row of text or of a sheet, and so may be data.
    matrix_width : how many of the first columns are those of an array, named 0, 1, 2 ...
    matrix_names : the class names stored beside that matrix, if any.
    """

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: Ints
    positions: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubt: str = ""
    may_lack_header: bool = False
    matrix_width: int = 0
    matrix_names: list[str] | None = None

    def __post_init__(self) -> None:
        self.positions = self.positions or list(range(1, len(self.names) + 1))

    def keep_rows(self, kept: Bools) -> None:
        if not kept.all():
            self.take_rows(np.flatnonzero(kept))

    def take_rows(self, order: Ints) -> None:
        self.rows = self.rows[order]
        for column, cells in enumerate(self.columns):  # one at a time, to hold no second table
            self.columns[column] = cells.take(order)

    def keep_columns(self, kept: list[int]) -> None:
        self.names = [self.names[column] for column in kept]
        self.columns = [self.columns[column] for column in kept]
        self.positions = [self.positions[column] for column in kept]

    def add_column(self, name: str, cells: pa.Array) -> int:
        """Add a column that the file does not have, and return its index."""
        self.names.append(name)
        self.columns.append(pa.chunked_array([cells]))
        self.positions.append(len(self.names))
        return len(self.names) - 1

    def copy(self) -> Self:
        """A table that shares the cells, but to which columns and notes can be added."""
        return replace(
            self,
            names=list(self.names),
            columns=list(self.columns),
            positions=list(self.positions),
            notes=list(self.notes),
        )

    def raw_text(self, column: int) -> pa.ChunkedArray:
        return self.columns[column].cast(pa.string()).fill_null("")

    def text(self, column: int) -> pa.Array:
        return trimmed(self.raw_text(column))

    def cell(self, row: int, column: int) -> str:
        return (self.columns[column][row].cast(pa.string()).as_py() or "").strip(PADDING)

    def title(self, column: int) -> str:
        """The column as messages name it."""
        name = self.names[column]
        return quoted(name) if name else f"{self.positions[column]} (no name)"

    def titles(self, columns: Iterable[int]) -> str:
        return some_of(map(self.title, columns))

    def note(self, text: str) -> None:
        self.notes.append(f"{self.source}: {text}")

    def error(self, cause: str, row: int | None = None, column: int | None = None) -> InputError:
        place = [self.source]
        if row is not None:
            place.append(f"row {self.rows[row]}")
        if column is not None:
            place.append(f"column {self.title(column)}")
        return InputError(f"{', '.join(place)}: {cause} {self.doubt}".rstrip())


@dataclass(frozen=True)
class Column:
    """One column, with the table that it stands in."""

    table: Table
    index: int

    @property
    def name(self) -> str:
        return self.table.names[self.index]

    @property
    def title(self) -> str:
        return self.table.title(self.index)

    def text(self) -> pa.Array:
        return self.table.text(self.index)

    def error(self, cause: str, row: int | None = None) -> InputError:
        return self.table.error(cause, row, self.index)


def numbers_or_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    if _is_list_of_numbers(column.type):
        values = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
        return pc.binary_join_element_wise("[", values, "]", "").fill_null("")
    if not pa.types.is_boolean(column.type):
        with suppress(pa.ArrowException):
            return column.cast(pa.string()).fill_null("")
    # Records and bytes have no cast to text. Truth values are spelled as in a header from Python.
    cells = ["" if value is None else str(value) for value in column.to_pylist()]
    return pa.chunked_array([cells], pa.string())


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    if not isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return False
    return pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)


def trimmed(cells: pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim(cells.combine_chunks(), PADDING)


def mask(flags: pa.Array) -> Bools:
    return flags.to_numpy(zero_copy_only=False)


def is_missing(cells: pa.Array) -> Bools:
    return mask(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)))


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip(PADDING)) is not None


def quoted(text: str) -> str:
    """Text from a file, short and with no control characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
