"""From the rows of a text file or a sheet to a table: the header, and columns of equal length."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import numpy as np
import pyarrow as pa

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.table import MISSING, PADDING, Table, looks_numeric, quoted

Record = list[str]

SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1 << 15
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Layout:
    """Where a table stands in a file's records. `head` is the header and all above it."""

    source: str
    head: list[Record]
    names: list[str]
    width: int

    def table(self, columns: list[pa.ChunkedArray]) -> Table:
        names = self.names + [""] * (self.width - len(self.names))
        table = Table(self.source, names, columns, np.arange(len(columns[0])) + len(self.head) + 1)
        if any(map(extent, self.head[:-1])):
            table.note(f"row {len(self.head)} was taken as the header, and those above it skipped.")
        return table

    def columns(self, records: Iterable[Record], separator: str = ",") -> list[pa.ChunkedArray]:
        """The cells below the header. A block is converted at a time, to save memory."""
        body = islice(enumerate(records, start=1), len(self.head), None)
        cells = chain.from_iterable(self._padded(*numbered, separator) for numbered in body)
        chunks: list[list[pa.Array]] = [[] for _ in range(self.width)]
        while block := list(islice(cells, max(_BLOCK_CELLS // self.width, 100) * self.width)):
            for column, parts in enumerate(chunks):
                parts.append(pa.array(block[column :: self.width], pa.string()))
        return [pa.chunked_array(parts, pa.string()) for parts in chunks]

    def _padded(self, row: int, record: Record, separator: str) -> Record:
        if len(record) == self.width:
            return record
        if not extent(record) or (len(record) == 1 and record[0].startswith(("# ", "```"))):
            return [""] * self.width
        if len(record) < len(self.names):
            cause = "Is the row cut short, or a remark that is no part of the table?"
        elif extent(record) > self.width:
            cause = f"A value that holds {separator!r} must be in double quotes."
        else:
            return (record + [""] * self.width)[: self.width]
        raise InputError(
            f"{self.source}, row {row}: the header has {len(self.names)} columns and this row has "
            f"{len(record)}: {quoted(separator.join(record))}. {cause}"
        )


def find_layout(source: str, records: Iterable[Record], rows: int) -> Layout:
    """Read as many of a file's `rows` records as it takes to find its header and width."""
    sample, cells = [], 0
    for record in islice(records, SAMPLE_ROWS):
        sizes.check_shape(source, 1, len(record))
        sample.append(record)
        if (cells := cells + len(record)) > _SAMPLE_CELLS and len(sample) > 20:
            break
    if not any(map(extent, sample)):
        raise InputError(f"{source}: the file is empty, or its first rows are.")
    head = sample[: _find_header(sample) + 1]
    below = [record for record in sample[len(head) :] if extent(record)]
    names = _column_names(head[-1], below)
    width = max(len(names), usual_width(below)[0])
    sizes.check_shape(source, rows - len(head), width)
    return Layout(source, head, names, width)


def usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, if above 1, and how many records have it."""
    counts = Counter(len(record) for record in records if len(record) > 1)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def extent(record: Record) -> int:
    """The number of cells up to the last one that holds something."""
    return next((n for n in range(len(record), 0, -1) if record[n - 1].strip(PADDING)), 0)


def _find_header(records: list[Record]) -> int:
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
