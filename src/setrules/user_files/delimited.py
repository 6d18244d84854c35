"""CSV and TSV: finding the separator, and splitting the text into records."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.records import (
    SAMPLE_ROWS,
    Layout,
    Record,
    extent,
    find_layout,
    usual_width,
)
from setrules.user_files.table import Table, looks_numeric

# In order of preference where two fit equally well: a comma may be a decimal mark.
_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 1 << 20


def read_delimited(source: str, data: bytes) -> Table:
    """Read UTF-8 text into columns of text."""
    csv.field_size_limit(sizes.MAX_ROW_CHARACTERS - 1)
    separator = _find_separator(data)
    lines = data.count(b"\n") + (not data.endswith((b"\n", b"\r")))
    if b"\r" in data:
        lines += data.count(b"\r") - data.count(b"\r\n")
    layout = find_layout(source, _records(source, data, separator), lines)
    columns = _regular_columns(data, separator, layout, lines)
    return layout.table(columns or layout.columns(_records(source, data, separator), separator))


def _regular_columns(
    data: bytes, separator: str, layout: Layout, lines: int
) -> list[pa.ChunkedArray] | None:
    """The columns if each line is a row of the full width. Arrow reads that three times as fast."""
    if _pads_quotes(data, separator) or re.search("[\r\n]", "".join(chain(*layout.head))):
        return None
    schema = pa.schema([(str(column), pa.string()) for column in range(layout.width)])
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=schema.names,
                skip_rows=len(layout.head),
                use_threads=False,
                block_size=sizes.MAX_ROW_CHARACTERS,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return body.columns if body.num_rows == lines - len(layout.head) else None


def _pads_quotes(data: bytes, separator: str) -> bool:
    """Spaces before a cell are part of it, unless the file puts them before its quotes too."""
    return data.find(f'{separator} "'.encode(), 0, _SAMPLE_BYTES) >= 0


def _records(source: str, data: bytes, separator: str, strict: bool = False) -> Iterator[Record]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    lines = iter(lambda: text.readline(sizes.MAX_ROW_CHARACTERS), "")
    padded = _pads_quotes(data, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)
    row, checked = 0, strict
    try:
        for row, record in enumerate(reader, start=1):
            if reader.line_num > row and not checked:
                # A cell of several lines may be a stray quote that has swallowed the next rows.
                checked = all(True for _ in _records(source, data, separator, strict=True))
            yield record
    except csv.Error as error:
        raise InputError(
            f"{source}, row {row + 1}: a double quote opens a cell and does not close it, or the "
            f"row has more than {sizes.MAX_ROW_CHARACTERS:,} characters."
        ) from error


def _find_separator(data: bytes) -> str:
    if declared := re.match(rb'"?sep=([!#-~\t ])"?[\r\n]', data, re.IGNORECASE):
        return declared[1].decode()
    head = data[:_SAMPLE_BYTES].decode(errors="ignore")

    def fit(separator: str) -> tuple[int, float]:
        """The rows that it splits alike, then the share of numbers among the last one's cells."""
        lines = io.StringIO(head, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        records = list(islice(reader, SAMPLE_ROWS))
        if len(records) > 3 and not records[1]:
            del records[0]  # a title, whose punctuation must not vote
        width, rows = usual_width(records)
        cells = next((row for row in records[::-1] if len(row) == width and extent(row)), [""])
        return rows, sum(map(looks_numeric, cells)) / len(cells)

    return max((separator for separator in _SEPARATORS if separator in head), key=fit, default=",")
