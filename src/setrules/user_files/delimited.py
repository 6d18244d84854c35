"""CSV and TSV: finding the separator, and splitting the text into cells."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.header import SAMPLE_ROWS, Record, extent, find_header, usual_width
from setrules.user_files.table import Table, looks_numeric, quoted

# In order of preference where two fit equally well: a comma may be a decimal mark.
_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 1 << 20
_SPARE_SPACES = re.compile(rb"(?<![^ \r\n]) ++| ++(?=[\r\n]|\Z)")
_ENDLESS_ROW = (
    "a double quote opens a cell and does not close it, or the row has more than "
    f"{sizes.MAX_ROW_CHARACTERS:,} characters."
)


def read_delimited(source: str, data: bytes) -> Table:
    """The table in a text of UTF-8."""
    _check_row_lengths(source, data)
    csv.field_size_limit(sizes.MAX_ROW_CHARACTERS - 1)
    separator = _find_separator(data)
    data = _without_padding(data, separator)
    lines = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
    table, above = find_header(source, _records(source, data, separator), lines)
    cells, ragged = _split(source, data, separator, len(table.names))
    rows = len(cells) + len(ragged)
    if rows < lines:  # a cell of several lines may be a stray quote that has swallowed other rows
        deque(_records(source, data, separator, strict=True), maxlen=0)

    places = np.delete(np.arange(rows), list(ragged))
    cells = cells[np.count_nonzero(places < above) :]
    ragged_places = [row for row in ragged if row >= above]
    if ragged_places:
        mended = [_full_width(table, row + 1, ragged[row], separator) for row in ragged_places]
        cells = pa.concat_tables([cells, pa.table(list(zip(*mended, strict=True)), cells.schema)])
        cells = cells.take(np.argsort(np.append(places[places >= above], ragged_places)))
    table.columns = cells.columns
    table.rows = table.rows[: len(cells)]
    return table


def _without_padding(data: bytes, separator: str) -> bytes:
    """The text without spaces that only line up its cells, and with an end to its last line."""
    head = data[:_SAMPLE_BYTES]
    if separator == " ":
        if b"#" in data:
            data = _without_remarks(data)
        if re.search(rb"  |^ | \r?$", head, re.MULTILINE):
            data = _SPARE_SPACES.sub(b"", data)
    elif f'{separator} "'.encode() in head:  # a quote opens a cell only at its start
        data = re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % re.escape(separator).encode(), rb"\1", data)
    return data if data.endswith((b"\n", b"\r")) else data + b"\n"


def _without_remarks(data: bytes) -> bytes:
    """numpy.savetxt puts `#` before a remark, and before a header, which has a word a column."""
    lines = data[:_SAMPLE_BYTES].splitlines()
    is_row = [bool(line.strip()) and not line.lstrip().startswith(b"#") for line in lines]
    first = is_row.index(True)
    names = lines[first - 1].lstrip(b"# ") if first else b""
    if len(names.split()) == len(lines[first].split()):
        data = data.replace(lines[first - 1], names, 1)
    return re.sub(rb"#[^\r\n]*", b"", data)


def _check_row_lengths(source: str, data: bytes) -> None:
    start = 0
    while len(data) - start > sizes.MAX_ROW_CHARACTERS:
        end = start + sizes.MAX_ROW_CHARACTERS + 1
        line_end = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))
        if line_end < 0:
            row = max(data.count(b"\n", 0, start), data.count(b"\r", 0, start)) + 1
            raise InputError(
                f"{source}, row {row}: the row exceeds the limit of "
                f"{sizes.MAX_ROW_CHARACTERS:,} characters."
            )
        start = line_end + 1


def _split(source: str, data: bytes, separator: str, width: int) -> tuple[pa.Table, dict[int, str]]:
    """The rows of `width` cells, and the text of each other row by its position."""
    schema = pa.schema([(str(column), pa.string()) for column in range(width)])
    ragged = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    reading = pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False)
    reading.block_size = sizes.MAX_ROW_CHARACTERS
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=set_aside)
    parsing.newlines_in_values = True
    parsing.ignore_empty_lines = False
    as_text = pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False)
    try:
        return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text), ragged
    except pa.ArrowInvalid as error:
        raise InputError(f"{source}: {_ENDLESS_ROW}") from error


def _full_width(table: Table, row: int, text: str, separator: str) -> Record:
    record = next(csv.reader([text], delimiter=separator))
    width = len(table.names)
    named = extent(table.names)
    is_remark = text.startswith(("# ", "```")) and (len(record) == 1 or table.matrix_width)
    if not extent(record) or is_remark:
        return [""] * width
    if len(record) < named:
        cause = "Is the row cut short, or a remark that is no part of the table?"
    elif extent(record) > width:
        cause = f"A value that holds {separator!r} must be in double quotes."
    else:
        return (record + [""] * width)[:width]
    first = "first row" if table.matrix_width else "header"
    raise InputError(
        f"{table.source}, row {row}: the {first} has {named} columns and this row has "
        f"{len(record)}: {quoted(text)}. {cause}"
    )


def _records(source: str, data: bytes, separator: str, strict: bool = False) -> Iterator[Record]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    lines = iter(lambda: text.readline(sizes.MAX_ROW_CHARACTERS), "")
    row = 1
    try:
        for record in csv.reader(lines, delimiter=separator, strict=strict):
            yield record
            row += 1
    except csv.Error as error:
        raise InputError(f"{source}, row {row}: {_ENDLESS_ROW}") from error


def _find_separator(data: bytes) -> str:
    declared = re.match(rb'"?sep=([!#-~\t ])"?[\r\n]', data, re.IGNORECASE)
    if declared:
        return declared[1].decode()
    head = data[:_SAMPLE_BYTES].decode(errors="ignore")

    if _is_numbers_between_spaces(head):
        return " "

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


def _is_numbers_between_spaces(head: str) -> bool:
    """numpy.savetxt's default. Spaces separate nothing else, since names and labels hold them."""
    lines = [line for line in head.splitlines()[:SAMPLE_ROWS] if line.strip()]
    rows = [line for line in lines if not line.lstrip().startswith("#")]
    if not rows or any(separator in row for row in rows for separator in _SEPARATORS):
        return False
    cells = rows[len(rows) // 2].split()
    is_number = [looks_numeric(cell) or cell in ("nan", "-inf") for cell in cells]
    return len(cells) > 1 and all(is_number)
