"""Which class each label is."""

from collections.abc import Sequence

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.names import some_of
from setrules.user_files.class_columns import CLASSES_OPTION
from setrules.user_files.naming import NameIndex, distinct, tidy
from setrules.user_files.table import Column, quoted

LABEL_OPTION = "--label (in settings, label)"

_MAX_DISTINCT_LABELS = 100_000


def class_labels(truth: Column, unknown_label: str | None) -> list[str]:
    """The distinct labels, without that of rows of no class."""
    texts = distinct(truth.text())[0][:_MAX_DISTINCT_LABELS]
    return [texts[code] for code in _of_a_class(texts, unknown_label)]


def numbered(texts: Sequence[str], classes: Sequence[str]) -> list[int] | None:
    """The texts as positions 0, 1, 2 ... among the classes, unless all are names of classes."""
    if all(map(NameIndex(classes).find, texts)):
        return None
    return _as_positions(texts, len(classes))


def match_labels(
    truth: Column, classes: Sequence[str], in_order: bool, unknown_label: str | None
) -> Ints:
    """Each label's class, or c for the unknown label.

    Labels may number the classes only if the user gave those `in_order`.
    """
    table = truth.table
    found_texts, codes = distinct(truth.text())
    known = _of_a_class(found_texts, unknown_label, classes)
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
                raise truth.error(cause, int(np.argmax(codes == code)))
            positions.append(found[0])
        if in_order and _as_positions(texts, len(classes)) not in (None, positions):
            table.note("the classes' names are numbers, so labels were matched to them by name.")
    if unseen := [classes[index] for index in np.setdiff1d(range(len(classes)), positions)]:
        table.note(f"no row is labelled {some_of(map(quoted, unseen))}; each stays a class.")
    class_of = np.full(len(found_texts), len(classes), dtype=np.int64)
    class_of[known] = positions
    return class_of[codes]


def _as_positions(texts: Sequence[str], count: int) -> list[int] | None:
    position = {str(number): number for number in range(count)}
    positions = [position.get(tidy(text), -1) for text in texts]
    return None if -1 in positions else positions


def _of_a_class(
    texts: Sequence[str], unknown_label: str | None, classes: Sequence[str] = ()
) -> list[int]:
    """The positions of the labels other than that of rows of no class."""
    if unknown_label is None:
        return list(range(len(texts)))
    names = NameIndex([*classes, unknown_label])
    return [code for code, text in enumerate(texts) if names.find(text) != [len(classes)]]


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
