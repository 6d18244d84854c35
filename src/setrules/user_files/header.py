"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from statistics import median_high

import numpy as np

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.table import MISSING, PADDING, Table, looks_numeric

Record = list[str]

SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1 << 15
_WHOLE = re.compile(r"-?[0-9]{1,18}(\.0)?")


def find_header(source: str, records: Iterable[Record], rows: int) -> tuple[Table, int]:
    """The table in a file of `rows` records, still without its cells, and how many records
    stand above its first row. Numbers with no header are an array.
    """
    sample = []
    cells = 0
    for record in islice(records, SAMPLE_ROWS):
        sizes.check_shape(source, 1, len(record))
        sample.append(record)
        cells += len(record)
        if cells > _SAMPLE_CELLS and len(sample) > 20:
            break
    if not any(map(extent, sample)):
        raise InputError(f"{source}: the file is empty, or its first rows are.")
    position = _header_position(sample)
    start = _start_of_array(source, sample, position)
    if start is not None:
        width = extent(sample[start])
        sizes.check_shape(source, rows - start, width)
        names = [str(column) for column in range(width)]
        table = Table(source, names, [], np.arange(start, rows) + 1, matrix_width=width)
        if any(map(extent, sample[:start])):
            table.note(f"the numbers start in row {start + 1}, and the rows above were skipped.")
        return table, start

    below = [record for record in sample[position + 1 :] if extent(record)]
    names = _column_names(sample[position], below)
    width = max(len(names), usual_width(below)[0])
    names += [""] * (width - len(names))
    above = position + 1
    sizes.check_shape(source, rows - above, width)
    table = Table(source, names, [], np.arange(above, rows) + 1, may_lack_header=True)
    if any(map(extent, sample[:position])):
        table.note(f"row {above} was taken as the header, and those above it skipped.")
    return table, above


def usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, if above 1, and how many records have it."""
    counts = Counter(len(record) for record in records if len(record) > 1)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def extent(record: Record) -> int:
    """The number of cells up to the last one that holds something."""
    return next((n for n in range(len(record), 0, -1) if record[n - 1].strip(PADDING)), 0)


def _start_of_array(source: str, records: list[Record], header: int) -> int | None:
    """The position of the first row, if the supposed header is numbers that name no classes."""
    rows = {
        position: [cell.strip(PADDING) for cell in record[: extent(record)]]
        for position, record in enumerate(records)
        if position >= header and extent(record)
    }
    if rows[header][0].startswith("# ") and len(rows) > 1:  # a remark of numpy.savetxt
        names = rows.pop(header)
        if len(names) == len(rows[min(rows)]):
            return None
    first, *others = rows.values()
    filled = list(filter(None, first))
    if not all(looks_numeric(cell) or cell.lower() in ("-inf", "nan") for cell in filled):
        return None
    if not all(map(_WHOLE.fullmatch, filled)) or len(set(filled)) < len(filled):
        return min(rows)
    if len(filled) < len(first) or _numbers_classes(source, first, others):
        return None
    return min(rows)


def _numbers_classes(source: str, first: Record, others: list[Record]) -> bool:
    """Whether a first row of distinct whole numbers is a header, as pandas' 0,1,2 is."""
    values = [int(float(cell)) for cell in first]
    if all(_WHOLE.fullmatch(cell) for row in others for cell in row):
        # Above labels, votes or one-hot rows, only a count is a header. 0,1 is a one-hot row.
        is_count = values in (list(range(len(values))), list(range(1, len(values) + 1)))
        return is_count and len(values) > 1 and values != [0, 1]
    if values == [0, 1] and (first in others or first[::-1] in others):
        raise InputError(
            f"{source}: the first row, {first[0]} and {first[1]}, may be the header or "
            "probabilities like those of other rows. Give the file a header such as p_0,p_1."
        )
    return values != [1, 0]


def _header_position(records: list[Record]) -> int:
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
        reaches_the_end = extent(records[index]) >= usual_extent
        if filled == 1:  # pandas writes a Series under a header such as `,label`
            return reaches_the_end and usual_extent == 2
        return filled > usual_cells / 2 or reaches_the_end

    wide = list(filter(is_wide, used)) or used
    full = next((index for index in wide if not is_partial(index)), wide[0])
    # Wide rows are passed over only on good evidence, lest a row of data become the header.
    set_apart = full > 0 and not cells[full - 1] and not all(map(looks_numeric, cells[full][1:]))
    return full if (has_numbers and is_words(full)) or set_apart else wide[0]


def _column_names(header: Record, below: list[Record]) -> list[str]:
    names = [cell.strip(PADDING) for cell in header[: extent(header)]]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    # R's write.table gives the column of row names no cell in the header.
    first = [record[0] for record in below]
    is_short = bool(below) and all(extent(record) == len(header) + 1 for record in below)
    are_names = all(cell.isdigit() or not looks_numeric(cell) for cell in first)
    if is_short and are_names and len(set(first)) == len(first) and names[0]:
        return ["", *names]
    return names
