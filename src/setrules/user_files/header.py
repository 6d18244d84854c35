"""Finding the row of column names below titles and export details."""

import re
from statistics import median_high

from setrules.user_files.table import MISSING, PADDING

_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)? ?%?")


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip(PADDING)) is not None


def extent(record: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((n for n in range(len(record), 0, -1) if record[n - 1].strip(PADDING)), 0)


def find_header(records: list[list[str]]) -> int:
    """The position of the header among a file's first records, some of which hold something."""
    cells = [[text for cell in record if (text := cell.strip(PADDING))] for record in records]
    used = [index for index, filled in enumerate(cells) if filled]
    body = [index for index in used if len(cells[index]) > 1] or used
    body = body[len(body) // 2 :]
    usual_cells = median_high(len(cells[index]) for index in body)
    usual_extent = median_high(extent(records[index]) for index in body)
    has_numbers = any(looks_numeric(cell) for index in body for cell in cells[index])

    def is_partial(index: int) -> bool:
        """Too short, or with gaps or repeats as a row of group names has."""
        names = [cell.strip(PADDING) for cell in records[index][1:usual_extent]]
        return len(set(names) - {""}) < usual_extent - 1

    def is_words(index: int) -> bool:
        return not any(looks_numeric(cell) or cell.lower() in MISSING for cell in cells[index])

    def is_wide(index: int) -> bool:
        filled = len(cells[index])
        return filled > 1 and (filled > usual_cells / 2 or extent(records[index]) >= usual_extent)

    wide = list(filter(is_wide, used)) or used
    full = next((index for index in wide if not is_partial(index)), wide[0])
    # Wide rows are passed over only on good evidence, lest a row of data become the header.
    set_apart = full > 0 and not cells[full - 1] and not all(map(looks_numeric, cells[full][1:]))
    return full if (has_numbers and is_words(full)) or set_apart else wide[0]
