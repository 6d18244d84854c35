"""Checks of the labels against the probabilities, for faults that no name gives away."""

import csv
import io
import shlex
from collections.abc import Sequence

import numpy as np

from setrules.base.alignment import better_order, misalignment
from setrules.base.arrays import Floats, Ints
from setrules.user_files.class_choice import Choice
from setrules.user_files.labels import (
    LABEL_OPTION,
    LABEL_OR_FILE_OPTION,
    count_named,
    count_positions,
)
from setrules.user_files.naming import LABEL_NAMES, TRUTH, NameIndex, distinct
from setrules.user_files.table import Column, Table, quoted

# With fewer rows, a good model may well be right in all.
_ROWS_TO_NOTE = 20
_ROWS_TO_REFUSE = 100


def check_not_predicted(
    truth: Column,
    others: Sequence[Column],
    classes: Sequence[str],
    probabilities: Floats,
    labels: Ints,
) -> None:
    """Many tools call their prediction `label`. Taken as the truth, it would never be wrong."""
    if TRUTH.fullmatch(truth.name) or not _is_always_likeliest(probabilities, labels):
        return
    table = truth.table
    fact = f"column {truth.title} holds the likeliest class in every row"
    for other in others:
        is_rival = other.name.lower() in LABEL_NAMES or TRUTH.fullmatch(other.name)
        if is_rival and not _is_always_likeliest(probabilities, _positions(other, classes)):
            raise table.error(
                f"{fact}, so it may be the prediction, and column {other.title} the truth. Name "
                f"the column of true classes with {LABEL_OPTION}."
            )
    if len(labels) >= _ROWS_TO_REFUSE:
        raise table.error(
            f"{fact}, so it may be the prediction. Name the column of true classes with "
            f"{LABEL_OR_FILE_OPTION}. If it is this column, the model must "
            "not have been trained on these rows."
        )
    if len(labels) >= _ROWS_TO_NOTE:
        table.note(f"{fact}. If it is the prediction, name the true classes with {LABEL_OPTION}.")


def check_aligned(
    table: Table, truth: Column, choice: Choice, probabilities: Floats, labels: Ints
) -> None:
    """Refuse columns in another order than their classes, or rows in another than their labels."""
    names = list(choice.columns)
    cause = misalignment(probabilities, labels, names, if_sure=True)
    if cause is None:
        return
    order = better_order(probabilities, labels, names)
    if order is not None:
        advice = _how_to_reorder(table, truth, choice, order)
    elif truth.table is not table:
        advice = "Files are joined on a column of ids or file names that both have."
    else:
        advice = f"Does column {truth.title} hold the true classes?"
    raise table.error(
        f"{cause[0].lower()}{cause[1:]} {advice} To use the file as it is, add --force (in "
        "settings, force: true)."
    )


def _is_always_likeliest(probabilities: Floats, labels: Ints) -> bool:
    if labels.max() >= probabilities.shape[1]:
        return False
    own = probabilities[np.arange(len(labels)), labels]
    return bool((own == probabilities.max(axis=1)).all())


def _positions(column: Column, classes: Sequence[str]) -> Ints:
    """The class that each cell names, or c."""
    names = NameIndex(classes)
    texts, codes = distinct(column.text())
    return np.array([min(names.find(text), default=len(classes)) for text in texts])[codes]


def _how_to_reorder(table: Table, truth: Column, choice: Choice, order: Ints) -> str:
    """--classes gives names to whichever of the columns and the labels has none."""
    names = list(choice.columns)
    labels = distinct(truth.text())[0]
    labels_are_numbered = count_positions(labels, len(names)) > count_named(labels, names)
    if labels_are_numbered and choice.by_position:
        return "If the labels count the classes in another order, reorder the columns."
    if labels_are_numbered:
        option = _classes_option([names[position] for position in order])
        return f"If the labels count the classes in another order, use {option}."
    if not choice.by_position:
        return "If that is their order, rename them so in the file."
    option = _classes_option([names[position] for position in np.argsort(order)])
    first, second, *_ = choice.columns.values()
    if first is None and second is not None:
        column = table.title(second)
        return f"If column {column} is the probability of {quoted(names[0])}, use {option}."
    return f"If that is their order, use {option}."


def _classes_option(classes: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(classes)
    return f"--classes {shlex.quote(line.getvalue())} (in settings, classes)"
