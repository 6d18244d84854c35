"""Checking that several models' tables of posteriors are for the same rows and classes."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Any

from numpy.typing import ArrayLike

from setrules.base.arrays import Floats, column_names
from setrules.base.errors import InputError
from setrules.base.probabilities import as_probabilities
from setrules.compare.models import check_same_classes, naming
from setrules.inputs.arguments import checked_labelled_rows, in_order
from setrules.inputs.forms import completed, count_empty_classes
from setrules.rules.rows import LabelledRows


def checked_models(
    given: Mapping[Any, Any],
    labels: ArrayLike,
    classes: Iterable[Hashable] | None,
    keys: Mapping[str, Any],
    reading: Mapping[str, Any],
) -> tuple[LabelledRows, dict[str, Floats]]:
    """The first model's labelled rows, and each model's posteriors with the classes in one order.

    `keys` (ids, groups, by) and `reading` (softmax, rescale) are as for `checked_labelled_rows`.
    """
    models = {str(name): table for name, table in given.items()}
    if not models or len(models) < len(given):
        raise InputError("Give at least one model's probabilities, each under a name of its own.")
    columns = _shared_columns(models)
    _refuse_reordered_rows(models)
    if classes is None and columns:
        classes = columns
    first = next(iter(models))
    tables = {}
    for name, table in models.items():
        with naming(name):
            ordered = in_order(table, columns, "class")
            if name == first:
                rows = checked_labelled_rows(ordered, labels, classes, **keys, **reading)
                tables[name] = rows.probabilities
                continue
            empty_classes = count_empty_classes(rows.probabilities)
            ordered = completed(ordered, rows.classes, empty_classes=empty_classes, **reading)
            tables[name] = as_probabilities(ordered, **reading)
            if tables[name].shape != tables[first].shape:
                raise InputError(
                    f"its probabilities have shape {tables[name].shape}, and those of {first} "
                    f"{tables[first].shape}. Models need the same rows and classes."
                )
    return rows, tables


def _shared_columns(models: Mapping[str, Any]) -> tuple[Hashable, ...]:
    """The columns of the first data frame, which all others must have too. Arrays have none."""
    of_frames = {}
    for name, table in models.items():
        columns = column_names(table)
        if columns:
            of_frames[name] = tuple(columns)
    check_same_classes(of_frames)
    return next(iter(of_frames.values()), ())


def _refuse_reordered_rows(models: Mapping[str, Any]) -> None:
    """Refuse data frames whose indexes show different orders, since rows go by position."""
    frames = [name for name, table in models.items() if column_names(table)]
    indexes = {name: list(models[name].index) for name in frames if hasattr(models[name], "iloc")}
    for one, other in pairwise(indexes):
        same_length = len(indexes[one]) == len(indexes[other])
        same_rows = same_length and set(indexes[one]) == set(indexes[other])
        if same_rows and indexes[one] != indexes[other]:
            raise InputError(
                f"The data frames of {one} and {other} have their rows in different orders, by "
                "their indexes. Put both in the order of the labels."
            )
