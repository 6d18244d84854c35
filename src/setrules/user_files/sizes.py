"""How large a user's file may be."""

from setrules.base.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 20_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_WORKBOOK_BYTES = 200_000_000
MAX_JSON_BYTES = 200_000_000
MAX_NESTING = 20
MAX_PRINTED_RECORD = 1_000_000  # characters in a cell that holds a dict as Python prints it

# A gzipped file may always unpack to this size, and beyond it to MAX_RATIO times its own.
FREE_UNPACKED_BYTES = 100_000_000
MAX_RATIO = 100


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{source}: the data exceed the limit of {MAX_BYTES / 1e6:,.0f} MB. "
            "Split the file, or keep fewer rows or columns."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source}: {columns:,} columns exceed the limit of {MAX_COLUMNS:,}.")
    check_cells(source, rows * columns)


def check_cells(source: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{source}: the data exceed the limit of {MAX_CELLS:,} cells. "
            "Split the file, or keep fewer rows or columns."
        )
