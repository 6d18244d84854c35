"""Columns of text values, such as labels, groups and categorical features, as codes."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from setrules.base.arrays import Ints
from setrules.base.names import some_of
from setrules.user_files.naming import distinct, loose, tidy
from setrules.user_files.table import Table, quoted

# `NA` and `None` are left out: they are also a continent and a common name for a class.
_NO_VALUE = ("", "nan", "n/a", "#n/a", "<na>", "null", "?")


def encode(columns: Sequence[tuple[Table, int]]) -> tuple[list[str], Ints]:
    """The sorted values of the columns, one below the other, and each cell's position among them.

    Spellings that differ only in case or spaces are one value, under the commonest spelling in
    the first column. Single letters keep their case: `a` and `A` are two handwritten characters.
    """
    table, column = columns[0]
    texts, codes = distinct(pa.concat_arrays([part.text(index) for part, index in columns]))
    counts = np.bincount(codes[: len(table.rows)], minlength=len(texts))
    spellings = list(map(tidy, texts))
    keys = [text if len(text) == 1 else loose(text) for text in spellings]
    name_of: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable"):
        name_of.setdefault(keys[code], spellings[code])
    pairs = zip(spellings, (name_of[key] for key in keys), strict=True)
    if merged := [f"{quoted(text)} as {quoted(name)}" for text, name in pairs if text != name]:
        table.note(f"column {table.title(column)}: read {some_of(merged, most=5)}.")
    order = sorted(name_of, key=_natural_order)
    position = {key: index for index, key in enumerate(order)}
    recoded = np.array([position[key] for key in keys], dtype=np.int64)
    return [name_of[key] for key in order], recoded[codes]


def require_values(table: Table, column: int, role: str) -> None:
    texts, codes = distinct(table.text(column))
    for code, text in enumerate(texts):
        if text.lower() in _NO_VALUE:
            found = f"missing ({quoted(text)})" if text else "empty"
            cause = f"the {role} is {found}. Fill it in or remove the row."
            raise table.error(cause, int(np.argmax(codes == code)), column)


def _natural_order(text: str) -> tuple[bool, float, str]:
    is_number = re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", text) is not None
    return not is_number, float(text) if is_number else 0.0, text
