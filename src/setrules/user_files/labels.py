"""The true classes that go with a file of posteriors: where they are, and which class each is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of
from setrules.user_files.class_columns import CLASSES_OPTION
from setrules.user_files.naming import LABEL_NAMES, ROW_ID, NameIndex, distinct, find_label, tidy
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Table, mask, quoted

LABEL_OPTION = "--label (in settings, label)"

_TRUTH = re.compile(
    r"(y[ _]?)?(true|truth|actual|gold|obs|observed|expected|reference|ground[ _]?truth|gt|test)"
    r"([ _.]?(class|label|y))?",
    re.IGNORECASE,
)
_ROWS_TO_JUDGE = 20  # with fewer, a good model is often right in every row


def read_labels(
    path: str | PathLike[str], label: str | None, encoding: str | None, posteriors: Table
) -> tuple[Table, int]:
    """The table and column of labels in a file of their own: an array, a list or a table."""
    table = read_user_table(path, encoding, may_be_list=True)
    if len(table.names) == table.matrix_width > 1:
        raise table.error(
            f"the array has {table.matrix_width} columns, and one label a row is needed. "
            "Save one-hot labels after .argmax(axis=1)."
        )
    column = 0 if len(table.names) == 1 else find_label(table, label, LABEL_OPTION)
    wanted = len(posteriors.rows)
    is_filled = mask(pc.not_equal(table.text(column), ""))
    if len(table.names) == 1 and _lacks_header(table, label, wanted):
        cells = pa.chunked_array([[table.names[0]], *table.columns[0].chunks], pa.string())
        rows = np.append(table.rows[0] - 1, table.rows)
        table = replace(table, names=[""], columns=[cells], rows=rows)
        is_filled = np.append(True, is_filled)
    if is_filled.sum() == wanted:  # any gap is then an empty line, and no missing label
        table.keep_rows(is_filled)
    if len(table.rows) != wanted:
        raise table.error(
            f"there are {len(table.rows):,} labels, and {posteriors.source} has {wanted:,} rows. "
            f"The first label is {quoted(table.cell(0, column))}: if that is a title or a header, "
            "remove it."
        )
    _check_same_ids(table, posteriors)
    posteriors.notes += table.notes
    table.notes = posteriors.notes
    return table, column


def _check_same_ids(labels: Table, posteriors: Table) -> None:
    for column, name in enumerate(labels.names):
        if ROW_ID.fullmatch(name) and (twin := NameIndex(posteriors.names).find(name)):
            ids = zip(labels.text(column).tolist(), posteriors.text(twin[0]).tolist(), strict=True)
            for row, (own, other) in enumerate(ids):
                if own != other and tidy(own) != tidy(other):
                    cause = f"{quoted(own)} stands where {posteriors.source} has {quoted(other)}."
                    raise labels.error(f"{cause} Sort both files in the same way.", row, column)


def _lacks_header(table: Table, label: str | None, rows: int) -> bool:
    first = table.names[0]
    if table.matrix_width or not pa.types.is_string(table.columns[0].type):
        return False
    if NameIndex(distinct(table.text(0))[0]).find(first):
        return first != label
    return len(table.rows) != rows and not NameIndex([*LABEL_NAMES, label or ""]).find(first)


def numbered(texts: Sequence[str], classes: Sequence[str]) -> list[int] | None:
    """The texts as positions 0, 1, 2 ... among the classes, unless all are names of classes."""
    return None if all(map(NameIndex(classes).find, texts)) else _as_positions(texts, len(classes))


def _as_positions(texts: Sequence[str], count: int) -> list[int] | None:
    position = {str(number): number for number in range(count)}
    positions = [position.get(tidy(text), -1) for text in texts]
    return None if -1 in positions else positions


def of_a_class(
    texts: Sequence[str], unknown_label: str | None, classes: Sequence[str] = ()
) -> list[int]:
    """The positions of the labels other than that of rows of no class."""
    names = NameIndex([*classes, *([] if unknown_label is None else [unknown_label])])
    return [code for code, text in enumerate(texts) if names.find(text) != [len(classes)]]


def match_labels(
    table: Table, column: int, classes: Sequence[str], in_order: bool, unknown_label: str | None
) -> Ints:
    """Each label's class, or c for the unknown label.

    Labels may number the classes only if the user gave those `in_order`.
    """
    found_texts, codes = distinct(table.text(column))
    known = of_a_class(found_texts, unknown_label, classes)
    texts = [found_texts[code] for code in known]
    positions = numbered(texts, classes) if in_order else None
    if positions is not None:
        table.note(f"the labels 0, 1 ... were read as {some_of(map(quoted, classes), most=5)}.")
    else:
        names, positions = NameIndex(classes), []
        for code, text in zip(known, texts, strict=True):
            if len(found := names.find(text)) != 1:
                cause = _why_no_class(text, bool(found), in_order)
                cause += f" The classes are {some_of(map(quoted, classes))}."
                if text and not found:
                    cause += " Triage and check take rows of no class with --unknown-label."
                raise table.error(cause, int(np.argmax(codes == code)), column)
            positions.append(found[0])
        if in_order and _as_positions(texts, len(classes)) not in (None, positions):
            table.note("the classes' names are numbers, so labels were matched to them by name.")
    if unseen := [classes[index] for index in np.setdiff1d(range(len(classes)), positions)]:
        table.note(f"no row is labelled {some_of(map(quoted, unseen))}; each stays a class.")
    class_of = np.full(len(found_texts), len(classes), dtype=np.int64)
    class_of[known] = positions
    return class_of[codes]


def _why_no_class(text: str, fits_several: bool, in_order: bool) -> str:
    if not text:
        return "the label is empty. Fill it in or remove the row."
    if fits_several:
        return f"the label {quoted(text)} fits several classes."
    cause = f"the label {quoted(text)} has no column of probabilities."
    if not tidy(text).isdigit():
        return cause
    if in_order:
        return f"{cause} Labels that number the classes must all do so, counting from 0."
    return f"{cause} If the labels count from 0, list the class columns in {CLASSES_OPTION}."


def check_not_predicted(
    table: Table,
    column: int,
    others: Sequence[int],
    classes: Sequence[str],
    probabilities: Floats,
    labels: Ints,
) -> None:
    """Many tools call their prediction `label`. Taken as the truth, it would never be wrong."""
    rows, top = np.arange(len(labels)), probabilities.max(axis=1)
    if labels.max() == len(classes) or (probabilities[rows, labels] < top).any():
        return
    fact = f"column {table.title(column)} holds the likeliest class in every row"
    names = NameIndex(classes)
    for other in others:
        if table.names[other].lower() in LABEL_NAMES or _TRUTH.fullmatch(table.names[other]):
            texts, codes = distinct(table.text(other))
            rival = np.array([(names.find(text) or [-1])[0] for text in texts])[codes]
            if (rival < 0).any() or (probabilities[rows, rival] < top).any():
                raise table.error(
                    f"{fact}, so it may be the prediction, and column {table.title(other)} the "
                    f"truth. Name the column of true classes with {LABEL_OPTION}."
                )
    if len(labels) >= _ROWS_TO_JUDGE:
        table.note(f"{fact}. If it is the prediction, name the true classes with {LABEL_OPTION}.")
