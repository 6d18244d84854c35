"""The one reader of users' tables. A file's content decides its format, not its name."""

import gzip
import io
import os
import re
import warnings
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Ints
from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.delimited import read_delimited
from setrules.user_files.naming import distinct
from setrules.user_files.table import Table, mask, trimmed

Content = TypeVar("Content")

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    rb"\x93NUMPY": "a NumPy array, which has no column names",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"ARROW1": "a Feather file",
    rb"%PDF-": "a PDF document",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "a packed file",
    rb"(?s).{257}ustar": "a tar archive",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "an HTML or XML page",
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
    rb"(?s).*[\x01-\x08]{4}|\x89PNG|\xff\xd8\xff": "a binary file",
}


def read_user_table(path: str | os.PathLike[str], encoding: str | None = None) -> Table:
    """Read CSV, TSV, xlsx or Parquet, gzipped or not, without its empty rows and columns."""
    source = os.fspath(path)
    data = _read_bytes(source)
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(_gunzip, "gzip file", source, data)
    # The readers of the two binary formats are slow to import.
    if data.startswith(b"PK\x03\x04"):
        from setrules.user_files.workbook import read_workbook

        table = _unpacked(read_workbook, "workbook", source, data)
    elif data.startswith(b"PAR1\x15"):
        from setrules.user_files.parquet import read_parquet

        table = _unpacked(read_parquet, "Parquet file", source, data)
    else:
        for start, kind in _OTHER_FORMATS.items():
            if re.match(start, data[:512]):
                raise InputError(
                    f"{source}: this is {kind}. Give the table as CSV, TSV, xlsx or Parquet."
                )
        table = read_delimited(source, data, encoding)
    _drop_empty_columns(table)
    if len(table.names) < 2:
        raise table.error(
            "only one column was found. Separate the columns by commas, semicolons or tabs."
        )
    _drop_rows_without_data(table)
    if not len(table.rows):
        raise table.error("there are no rows below the header.")
    return table


def _read_bytes(source: str) -> bytes:
    try:
        with open(source, "rb") as file:  # noqa: PTH123 (Path("") would be the current folder)
            size = os.fstat(file.fileno()).st_size
            sizes.check_bytes(source, size)
            data = file.read() if size else file.read(sizes.MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{source}: cannot read the file: {error.strerror}.") from error
    sizes.check_bytes(source, len(data))
    return data


def _unpacked(
    read: Callable[[str, bytes], Content], kind: str, source: str, data: bytes
) -> Content:
    try:
        # openpyxl warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return read(source, data)
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever a broken part makes them raise
        cause = f"the {kind} is damaged or cut short ({error}). Save or copy it again."
        raise InputError(f"{source}: {cause}") from error


def _gunzip(source: str, packed: bytes) -> bytes:
    limit = min(sizes.MAX_BYTES, max(sizes.FREE_UNPACKED_BYTES, sizes.MAX_RATIO * len(packed)))
    data = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(limit + 1)
    sizes.check_bytes(source, len(data))
    if len(data) > limit:
        raise InputError(
            f"{source}: the file unpacks to more than {limit / 1e6:,.0f} MB, the limit for a "
            "gzip file of its size. If that is as it should be, unpack it first."
        )
    return data


def _drop_empty_columns(table: Table) -> None:
    kept = [c for c, name in enumerate(table.names) if name or any(distinct(table.text(c))[0])]
    table.names = [table.names[column] for column in kept]
    table.columns = [table.columns[column] for column in kept]
    table.positions = [table.positions[column] for column in kept]


def _drop_rows_without_data(table: Table) -> None:
    headers = _rows_equal_to(table, table.names)
    if len(headers):
        table.note(f"the header comes again in row {table.rows[headers[0]]}; repeats were skipped.")
    dropped = np.append(headers, _rows_equal_to(table, [""] * len(table.names)))
    if len(dropped):
        kept = pa.array(np.delete(np.arange(len(table.rows)), dropped))
        table.rows, table.columns = table.rows[kept], [cells.take(kept) for cells in table.columns]


def _rows_equal_to(table: Table, texts: list[str]) -> Ints:
    """Each column narrows the search, so that most are never looked at."""
    rows = np.arange(len(table.rows))
    for cells, text in zip(table.columns, texts, strict=True):
        if not len(rows) or not pa.types.is_string(cells.type):
            return rows[:0]  # Parquet has neither spacer rows nor repeated headers
        rows = rows[mask(pc.equal(trimmed(cells.take(rows)), text))]
    return rows
