"""Numbers as people and spreadsheets write them, each parsed to the nearest float."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.user_files.table import Table, is_missing, mask, quoted


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands} '\x{{2019}}\x{{a0}}\x{{2009}}\x{{202f}}]\d{{3}})+"
    return rf"^[+-]?((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_WITH_POINT = _number_pattern(".", ",")
_WITH_COMMA = _number_pattern(",", ".")
_PLAIN = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_CURRENCY = "[$€£¥]"
_SPACE = r"[ \x{a0}\x{202f}]?"


@dataclass(frozen=True)
class Numbers:
    """One column: `values` is NaN where a cell is missing or, as `is_word` marks, other text."""

    values: Floats
    is_word: Bools
    is_percent: Bools

    @property
    def is_numeric(self) -> bool:
        """At least half of what the column holds is numbers."""
        return bool(np.count_nonzero(~np.isnan(self.values)) >= max(self.is_word.sum(), 1))

    @property
    def is_whole(self) -> bool:
        return bool(np.all((self.values == np.rint(self.values)) | np.isnan(self.values)))


class NumberColumns(dict[int, Numbers]):
    """The columns of a table as numbers, parsed when first asked for."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __missing__(self, column: int) -> Numbers:
        return self.setdefault(column, self._parse(column))

    def matrix(self, columns: Sequence[int], rows: slice = slice(None)) -> Floats:
        """The columns side by side: float32 if all are stored so, else float64."""
        parsed = [self[column].values[rows] for column in columns]
        return np.stack(parsed, axis=1) if parsed else np.empty((len(self.table.rows[rows]), 0))

    def cell_error(self, row: int, column: int, advice: str) -> InputError:
        """The error for a cell that holds no finite number."""
        cell = self.table.cell(row, column)
        kind = "a finite number" if np.isinf(self[column].values[row]) else "a number"
        cause = f"{quoted(cell)} is not {kind}" if cell else "the cell is empty"
        return self.table.error(f"{cause}. {advice}", row, column)

    def check_percent_signs(self, columns: Sequence[int]) -> None:
        """Refuse 95 beside 93%, which would be read as a hundred times as much."""
        if not any(self[column].is_percent.any() for column in columns):
            return
        for column in columns:
            is_bare = (np.abs(self[column].values) > 1) & ~self[column].is_percent
            if is_bare.any():
                row = int(is_bare.argmax())
                cell = quoted(self.table.cell(row, column))
                cause = f"{cell} has no % sign and other cells do. Write all in the same way."
                raise self.table.error(cause, row, column)

    @cached_property
    def _table_mark(self) -> str | None:
        """The decimal mark that the first rows agree on."""
        rows = max(5, 50_000 // len(self.table.columns))
        texts = [cells for cells in self.table.columns if pa.types.is_string(cells.type)]
        chunks = [chunk for cells in texts for chunk in cells[:rows].chunks]
        cells = pa.chunked_array(chunks, pa.string()).combine_chunks()
        return _decimal_mark(pc.utf8_trim(cells, " %$€£¥\u00a0"))

    def _parse(self, column: int) -> Numbers:
        cells = self.table.columns[column]
        none = np.zeros(len(cells), dtype=bool)
        if not pa.types.is_string(cells.type):
            exact = cells if pa.types.is_float32(cells.type) else cells.cast(pa.float64(), False)
            return Numbers(exact.to_numpy(), none, none)
        if self._table_mark == "," and not pc.any(pc.match_substring(cells, ".")).as_py():
            cells = pc.replace_substring(cells, ",", ".")
        elif self._table_mark == ",":
            return self._parse_with_care(column)
        try:
            _as_floats(cells[:20])  # a cast that fails is slow, so try a few cells first
            return Numbers(_as_floats(cells), none, none)
        except pa.ArrowInvalid:
            return self._parse_with_care(column)

    def _parse_with_care(self, column: int) -> Numbers:
        text = self.table.text(column)
        cells = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
        is_percent = mask(pc.ends_with(cells, "%"))
        cells = pc.if_else(is_percent, pc.utf8_rtrim(cells, "% \u00a0\u202f"), cells)
        cells = self._with_decimal_point(column, _without_currency(cells))
        is_number = _matches(cells, _PLAIN)
        # Dividing by 100 would round a second time; an exponent does not.
        shifted = is_percent & is_number & ~_matches(cells, "[eEfF]")
        cells = pc.if_else(shifted, pc.binary_join_element_wise(cells, "e-2", ""), cells)
        values = np.full(len(cells), np.nan)
        values[is_number] = cells.filter(is_number).cast(pa.float64()).to_numpy()
        values[is_percent & ~shifted] /= 100
        return Numbers(values, ~is_number & ~is_missing(text), is_percent & is_number)

    def _with_decimal_point(self, column: int, cells: pa.Array) -> pa.Array:
        """Rewrite decimal commas and drop thousands separators."""
        if self._table_mark != "," and not _matches(cells, r"\d[^\d.eE]\d|^[+-]?,|\..*\.").any():
            return cells
        point = _matches(cells, _WITH_POINT)
        comma = _matches(cells, _WITH_COMMA)
        unclear = _matches(cells, _EITHER_WAY)
        if unclear.any() and self._mark_for(column, cells, unclear, point | comma) == ",":
            point = point & ~unclear
        for chosen, decimal in ((point, "."), (comma & ~point, ",")):
            if chosen.any():
                bare = pc.replace_substring_regex(cells.filter(chosen), rf"[^\deE+{decimal}-]", "")
                cells = pc.replace_with_mask(cells, chosen, pc.replace_substring(bare, ",", "."))
        return cells

    def _mark_for(
        self, column: int, cells: pa.Array, unclear: Bools, is_number: Bools
    ) -> str | None:
        """The decimal mark for cells such as 1,234: the column's own, or else the table's."""
        table = self.table
        own_mark = _decimal_mark(cells)
        if own_mark is not None:
            return own_mark
        mark = self._table_mark
        with_comma = unclear & mask(pc.match_substring(cells, ","))
        if mark is None and with_comma.any() and is_number.mean() >= 0.5:
            row = int(with_comma.argmax())
            raise table.error(
                f"the comma in {quoted(table.cell(row, column))} may mark decimals or thousands. "
                "Write the numbers with a decimal point and no separators.",
                row,
                column,
            )
        grouped = unclear & ~with_comma if mark == "," else with_comma
        if mark is not None and grouped.any():
            example = quoted(table.cell(int(grouped.argmax()), column))
            table.note(
                f"in column {table.title(column)}, {example} was read as thousands, since other "
                f"columns mark decimals with {mark!r}."
            )
        return mark


def _as_floats(cells: pa.ChunkedArray) -> Floats:
    """Chunk by chunk, so that the text is not held twice."""
    chunks = (pc.ascii_trim_whitespace(chunk).cast(pa.float64()) for chunk in cells.chunks)
    return np.concatenate([np.empty(0), *(chunk.to_numpy() for chunk in chunks)])


def _matches(cells: pa.Array, pattern: str) -> Bools:
    return mask(pc.match_substring_regex(cells, pattern))


def _decimal_mark(cells: pa.Array) -> str | None:
    """The mark that the cells prove, or None if they prove neither or both."""
    point = _matches(cells, _WITH_POINT)
    comma = _matches(cells, _WITH_COMMA)
    needs_point = (point & ~comma).any()
    needs_comma = (comma & ~point).any()
    if needs_point == needs_comma:
        return None
    return "." if needs_point else ","


def _without_currency(cells: pa.Array) -> pa.Array:
    """Drop the column's first currency sign. Any other stays, and makes its cell a word."""
    priced = _matches(cells, _CURRENCY)
    if not priced.any():
        return cells
    sign = next(sign for sign in cells[int(priced.argmax())].as_py() if sign in _CURRENCY[1:-1])
    return pc.replace_substring_regex(cells, rf"^([+-]?)[{sign}]{_SPACE}|{_SPACE}[{sign}]$", r"\1")
