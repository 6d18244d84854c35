"""The forms in which a fitted rule takes new rows, and gives their sets."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, as_array, numbered
from setrules.base.errors import InputError, warn
from setrules.base.names import loosely, some_of
from setrules.inputs.arguments import in_order
from setrules.inputs.keys import as_texts
from setrules.rules.rows import Classes, Rows


def as_table(given: Any, classes: Classes) -> tuple[Any, bool]:
    """A table with the columns in the order of `classes`, and whether it was one row alone."""
    if isinstance(given, Mapping) or (_is_one_row(given) and hasattr(given, "keys")):
        return [by_name(given, classes, "probability for the class")], True
    if _is_one_row(given):
        return as_array(given)[None], True
    return in_order(given, classes, "class"), False


def _is_one_row(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return len(given) > 0 and isinstance(given[0], Real)
    return getattr(given, "ndim", None) == 1


def by_name(row: Any, names: Classes, kind: str) -> list[Any]:
    """The values of a dict or a Series, in the order of `names`."""
    values = {str(name): value for name, value in row.items()}
    missing = [repr(name) for name in names if str(name) not in values]
    if missing:
        raise InputError(f"The row has no {kind} {some_of(missing)}.")
    return [values[str(name)] for name in names]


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
    names, name_of_row = numbered(as_texts(by, len(rows), "by"))
    names = [name if name in known else _respelled(name, known) for name in names]
    unknown = [name for name in names if name not in known]
    if unknown:
        warn(
            f"The rule has no cut for the subgroup {some_of(map(repr, unknown))}, which had no "
            "calibration rows. Its rows get every class."
        )
    return replace(rows, by=np.array(names, dtype=object)[name_of_row])


def _respelled(name: str, known: Collection[str]) -> str:
    """The one known name that differs from this in case or spaces only, or else the name itself."""
    alike = [other for other in known if loosely(other) == loosely(name)]
    return alike[0] if len(alike) == 1 else name


def ranked_names(names: Collection[Any], probabilities: Floats, sets: Bools) -> list[list[Any]]:
    """The names of each set's classes, likeliest first."""
    rows, columns = np.nonzero(sets)
    listed = tuple(names)
    order = columns[np.lexsort((-probabilities[rows, columns], rows))]
    members = [listed[column] for column in order.tolist()]
    starts = np.searchsorted(rows, np.arange(len(sets) + 1)).tolist()
    return [members[start:end] for start, end in pairwise(starts)]
