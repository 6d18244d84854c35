"""Two classes with one column of probabilities, as `predict_proba(X)[:, 1]` gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from setrules.user_files.class_columns import CLASSES_OPTION, ClassColumns, column_families
from setrules.user_files.naming import NameIndex, is_id_name
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.packed import Block
from setrules.user_files.probabilities import Scale
from setrules.user_files.table import looks_numeric, quoted

_CONFIDENCE = re.compile(r"(^|[\W_])(conf|max|top|(un)?certain|entropy|margin|loss)", re.I)


@dataclass(frozen=True)
class Pair:
    """Two classes, of which `own` has the column. With `is_named`, the column's name says so."""

    classes: Sequence[str]
    own: str
    column: int
    is_named: bool

    @property
    def columns(self) -> ClassColumns:
        return {name: self.column if name == self.own else None for name in self.classes}


def one_column(
    numbers: NumberColumns,
    free: Sequence[int],
    block: Block | None,
    classes: Sequence[str],
    scale: Scale,
) -> Pair | None:
    """If only one column can hold a probability: it is the class that it names, else the second."""
    if len(classes) != 2 or scale is Scale.COUNTS or (block is not None and block.is_named):
        return None
    table = numbers.table
    named = {}
    if block is None:
        names = NameIndex(classes)
        family = column_families(table, free, classes)[0]
        named = {column: names.find(name)[0] for column, name in family.items() if names.find(name)}
        found = [c for c in free if c in named or _may_be_score(numbers, c, scale)]
    else:
        found = block.columns
    # A number in a header is pandas' name for any column, or a list's first value.
    if len(found) != 1 or (block is None and looks_numeric(table.names[found[0]])):
        return None
    (column,) = found
    own = classes[named.get(column, 1)]
    table.note(
        f"column {table.title(column)} was read as the probability of {quoted(own)}, and the "
        "other class has the rest."
    )
    return Pair(classes, own, column, is_named=column in named)


def check_is_probability(numbers: NumberColumns, pair: Pair, *, is_new: bool) -> None:
    """Refuse a column that may describe the predicted class. A few new rows give no evidence."""
    table = numbers.table
    parsed = numbers[pair.column]
    is_high = not (parsed.values < 0.5).any()
    is_suspect = not is_new and (parsed.is_whole or is_high)
    if is_suspect or _CONFIDENCE.search(table.names[pair.column]):
        raise table.error(
            "this may be the predicted class or its confidence. If it is one class's probability, "
            f"list both classes with {CLASSES_OPTION}, that one last.",
            column=pair.column,
        )


def _may_be_score(numbers: NumberColumns, column: int, scale: Scale) -> bool:
    name = numbers.table.names[column]
    parsed = numbers[column]
    is_flag = parsed.is_whole and not re.search("prob|score", name, re.IGNORECASE)
    if is_flag or is_id_name(name):
        return False
    if scale is Scale.LOGITS:
        return True
    return bool(np.mean((parsed.values < 0) | (parsed.values > 1)) < 0.5)
