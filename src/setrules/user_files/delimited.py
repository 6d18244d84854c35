"""CSV and TSV. Python's csv module works out the layout, and Arrow reads the bulk."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from setrules.base.errors import InputError
from setrules.user_files import limits
from setrules.user_files.header import extent, find_header, looks_numeric
from setrules.user_files.table import PADDING, Table, quoted

# In order of preference where two fit equally well: a comma may be a decimal mark.
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 1000
_SAMPLE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 24


def read_delimited(source: str, data: bytes, separator: str | None = None) -> Table:
    """Read UTF-8 text into columns of text."""
    data = data.removesuffix(b"\x1a")
    separator = separator or _find_separator(source, data)
    records, ends = _sample(source, data, separator)
    if not any(map(extent, records)):
        raise InputError(f"{source}: the file is empty, or its first rows are.")
    header = find_header(records)
    below = [record for record in records[header + 1 :] if extent(record)]
    names = _column_names(records[header], below)
    width = max(len(names), _usual_width(below)[0])
    start, first_row = ends[header], header + 2
    lines = _count_lines(data, start)
    limits.check_shape(source, lines, width)

    # Arrow takes a quote after a space as text, and lets an unclosed one swallow later rows.
    padded_quotes = f'{separator} "'.encode() in data[: ends[-1]]
    body = None if padded_quotes else _parse(pa.py_buffer(data)[start:], separator, width)
    if body is None or body.num_rows != lines:
        regular = _regularise(source, data[start:], separator, len(names), width, first_row)
        body = _parse(pa.py_buffer(regular), separator, width)
    if body is None:
        raise InputError(f"{source}: a row is longer than {_BLOCK_BYTES // 10**6} MB.")

    table = Table(
        source,
        names=names + [""] * (width - len(names)),
        columns=body.columns,
        rows=np.arange(body.num_rows) + first_row,
        positions=list(range(1, width + 1)),
    )
    if any(map(extent, records[:header])):
        table.note(f"row {header + 1} was taken as the header, and the text above it skipped.")
    return table


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _sample(source: str, data: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the byte at which each ends."""
    position = 0

    def counted_lines() -> Iterator[str]:
        nonlocal position
        for line in _lines(data[:_BLOCK_BYTES].decode(errors="ignore").encode()):
            position += len(line.encode())
            limits.check_shape(source, 1, line.count(separator) // 2)
            yield line

    records: list[list[str]] = []
    ends: list[int] = []
    try:
        for record in csv.reader(counted_lines(), delimiter=separator, skipinitialspace=True):
            records.append(record)
            ends.append(position)
            if len(records) >= _SAMPLE_ROWS or (position > _SAMPLE_BYTES and len(records) > 20):
                break
    except csv.Error as error:
        raise _quote_error(source, len(records) + 1, error) from error
    return records, ends


def _usual_width(records: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, if above 1, and how many records have it."""
    counts = Counter(len(record) for record in records if len(record) > 1)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _find_separator(source: str, data: bytes) -> str:
    if declared := re.match(rb'"?sep=([ -~\t])"?[\r\n]', data, re.IGNORECASE):
        return declared[1].decode()

    def fit(separator: str) -> tuple[int, float]:
        """The rows that it splits alike, then the share of numbers among the last one's cells."""
        try:
            records = _sample(source, data, separator)[0]
        except InputError:
            return -1, 0
        if len(records) > 3 and not records[1]:
            del records[0]  # a title, whose punctuation must not vote
        width, rows = _usual_width(records)
        cells = next((row for row in records[::-1] if len(row) == width and extent(row)), [""])
        return rows, sum(map(looks_numeric, cells)) / len(cells)

    present = [separator for separator in _SEPARATORS if separator.encode() in data[:_SAMPLE_BYTES]]
    return max(present, key=fit, default=",")


def _column_names(header: list[str], below: list[list[str]]) -> list[str]:
    names = [cell.strip(PADDING) for cell in header[: extent(header)]]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    # R's write.table gives the column of row names no cell in the header.
    first = [record[0] for record in below]
    is_short = bool(below) and all(extent(record) == len(header) + 1 for record in below)
    are_names = all(cell.isdigit() or not looks_numeric(cell) for cell in first)
    if is_short and are_names and len(set(first)) == len(first) and names[0]:
        return ["", *names]
    return names


def _parse(data: pa.Buffer, separator: str, width: int) -> pa.Table | None:
    """All rows, blank ones included, or None if some row has another number of cells."""
    schema = pa.schema([(str(column), pa.string()) for column in range(width)])
    if data.size == 0:
        return schema.empty_table()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=schema.names, use_threads=False, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _count_lines(data: bytes, start: int) -> int:
    ends = data.count(b"\n", start)
    if b"\r" in data:
        ends += data.count(b"\r", start) - data.count(b"\r\n", start)
    return ends + (start < len(data) and not data.endswith((b"\n", b"\r")))


def _regularise(
    source: str, data: bytes, separator: str, named: int, width: int, first_row: int
) -> bytes:
    """Write each record again with `width` cells, or name the one that cannot be."""
    output = io.BytesIO()
    text = io.TextIOWrapper(output, encoding="utf-8", newline="")
    writer = csv.writer(text, delimiter=separator)
    mark = re.escape(separator)
    cell = rf'(?:"[^"]*+"|[^"{mark}\r\n]*+)'
    regular = re.compile(rf"{cell}(?:{mark}{cell}){{{width - 1}}}[\r\n]*")
    lines = _lines(data)
    for row, line in enumerate(lines, first_row):
        if regular.fullmatch(line):
            text.write(line)  # most lines are regular, and parsing them is the slow part
            continue
        rest = chain([line], lines)  # a quoted cell may take further lines
        try:
            record = next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise _quote_error(source, row, error) from error
        if len(record) != width:
            if not extent(record) or (len(record) == 1 and record[0].startswith(("# ", "```"))):
                record = []
            elif len(record) < named or extent(record) > width:
                raise _width_error(source, row, record, named, separator)
            record = (record + [""] * width)[:width]
        writer.writerow(record)
    text.flush()
    return output.getvalue()


def _width_error(
    source: str, row: int, record: list[str], named: int, separator: str
) -> InputError:
    if len(record) < named:
        cause = "Is the row cut short, or a remark that is no part of the table?"
    else:
        cause = f"A value that holds {separator!r} must be in double quotes."
    return InputError(
        f"{source}, row {row}: the header has {named} columns and this row has {len(record)}: "
        f"{quoted(separator.join(record))}. {cause}"
    )


def _quote_error(source: str, row: int, error: csv.Error) -> InputError:
    cause = "a double quote opens a cell and does not close it"
    if "limit" in str(error):
        cause = f"a cell is longer than {csv.field_size_limit():,} characters, or {cause}"
    return InputError(f"{source}, row {row}: {cause}.")
