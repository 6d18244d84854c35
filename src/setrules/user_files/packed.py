"""Cells that hold a whole row's probabilities: a list of numbers, or a record by class name."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.records import (
    Scores,
    classes_in,
    one_hot_columns,
    scores_by_class,
    table_of_scores,
)
from setrules.user_files import sizes
from setrules.user_files.class_columns import column_families
from setrules.user_files.naming import NameIndex
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.probabilities import Scale
from setrules.user_files.table import Column, Table, looks_numeric, mask, quoted

_LOGITS = re.compile(r"logit|log_?prob|raw", re.IGNORECASE)
_PROBABILITIES = re.compile(r"prob|softmax|posterior|score|votes", re.IGNORECASE)
# NumPy 2 prints a list of its own numbers as [np.float32(0.25), ...].
_NUMPY_TYPE = r"np\.\w+\(|\)"
_BETWEEN_VALUES = r"\s*,\s*|\s+"


@dataclass(frozen=True)
class Block:
    """Columns that are known to be the classes. Unless `is_named`, they have only an order.

    `source` is the column whose cells they were unpacked from.
    """

    columns: list[int]
    is_named: bool = False
    source: int | None = None


def join_labels_and_scores(table: Table) -> None:
    """A zero-shot pipeline's lists `labels` and `scores` become one column of records."""
    if "labels" not in table.names or "scores" not in table.names:
        return
    labels = table.names.index("labels")
    scores = table.names.index("scores")
    if table.cell(0, labels).startswith("[") and table.cell(0, scores).startswith("["):
        parts = ('{"labels": ', table.raw_text(labels), ', "scores": ', table.raw_text(scores), "}")
        table.columns[scores] = pc.binary_join_element_wise(*parts, "")
        table.keep_columns([column for column in range(len(table.names)) if column != labels])


def decode_one_hot(truth: Column) -> None:
    """Labels such as `[0, 1, 0]` become the positions of their 1s."""
    table = truth.table
    if not _is_list(table.cell(0, truth.index)):
        return
    copy = table.copy()
    columns = _unpack_lists(Column(copy, truth.index))
    positions = one_hot_columns(NumberColumns(copy).matrix(columns))
    if positions is None:
        raise truth.error("each row needs one label, or a list with a single 1 among zeros.")
    table.columns[truth.index] = pa.chunked_array([positions])


def find_block(
    numbers: NumberColumns, free: Sequence[int], classes: Sequence[str], scale: Scale
) -> Block | None:
    """An array's columns, or those of a packed column, which are then added to the table."""
    table = numbers.table
    if table.matrix_width:
        return Block([column for column in free if column < table.matrix_width])
    column = _packed_column(numbers, free, classes, scale)
    if column is None:
        return None
    if _is_list(table.cell(0, column.index)):
        return Block(_unpack_lists(column), source=column.index)
    return Block(_unpack_records(column), is_named=True, source=column.index)


def _packed_column(
    numbers: NumberColumns, free: Sequence[int], classes: Sequence[str], scale: Scale
) -> Column | None:
    """The packed column of the classes. Beside ordinary ones, it is an embedding or the like."""
    table = numbers.table
    packed = [column for column in free if is_packed(table.cell(0, column))]
    if not packed:
        return None
    plain = [column for column in free if column not in packed]
    family = column_families(table, plain, classes)[0]
    if sum(bool(found) for found in map(NameIndex(classes).find, family.values())) > 1:
        return None

    usual = [column for column in packed if _is_named_for(table.names[column], scale)]
    has_fractions = any(numbers[c].is_numeric and not numbers[c].is_whole for c in plain)
    if not usual and has_fractions and len(classes) == 2:
        return None  # two classes may have one ordinary column
    candidates = usual or packed
    if len(candidates) > 1:
        raise table.error(
            f"each of the columns {table.titles(candidates)} could hold the classes' values. Keep "
            "one, or name only one of them 'probabilities' or, for --softmax, 'logits'."
        )
    return Column(table, candidates[0])


def _is_named_for(name: str, scale: Scale) -> bool:
    if _LOGITS.search(name):
        return scale is Scale.LOGITS
    return bool(_PROBABILITIES.search(name)) and scale is not Scale.LOGITS


def is_packed(cell: str) -> bool:
    return _is_list(cell) or _scores(cell) is not None


def _is_list(cell: str) -> bool:
    if not (cell.startswith("[") and cell.endswith("]")):
        return False
    values = re.split(_BETWEEN_VALUES, re.sub(_NUMPY_TYPE, "", cell[1:-1]).strip(), maxsplit=100)
    return len(values) > 1 and any(map(looks_numeric, values)) and not re.search("[{'\"]", cell)


def _unpack_lists(column: Column) -> list[int]:
    table = column.table
    cells = pc.utf8_trim(column.text(), "[] \n")
    if "np." in table.cell(0, column.index):
        cells = pc.replace_substring_regex(cells, _NUMPY_TYPE, "")
    lists = pc.split_pattern_regex(cells, _BETWEEN_VALUES)
    lengths = pc.list_value_length(lists).to_numpy()
    width = int(lengths[0])
    sizes.check_shape(table.source, len(lengths), width)
    is_shortened = mask(pc.match_substring(cells, "..."))
    if is_shortened.any():
        cause = "the list is shortened by '...'. Save each array after .tolist()."
        raise column.error(cause, int(is_shortened.argmax()))
    if (lengths != width).any():
        row = int(np.argmax(lengths != width))
        cell = quoted(table.cell(row, column.index))
        raise column.error(f"{cell} is no list of {width} numbers, as the first row's is.", row)
    return [
        table.add_column(f"{column.name}[{position}]", pc.list_element(lists, position))
        for position in range(width)
    ]


def _unpack_records(column: Column) -> list[int]:
    rows = []
    for row, cell in enumerate(column.text().to_pylist()):
        scores = _scores(cell)
        if scores is None:
            raise column.error(f"{quoted(cell)} does not give each class one number.", row)
        rows.append(scores)
    classes = [str(name) for name in classes_in(rows)]
    sizes.check_shape(column.table.source, len(rows), len(classes))
    values = table_of_scores(rows, classes)
    return [
        column.table.add_column(name, pa.array(values[:, position], from_pandas=True))
        for position, name in enumerate(classes)
    ]


def _scores(cell: str) -> Scores | None:
    if not cell.startswith(("{", "[")):
        return None
    record = _parsed(cell)
    is_map = isinstance(record, list) and all(isinstance(pair, tuple) for pair in record)
    try:
        return scores_by_class(dict(record) if is_map else record)  # Parquet's maps are pairs
    except (TypeError, ValueError):
        return None


def _parsed(cell: str) -> Any:
    """The value of JSON, or of the text that Python prints and pandas saves. Nothing is run."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    if len(cell) > sizes.MAX_PRINTED_RECORD:
        return None
    try:
        return ast.literal_eval(re.sub(r"np\.\w+\(", "(", cell))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
