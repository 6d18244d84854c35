"""The feature columns of a user's dataset, and the columns that only look like features."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from setrules.base.arrays import Bools, Floats
from setrules.base.names import some_of
from setrules.inputs.keys import ROW_ID
from setrules.user_files.naming import INDEX, encode, find_columns, is_id_name
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.table import Table, is_missing, quoted

# With fewer rows, values can be distinct or in sequence by chance.
_ROWS_TO_JUDGE = 10
_LEFT_OUT = {
    "id": "they number or name the rows",
    "free text": "nearly every row has its own text",
    "empty": "they are empty",
}


def read_features(train: Table, test: Table | None, free: Sequence[int]) -> tuple[Floats, Bools]:
    """The features of the training rows and then the test rows, and which are categorical.

    The training file alone decides what each of its columns `free` is.
    """
    parts = [NumberColumns(table) for table in (train, test) if table is not None]
    kinds = {column: _kind(parts[0], column) for column in free}
    used = [column for column in free if kinds[column] not in _LEFT_OUT]
    _explain(train, kinds, used)
    names = [train.names[column] for column in used]
    find_columns(train, list(filter(None, names)), "feature")  # refuses a repeated name
    places = [used] if test is None else [used, find_columns(test, names, "feature")]

    features = np.empty((len(used), sum(len(part.table.rows) for part in parts)))
    for values, columns in zip(features, zip(*places, strict=True), strict=True):
        sources = list(zip(parts, columns, strict=True))
        if kinds[columns[0]] == "number":
            values[:] = np.concatenate([_numbers(*source) for source in sources])
        else:
            values[:] = _codes([(part.table, column) for part, column in sources])
    gaps = [used[index] for index in np.flatnonzero(np.isnan(features).any(axis=1))]
    if gaps:
        train.note(f"values are missing in {train.titles(gaps)}.")
    categorical = np.array([kinds[column] == "category" for column in used])
    return np.ascontiguousarray(features.T), categorical


def _kind(numbers: NumberColumns, column: int) -> str:
    """`number`, `category`, or a key of `_LEFT_OUT`."""
    table = numbers.table
    parsed = numbers[column]
    name = table.names[column]
    rows = len(table.rows)
    if not parsed.is_numeric and not parsed.is_word.any():
        return "empty"
    if ROW_ID.fullmatch(name) or (INDEX.fullmatch(name) and (column == 0 or parsed.is_whole)):
        return "id"
    if parsed.is_numeric:
        if parsed.is_whole and rows >= _ROWS_TO_JUDGE:
            steps = np.diff(np.sort(parsed.values))
            counts_rows = np.all((steps if column == 0 else np.diff(parsed.values)) == 1)
            if counts_rows or (is_id_name(name) and np.all(steps > 0)):
                return "id"
        return "number"
    cells = table.text(column)
    cells = cells.filter(~is_missing(cells))
    values = pc.count_distinct(cells).as_py()
    if values == rows and is_id_name(name):
        return "id"
    return "free text" if values >= max(_ROWS_TO_JUDGE, 0.9 * len(cells)) else "category"


def _explain(table: Table, kinds: dict[int, str], used: list[int]) -> None:
    for kind, reason in _LEFT_OUT.items():
        columns = [column for column in kinds if kinds[column] == kind]
        if columns:
            table.note(f"not used as features, since {reason}: {table.titles(columns)}.")
    if not used:
        raise table.error(
            "no column is left to learn from, once labels, groups, ids, free text and empty "
            f"columns are set aside. The columns are {table.titles(range(len(table.names)))}."
        )
    categories = [column for column in used if kinds[column] == "category"]
    if categories:
        table.note(f"read as categories: {table.titles(categories)}.")


def _numbers(numbers: NumberColumns, column: int) -> Floats:
    parsed = numbers[column]
    wrong = parsed.is_word | np.isinf(parsed.values)
    if wrong.any():
        advice = (
            "The column is one of numbers: correct the cell, or empty it if the value is "
            "missing. If the values are categories, put a letter before each."
        )
        raise numbers.cell_error(int(wrong.argmax()), column, advice)
    numbers.check_percent_signs([column])
    return parsed.values


def _codes(columns: list[tuple[Table, int]]) -> Floats:
    """Only an empty cell is missing. `NA` or `None` is a category, which a model treats alike."""
    values, codes = encode(columns)
    train_rows = len(columns[0][0].rows)
    is_blank = np.array([not value for value in values])
    is_seen = np.bincount(codes[:train_rows], minlength=len(values)) > 0
    # The training rows' codes must not depend on what else the test file holds.
    order = np.lexsort((~is_seen, is_blank))
    unseen = ~is_seen & ~is_blank
    if unseen.any():
        test, column = columns[1]
        names = some_of((quoted(values[code]) for code in np.flatnonzero(unseen)), most=5)
        test.note(f"column {test.title(column)} has values that no training row has: {names}.")
    return np.where(is_blank, np.nan, np.argsort(order))[codes]
