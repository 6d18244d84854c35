"""Excel workbooks. A sheet's cells become text, and are then treated as a CSV file's are."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import openpyxl
import pyarrow as pa

from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.user_files import sizes
from setrules.user_files.header import Record, extent, find_header
from setrules.user_files.table import Table, quoted

_STRICT_NAMESPACE = b"purl.oclc.org/ooxml/spreadsheetml"


def read_workbook(source: str, data: bytes) -> Table:
    """Read the first visible sheet that holds a table."""
    has_formulas = _inspect(source, data)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True) if has_formulas else None
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        place = source if len(sheets) == 1 else f"{source}, sheet {quoted(sheet.title)}"
        records = list(_records(place, sheet, formulas[sheet.title] if formulas else None))
        if sum(len(record) > 1 for record in records) > 1:
            table = _table(place, records)
            others = [quoted(other.title) for other in sheets if other is not sheet]
            if others:
                table.note(f"only this sheet was read, not {some_of(others)}.")
            return table
    raise InputError(f"{source}: no visible sheet has a header and rows below it.")


def _table(source: str, records: list[Record]) -> Table:
    # Cells can share one long text, so the size of the workbook does not bound theirs.
    sizes.check_bytes(source, sum(len(cell) for record in records for cell in record))
    width = max(map(len, records))
    sizes.check_shape(source, len(records), width)
    records = [record + [""] * (width - len(record)) for record in records]
    table, above = find_header(source, records, len(records))
    columns = list(zip(*records, strict=True))[: len(table.names)]
    table.columns = [pa.chunked_array([cells[above:]], pa.string()) for cells in columns]
    return table


def _inspect(source: str, data: bytes) -> bool:
    """Refuse what is no workbook or too large, and tell whether any cell holds a formula."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise InputError(
                f"{source}: this zip archive is not an xlsx workbook. "
                "Unpack it, or save the table as xlsx or CSV."
            )
        # zipfile never unpacks more than the size that a member declares.
        size = sum(part.file_size for part in archive.infolist())
        if size > sizes.MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{source}: the workbook unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{sizes.MAX_WORKBOOK_BYTES / 1e6:,.0f} MB. Save the table as CSV or Parquet."
            )
        books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
        if any(_STRICT_NAMESPACE in archive.read(name) for name in books):
            raise InputError(
                f"{source}: this workbook is Strict Open XML, which is not read. Save it as an "
                "ordinary Excel Workbook (.xlsx), or as CSV."
            )
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        return any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in sheets)


def _records(source: str, sheet: Any, formulas: Any) -> Iterator[Record]:
    """The rows of a sheet, from its first, without their empty ends."""
    for part in filter(None, (sheet, formulas)):
        part.reset_dimensions()  # some programs declare a smaller range than they fill
    written = formulas.iter_rows() if formulas else repeat(())
    for row, (cells, twins) in enumerate(zip(sheet.iter_rows(), written, strict=False), start=1):
        for cell, twin in zip(cells, twins, strict=False):
            if twin.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise InputError(
                    f"{source}, row {row}, column {twin.column_letter}: the formula has no saved "
                    "result. Open the workbook in a spreadsheet and save it."
                )
        if row > sizes.MAX_SHEET_ROWS:
            raise InputError(f"{source}: a sheet may have {sizes.MAX_SHEET_ROWS:,} rows at most.")
        sizes.check_shape(source, row, len(cells))
        record = [_cell_text(cell) for cell in cells]
        yield record[: extent(record)]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # an id shown with leading zeros
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)
