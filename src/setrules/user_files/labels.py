"""Which class each label is."""

from collections.abc import Sequence

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.names import some_of
from setrules.base.records import are_rare_classes
from setrules.user_files.class_columns import CLASSES_OPTION
from setrules.user_files.naming import NameIndex, distinct, loose, tidy
from setrules.user_files.table import Column, looks_numeric, quoted

LABEL_OPTION = "--label (in settings, label)"
LABEL_OR_FILE_OPTION = f"{LABEL_OPTION}, or their file with --labels"

_MAX_DISTINCT_LABELS = 100_000
_IGNORE_INDEX = "-100"  # PyTorch's and Hugging Face's label for rows to leave out


def class_labels(truth: Column, unknown_label: str | None) -> list[str]:
    """The distinct labels, without that of rows of no class."""
    texts = distinct(truth.text())[0][:_MAX_DISTINCT_LABELS]
    return [texts[code] for code in _of_a_class(texts, unknown_label)]


def count_named(texts: Sequence[str], classes: Sequence[str]) -> int:
    """How many of the texts are names of classes."""
    return len(list(filter(NameIndex(classes).find, texts)))


def count_positions(texts: Sequence[str], classes: int) -> int:
    """How many of the texts are positions 0, 1, 2 ... among so many classes."""
    return count_named(texts, _positions(classes))


def numbered(texts: Sequence[str], classes: Sequence[str]) -> list[int] | None:
    """The texts as positions among the classes, if all are such and not all are their names."""
    if count_named(texts, classes) < len(texts) == count_positions(texts, len(classes)):
        positions = NameIndex(_positions(len(classes)))
        return [positions.find(text)[0] for text in texts]
    return None


def rare_classes(
    truth: Column, classes: Sequence[str], *, is_listed: bool, unknown_label: str | None
) -> list[str]:
    """Labels without a column that are classes which the model lacks, and so never gets right."""
    texts, codes = distinct(truth.text())
    names = NameIndex(classes)
    of_a_class = _of_a_class(texts, unknown_label, classes)
    strangers = [code for code in of_a_class if not names.find(texts[code])]
    spellings = {loose(texts[code]): tidy(texts[code]) for code in reversed(strangers)}
    rare = sorted(spellings.values())
    share = np.isin(codes, strangers).mean()
    counting = _positions(len(classes) + 1)
    are_positions = not is_listed and set(classes) in (set(counting[:-1]), set(counting[1:]))
    if not rare or not are_rare_classes(rare, share, classes, are_positions=are_positions):
        return []
    truth.table.note(
        f"no column holds the rare class {some_of(map(quoted, rare))}, so its probability is 0."
    )
    return rare


def match_labels(
    truth: Column, classes: Sequence[str], *, is_listed: bool, unknown_label: str | None
) -> Ints:
    """Each label's class, or c for the unknown label.

    Labels may number the classes only if those are listed, and so have an order.
    """
    table = truth.table
    texts, codes = distinct(truth.text())
    of_a_class = _of_a_class(texts, unknown_label, classes)
    labels = [texts[code] for code in of_a_class]
    names = NameIndex(classes)
    if is_listed and count_positions(labels, len(classes)) > count_named(labels, classes):
        names = NameIndex(_positions(len(classes)))
        table.note(f"the labels 0, 1 ... were read as {some_of(map(quoted, classes), most=5)}.")
    elif is_listed and _could_be_other_positions(labels, classes):
        table.note("the classes' names are numbers, so labels were matched to them by name.")

    class_of = np.full(len(texts), len(classes), dtype=np.int64)
    for code in of_a_class:
        found = names.find(texts[code])
        if len(found) != 1:
            cause = _why_no_class(texts[code], classes, bool(found), is_listed)
            raise truth.error(cause, int(np.argmax(codes == code)))
        class_of[code] = found[0]
    unseen = [classes[index] for index in np.setdiff1d(range(len(classes)), class_of)]
    if unseen:
        table.note(f"no row is labelled {some_of(map(quoted, unseen))}; each stays a class.")
    return class_of[codes]


def _positions(count: int) -> list[str]:
    return [str(position) for position in range(count)]


def _could_be_other_positions(labels: Sequence[str], classes: Sequence[str]) -> bool:
    are_positions = count_positions(labels, len(classes)) == len(labels)
    return are_positions and list(classes) != _positions(len(classes))


def _of_a_class(
    texts: Sequence[str], unknown_label: str | None, classes: Sequence[str] = ()
) -> list[int]:
    """The positions of the labels other than that of rows of no class."""
    if unknown_label is None:
        return list(range(len(texts)))
    names = NameIndex([*classes, unknown_label])
    return [code for code, text in enumerate(texts) if names.find(text) != [len(classes)]]


def _why_no_class(text: str, classes: Sequence[str], fits_several: bool, is_listed: bool) -> str:
    if not text:
        return "the label is empty. Fill it in or remove the row."
    known = f"The classes are {some_of(map(quoted, classes))}."
    if fits_several:
        return f"the label {quoted(text)} fits several classes. {known}"
    if tidy(text) == _IGNORE_INDEX:
        return (
            f"the label {_IGNORE_INDEX} marks a row to ignore, such as padding. Save only the rows "
            f"where labels != {_IGNORE_INDEX}."
        )
    cause = f"the label {quoted(text)} has no column of probabilities. {known}"
    if looks_numeric(text) and is_listed:
        return f"{cause} Labels that number the classes must all do so, counting from 0."
    if tidy(text) == "0" or (tidy(text).isdigit() and not all(map(looks_numeric, classes))):
        return f"{cause} If the labels count from 0, list the class columns in {CLASSES_OPTION}."
    return (
        f"{cause} Correct the label, or add its column. Triage and check take rows of no class "
        "with --unknown-label."
    )
