"""Two classes with one column of probabilities, as `predict_proba(X)[:, 1]` gives."""

import re
from collections.abc import Sequence

import numpy as np

from setrules.user_files.class_columns import CLASSES_OPTION, ClassColumns, column_families
from setrules.user_files.naming import NameIndex, is_id_name
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.probabilities import Scale
from setrules.user_files.table import Table, looks_numeric, quoted

_CONFIDENCE = re.compile(r"(^|[\W_])(conf|max|top|(un)?certain|entropy|margin|loss)", re.I)


def one_column(
    numbers: NumberColumns, free: Sequence[int], pair: Sequence[str], scale: Scale
) -> ClassColumns | None:
    """If only one column can hold a probability: it is the class that it names, else the second."""
    table = numbers.table
    if len(pair) != 2 or table.matrix_width > 1 or scale is Scale.COUNTS:
        return None
    named = {} if table.matrix_width else named_class(table, free, pair)

    def is_candidate(column: int) -> bool:
        name, parsed = table.names[column], numbers[column]
        is_flag = parsed.is_whole and not re.search("prob|score", name, re.I)
        if is_flag or is_id_name(name):
            return False
        if scale is Scale.LOGITS:
            return True
        return bool(np.mean((parsed.values < 0) | (parsed.values > 1)) < 0.5)

    found = [0] if table.matrix_width else [c for c in free if c in named or is_candidate(c)]
    # A number in the header is pandas' name for any column, or a list's first value.
    if len(found) != 1 or (not table.matrix_width and looks_numeric(table.names[found[0]])):
        return None
    own = pair[named.get(found[0], 1)]
    table.note(
        f"column {table.title(found[0])} was read as the probability of {quoted(own)}, and the "
        "other class has the rest."
    )
    return {name: found[0] if name == own else None for name in pair}


def named_class(table: Table, columns: Sequence[int], pair: Sequence[str]) -> dict[int, int]:
    """For each column that is named after one of the two classes, which of them."""
    names = NameIndex(pair)
    family = column_families(table, columns, pair)[0]
    return {column: names.find(name)[0] for column, name in family.items() if names.find(name)}


def check_is_probability(numbers: NumberColumns, column: int, by_values: bool) -> None:
    """Refuse a column that may describe the predicted class. A few new rows give no evidence."""
    table, parsed = numbers.table, numbers[column]
    is_high = not (parsed.values < 0.5).any()
    if _CONFIDENCE.search(table.names[column]) or (by_values and (parsed.is_whole or is_high)):
        raise table.error(
            "this may be the predicted class or its confidence. If it is one class's probability, "
            f"list both classes with {CLASSES_OPTION}, that one last.",
            column=column,
        )
