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
        has_signs = any(self[column].is_percent.any() for column in columns)
        for column in columns if has_signs else ():
            if (bare := (np.abs(self[column].values) > 1) & ~self[column].is_percent).any():
                cell = quoted(self.table.cell(int(bare.argmax()), column))
                cause = f"{cell} has no % sign and other cells do. Write all in the same way."
                raise self.table.error(cause, int(bare.argmax()), column)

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
            cells = pc.ascii_trim_whitespace(cells)
            cells[:20].cast(pa.float64())  # a cast that fails is slow, so try a few cells first
            return Numbers(cells.cast(pa.float64()).to_numpy(), none, none)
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
        point, comma = _matches(cells, _WITH_POINT), _matches(cells, _WITH_COMMA)
        unclear = _matches(cells, _EITHER_WAY)
        if unclear.any():
            own_mark = _decimal_mark(cells)
            mark = own_mark or self._table_mark
            with_comma = unclear & mask(pc.match_substring(cells, ","))
            if mark is None and with_comma.any() and (point | comma).mean() >= 0.5:
                row = int(with_comma.argmax())
                cause = f"the comma in {quoted(self.table.cell(row, column))} may mark decimals or "
                cause += "thousands. Write the numbers with a decimal point and no separators."
                raise self.table.error(cause, row, column)
            grouped = unclear & ~with_comma if mark == "," else with_comma
            if mark is not None and own_mark is None and grouped.any():
                example = quoted(self.table.cell(int(grouped.argmax()), column))
                self.table.note(
                    f"in column {self.table.title(column)}, {example} was read as thousands, "
                    f"since other columns mark decimals with {mark!r}."
                )
            point = point & ~unclear if mark == "," else point
        for chosen, decimal in ((point, "."), (comma & ~point, ",")):
            if chosen.any():
                bare = pc.replace_substring_regex(cells.filter(chosen), rf"[^\deE+{decimal}-]", "")
                cells = pc.replace_with_mask(cells, chosen, pc.replace_substring(bare, ",", "."))
        return cells


def _matches(cells: pa.Array, pattern: str) -> Bools:
    return mask(pc.match_substring_regex(cells, pattern))


def _decimal_mark(cells: pa.Array) -> str | None:
    """The mark that the cells prove, or None if they prove neither or both."""
    point, comma = _matches(cells, _WITH_POINT), _matches(cells, _WITH_COMMA)
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    return None if only_point == only_comma else "." if only_point else ","


def _without_currency(cells: pa.Array) -> pa.Array:
    """Drop the column's first currency sign. Any other stays, and makes its cell a word."""
    priced = _matches(cells, _CURRENCY)
    if not priced.any():
        return cells
    sign = next(sign for sign in cells[int(priced.argmax())].as_py() if sign in _CURRENCY[1:-1])
    return pc.replace_substring_regex(cells, rf"^([+-]?)[{sign}]{_SPACE}|{_SPACE}[{sign}]$", r"\1")
