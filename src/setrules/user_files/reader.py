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
from setrules.user_files.encoding import to_utf8
from setrules.user_files.json_files import is_json, read_json
from setrules.user_files.naming import distinct, tidy
from setrules.user_files.numpy_files import is_numpy, read_numpy
from setrules.user_files.table import Table, looks_numeric, mask, trimmed

Content = TypeVar("Content")

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"ARROW1": "a Feather file",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d": "a MATLAB file",
    rb"%PDF-": "a PDF document",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "a packed file",
    rb"(?s).{257}ustar(\x00|  )": "a tar archive",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "an HTML or XML page",
    rb"(?i)(\s|%.*+)*+@relation\s": "an ARFF file",
    rb"(?ms).*^ {0,9}(=== (Run info|Predictions|Classifier)|inst#[ ,]+actual)": "Weka's output",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
    rb"(?s).{0,512}[\x01-\x08]{4}|\x89PNG|\xff\xd8\xff": "a binary file",
}


def read_user_table(
    path: str | os.PathLike[str], encoding: str | None = None, *, may_be_list: bool = False
) -> Table:
    """Read CSV, JSON, xlsx, Parquet, .npy or .npz, gzipped or not, without empty rows and columns.

    One column of words is taken for a wrong separator, unless the file `may_be_list`.
    """
    source = os.fspath(path)
    table = _parse(source, _read_bytes(source), encoding)
    _drop_empty_columns(table)
    _drop_rows_without_data(table)
    _drop_type_rows(table)
    if len(table.names) == 1 and table.may_lack_header and not (may_be_list or _has_values(table)):
        raise table.error(
            "only one column was found. Separate the columns by commas, semicolons or tabs."
        )
    if not len(table.rows):
        raise table.error("there are no rows below the header.")
    return table


def _parse(source: str, data: bytes, encoding: str | None) -> Table:
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(_gunzip, "gzip file", source, data)
    if is_numpy(data):
        return _unpacked(read_numpy, "NumPy file", source, data)
    # The readers of workbooks and Parquet are slow to import.
    if data.startswith(b"PK\x03\x04"):
        from setrules.user_files.workbook import read_workbook

        return _unpacked(read_workbook, "workbook", source, data)
    if data.startswith(b"PAR1\x15"):
        from setrules.user_files.parquet import read_parquet

        return _unpacked(read_parquet, "Parquet file", source, data)
    head = data[:65536]
    as_ascii = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")  # UTF-16, or with a mark
    for start, kind in _OTHER_FORMATS.items():
        if re.match(start, head) or re.match(start, as_ascii):
            raise InputError(f"{source}: this is {kind}. Give the table as CSV, xlsx or Parquet.")
    return _read_text(source, data, encoding)


def _read_text(source: str, data: bytes, encoding: str | None) -> Table:
    text, doubt = to_utf8(source, data.removesuffix(b"\x1a"), encoding)  # DOS's end of file
    if is_json(text):
        table = _unpacked(read_json, "JSON file", source, text)
    else:
        table = read_delimited(source, text)
    if doubt:
        table.doubt = doubt
        table.notes.insert(0, f"{source}: {doubt[0].lower()}{doubt[1:]}")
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
    table.keep_columns(kept)


def _drop_type_rows(table: Table) -> None:
    """Orange writes each column's type below the header, and then its role."""
    if len(table.rows) < 2:
        return
    types = [table.cell(0, column) for column in range(len(table.names))]
    if "continuous" not in types or any(map(looks_numeric, types)):
        return
    if not looks_numeric(table.cell(-1, types.index("continuous"))):
        return
    roles = [table.cell(1, column) for column in range(len(table.names))]
    count = 1 if any(map(looks_numeric, roles)) else 2
    table.note("the rows of types and roles below the header were skipped.")
    table.take_rows(np.arange(count, len(table.rows)))


def _has_values(table: Table) -> bool:
    """Whether the only column holds numbers, lists or records."""
    if not len(table.rows):
        return False
    return looks_numeric(table.cell(0, 0)) or table.cell(0, 0).startswith(("[", "{"))


def _drop_rows_without_data(table: Table) -> None:
    kept = np.ones(len(table.rows), dtype=bool)
    kept[_rows_equal_to(table, [""] * len(table.names))] = False
    if len(table.names) < 2:
        # In a list a gap is a missing value, and dropping it would shift all later rows.
        kept[: np.flatnonzero(kept).max(initial=0)] = True
    elif table.may_lack_header:
        repeats = _rows_equal_to(table, table.names)
        if len(repeats) and list(map(tidy, table.names)) != ["0", "1"]:  # also probabilities
            kept[repeats] = False
            row = table.rows[repeats[0]]
            table.note(f"the header comes again in row {row}; repeats were skipped.")
    table.keep_rows(kept)


def _rows_equal_to(table: Table, texts: list[str]) -> Ints:
    """Each column narrows the search, so that most are never looked at."""
    rows = np.arange(len(table.rows))
    for cells, text in zip(table.columns, texts, strict=True):
        if not len(rows) or not pa.types.is_string(cells.type):
            return rows[:0]  # Parquet has neither spacer rows nor repeated headers
        rows = rows[mask(pc.equal(trimmed(cells.take(rows)), text))]
    return rows
