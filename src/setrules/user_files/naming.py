"""Matching names and labels as people mean them, and the names that give a column its role."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from setrules.base.arrays import Ints
from setrules.base.errors import InputError
from setrules.base.names import loosely, some_of
from setrules.base.records import natural_order
from setrules.inputs.keys import ROW_ID
from setrules.user_files.table import PADDING, Table, looks_numeric, quoted

LABEL_NAMES = ("label", "y_true", "target", "class", "y")
_USUAL_LABEL_NAMES = (
    *LABEL_NAMES,
    *("labels", "targets", "y true", "ground_truth", "ground truth", "gt", "truth", "actual"),
    *("gold", "gold_label", "true_label", "true_labels", "true label", "true_class", "y_test"),
)
TRUTH = re.compile(
    r"(y[ _]?)?(true|truth|actual|gold|obs|observed|expected|reference|ground[ _]?truth|gt|test)"
    r"([ _.]?(class|label|y))?",
    re.IGNORECASE,
)

# What pandas and R call the column of row numbers that they add.
INDEX = re.compile(r"|unnamed: ?\d+(\.\d+)?|_*index(_level_\d+)?_*|idx|level_\d+|\.\.\.1|#", re.I)
_ANY_ID = re.compile(r"(?i:(.*[ _.-])?(id|uuid|key|no|nr)\.?|id[ _.-].*|row)|.*[a-z](Id|ID)")
_WHOLE = re.compile(r"([+-]?\d+)[.,]0+|[+-]?\d(\.\d+)?[eE]\+\d\d")
# `NA` and `None` are left out: they are also a continent and a common name for a class.
_NO_VALUE = ("", "nan", "n/a", "#n/a", "<na>", "null", "?")


def is_id_name(name: str) -> bool:
    """An id of anything, such as `patient_id`, which several rows may share."""
    return bool(ROW_ID.fullmatch(name) or _ANY_ID.fullmatch(name))


def is_label_name(name: str) -> bool:
    return name.lower() in _USUAL_LABEL_NAMES


def tidy(name: str) -> str:
    """One spelling for names that look the same, and `1` for `1.0`."""
    name = unicodedata.normalize("NFC", name.strip(PADDING))
    whole = _WHOLE.fullmatch(name)
    if whole and whole[1]:
        return whole[1]
    if whole and float(name).is_integer():  # as numpy.savetxt writes 1: 1.000e+00
        return str(int(float(name)))
    return name


def loose(name: str) -> str:
    """A key that also ignores case, spaces and a final full stop."""
    return loosely(tidy(name.replace("\N{MINUS SIGN}", "-")))


def as_identifiers(names: Sequence[str]) -> dict[str, str]:
    """Names by their spellings in R (`elm..old.`) and in snake case (`elm_old`), where unique."""
    owners: dict[str, dict[str, str]] = defaultdict(dict)
    for name in map(tidy, names):
        start = "" if re.match(r"[^\W\d_]|\.\D", name) else "X"
        spellings = [start + re.sub(r"\W", ".", name)]
        words = re.findall(r"[^\W_]+", name)
        if len(words) > 1:  # else `A+` would take the column `a`
            spellings.append("_".join(words))
        for spelling in spellings:
            owners[spelling.casefold()].setdefault(loose(name), name)
    return {key: next(iter(own.values())) for key, own in owners.items() if len(own) == 1}


class NameIndex:
    """Finds a name exactly if it can, so that `a` and `A` may differ, and else loosely."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            self._exact[tidy(name)].append(position)
            self._loose[loose(name)].append(position)

    def find(self, name: str) -> list[int]:
        return self._exact.get(tidy(name)) or self._loose.get(loose(name), [])


def find_columns(table: Table, names: Sequence[str], role: str) -> list[int]:
    index = NameIndex(table.names)
    absent = [quoted(name) for name in names if not index.find(name)]
    if absent:
        raise table.error(f"there is no {role} column {some_of(absent)}. {_columns(table)}")
    for found in map(index.find, names):
        if len(found) > 1:
            raise repeated_name(table, found)
    return [index.find(name)[0] for name in names]


def find_column(table: Table, name: str, role: str) -> int:
    return find_columns(table, [name], role)[0]


def usual_label(table: Table, taken: Sequence[str] = ()) -> str | None:
    """The first usual name for labels that a column has, unless it is `taken` for another use."""
    columns = NameIndex(table.names)
    other_uses = NameIndex(taken)
    for name in _USUAL_LABEL_NAMES:
        if columns.find(name) and not other_uses.find(name):
            return name
    return None


def find_label(table: Table, name: str | None, option: str) -> int:
    """The column `name`, or else the first with a usual name for labels."""
    if name is None:
        name = usual_label(table)
    if name is None and table.matrix_width == len(table.names):
        raise table.error(
            "it has no labels. Give their file with --labels (in settings, labels) or, if they are "
            "a column, its number from 0 with --label."
        )
    if name is None:
        raise table.error(
            f"no column is named {', '.join(LABEL_NAMES[:-1])} or {LABEL_NAMES[-1]}. "
            f"Name the column of true classes with {option}. {_columns(table)}"
        )
    return find_column(table, name, "label")


def repeated_name(table: Table, columns: Sequence[int]) -> InputError:
    first, second = (table.positions[column] for column in columns[:2])
    return table.error(
        f"columns {first} and {second} are both named {table.title(columns[0])}. "
        "Rename or remove one."
    )


def distinct(cells: pa.Array) -> tuple[list[str], Ints]:
    """The distinct texts in order of first appearance, and each cell's position among them."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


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
    merged = [f"{quoted(text)} as {quoted(name)}" for text, name in pairs if text != name]
    if merged:
        table.note(f"column {table.title(column)}: read {some_of(merged, most=5)}.")
    order = sorted(name_of, key=natural_order)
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


def _columns(table: Table) -> str:
    text = f"The columns are {table.titles(range(table.matrix_width, len(table.names)))}."
    if not table.matrix_width and sum(map(looks_numeric, table.names)) >= len(table.names) / 2:
        text += " Is the header row missing?"
    return text
