"""CSV and TSV: from bytes to text, finding the separator, and splitting the text into cells."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.records import SAMPLE_ROWS, Record, extent, find_header, usual_width
from setrules.user_files.table import Table, looks_numeric, quoted

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ALPHABETS = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp1253")
_EAST_ASIAN = ("cp932", "gb18030", "cp949", "cp950")
_detect = partial(
    chardet.detect, include_encodings=_UNICODE + _ALPHABETS + _EAST_ASIAN, compat_names=False
)
_OPTION = "give the right one with --encoding (in settings, encoding)"
# In order of preference where two fit equally well: a comma may be a decimal mark.
_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 1 << 20
_ENDLESS_ROW = (
    "a double quote opens a cell and does not close it, or the row has more than "
    f"{sizes.MAX_ROW_CHARACTERS:,} characters."
)


def read_delimited(source: str, data: bytes, encoding: str | None) -> Table:
    data, doubt = _to_utf8(source, data.removesuffix(b"\x1a"), encoding)  # DOS's end of file
    _check_row_lengths(source, data)
    csv.field_size_limit(sizes.MAX_ROW_CHARACTERS - 1)
    separator = _find_separator(data)
    if f'{separator} "'.encode() in data[:_SAMPLE_BYTES]:  # a quote opens a cell only at its start
        data = re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % re.escape(separator).encode(), rb"\1", data)
    data += b"" if data.endswith((b"\n", b"\r")) else b"\n"
    lines = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
    table, header = find_header(source, _records(source, data, separator), lines)
    if doubt:
        table.doubt = doubt
        table.note(doubt[0].lower() + doubt[1:])
    cells, ragged = _split(source, data, separator, len(table.names))
    rows = len(cells) + len(ragged)
    if rows < lines:  # a cell of several lines may be a stray quote that has swallowed other rows
        deque(_records(source, data, separator, strict=True), maxlen=0)
    places = np.delete(np.arange(rows), list(ragged))
    cells, places = cells[np.count_nonzero(places < header) :], places[places >= header]
    if below := [row for row in ragged if row >= header]:
        mended = [_full_width(table, row + 1, ragged[row], separator) for row in below]
        cells = pa.concat_tables([cells, pa.table(list(zip(*mended, strict=True)), cells.schema)])
        cells = cells.take(np.argsort(np.append(places, below)))
    table.columns, table.rows = cells.columns, table.rows[: len(cells)]
    return table


def _to_utf8(source: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and a note if its encoding was a guess."""
    # chardet gives no encoding for a header such as `BMI,age`, which it takes for a bitmap.
    codec = encoding or _detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = data.decode(codec).removeprefix("\ufeff")
        utf8 = text.encode()
    except UnicodeDecodeError as error:
        row = error.object[: error.start].decode(codec, "replace").count("\n") + 1
        raise InputError(
            f"{source}, row {row}: the text is not valid {codec.removesuffix('-sig')}. If this is "
            f"a CSV or TSV file in another encoding, {_OPTION}."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{source}: {codec!r} is not an encoding, such as cp1252.") from error
    if encoding or utf8 == data or codec in ("utf-8-sig", "utf-16", "utf-32"):
        return utf8, ""
    word = re.search(r'[^\s,;|"]{0,20}[^\x00-\x7f][^\s,;|"]*', text)
    shown = quoted(word[0] if word else text)
    return utf8, f"The encoding was guessed as {codec}. If {shown} looks wrong, {_OPTION}."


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
    parsing.newlines_in_values, parsing.ignore_empty_lines = True, False
    as_text = pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False)
    try:
        return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text), ragged
    except pa.ArrowInvalid as error:
        raise InputError(f"{source}: {_ENDLESS_ROW}") from error


def _full_width(table: Table, row: int, text: str, separator: str) -> Record:
    record = next(csv.reader([text], delimiter=separator))
    width, named = len(table.names), extent(table.names)
    if not extent(record) or (len(record) == 1 and record[0].startswith(("# ", "```"))):
        return [""] * width
    if len(record) < named:
        cause = "Is the row cut short, or a remark that is no part of the table?"
    elif extent(record) > width:
        cause = f"A value that holds {separator!r} must be in double quotes."
    else:
        return (record + [""] * width)[:width]
    raise InputError(
        f"{table.source}, row {row}: the header has {named} columns and this row has "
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
