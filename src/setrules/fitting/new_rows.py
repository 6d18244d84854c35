"""The forms in which a fitted rule takes new rows, and gives their sets."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, as_array
from setrules.base.errors import InputError, warn
from setrules.base.names import some_of
from setrules.base.probabilities import NOISE, checked_probabilities
from setrules.fitting.checks import in_order
from setrules.fitting.keys import as_texts
from setrules.rules.precision import single_logits
from setrules.rules.recalibration.maps import softmax
from setrules.rules.rows import Classes, Rows


def as_table(given: Any, classes: Classes) -> tuple[Any, bool]:
    """A table with the columns in the order of `classes`, and whether it was one row alone."""
    is_row = getattr(given, "ndim", None) == 1 or (
        isinstance(given, list | tuple) and bool(given) and isinstance(given[0], Real)
    )
    if isinstance(given, Mapping) or (is_row and hasattr(given, "keys")):
        return [by_name(given, classes, "probability for the class")], True
    return (as_array(given)[None], True) if is_row else (in_order(given, classes, "class"), False)


def by_name(row: Any, names: Classes, kind: str) -> list[Any]:
    """The values of a dict or a Series, in the order of `names`."""
    values = {str(name): value for name, value in row.items()}
    if missing := [repr(name) for name in names if str(name) not in values]:
        raise InputError(f"The row has no {kind} {some_of(missing)}.")
    return [values[str(name)] for name in names]


def from_logits(table: Any) -> Floats:
    """The softmax of each row. Rows that are all probabilities have had it already."""
    with suppress(InputError):
        p = checked_probabilities(table)
        if len(p) > 1 or abs(p.sum() - 1) <= NOISE:  # one row of logits may come near by chance
            message = "The rule was fitted on logits. These are probabilities, and get no softmax."
            warn(message)
            return p
    try:
        logits = single_logits(as_array(table, np.float64))
        with np.errstate(invalid="ignore"):
            return softmax(logits)
    except (TypeError, ValueError) as error:
        raise InputError(f"The logits must be a table of numbers: {error}") from error


def with_subgroups(rows: Rows, by: Any, known: Collection[str] | None) -> Rows:
    """The rows with their subgroups, for a rule that has a cut for each of the `known` ones."""
    if known is None:
        if by is not None:
            raise InputError("This rule was not fitted with `by`, so it has no cut for a subgroup.")
        return rows
    if by is None:
        raise InputError(
            "This rule has a cut for each subgroup, so it needs each row's. Name the column with "
            "--by (in Python, pass by=)."
        )
    keys = as_texts(by, len(rows), "by")
    if unknown := sorted(name for name in set(keys.tolist()) if name not in known):
        warn(
            f"The rule has no cut for the subgroup {some_of(map(repr, unknown))}, which had too "
            "few calibration rows or none. Its rows get every class."
        )
    return replace(rows, by=keys)


def ranked_names(names: Collection[Any], probabilities: Floats, sets: Bools) -> list[list[Any]]:
    """The names of each set's classes, likeliest first."""
    rows, columns = np.nonzero(sets)
    listed = tuple(names)
    order = columns[np.lexsort((-probabilities[rows, columns], rows))]
    members = [listed[column] for column in order.tolist()]
    starts = np.searchsorted(rows, np.arange(len(sets) + 1)).tolist()
    return [members[start:end] for start, end in pairwise(starts)]
