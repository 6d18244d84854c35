"""Checking the arrays that users pass, without copying large ones."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, InputWarning
from setrules.base.names import some_of
from setrules.curves.ranking import row_blocks
from setrules.rules.draws import row_draws

Classes = tuple[Hashable, ...]

_NOISE = 1e-6  # how far arithmetic in float32 can leave [0, 1]
_ROUNDING_PER_CLASS, _LARGEST_ROUNDING = 0.005, 0.1  # of a row's sum, at two decimals


@dataclass(frozen=True)
class Rows:
    """Posteriors (n, c) and, if the rows have them, their ids (n,)."""

    probabilities: Floats
    ids: NDArray[np.object_] | None

    def __len__(self) -> int:
        return len(self.probabilities)

    def draws(self, seed: int, purpose: str) -> Floats:
        """One uniform draw per row, which depends on no other row."""
        if self.ids is not None:
            return row_draws(self.probabilities, seed, self.ids, purpose)
        blocks = (self.probabilities[rows] for rows in row_blocks(self.probabilities))
        return np.concatenate([row_draws(block, seed, None, purpose) for block in blocks])


@dataclass(frozen=True)
class LabelledRows(Rows):
    """Rows with the column of each one's true class (n,), and the names of the columns."""

    labels: Ints
    classes: Classes

    def take(self, rows: Ints | Bools) -> "LabelledRows":
        ids = None if self.ids is None else self.ids[rows]
        return LabelledRows(self.probabilities[rows], ids, self.labels[rows], self.classes)


def warn_of_absent_classes(rows: LabelledRows) -> None:
    counts = np.bincount(rows.labels, minlength=len(rows.classes))
    if absent := [repr(rows.classes[column]) for column in np.flatnonzero(counts == 0).tolist()]:
        warnings.warn(
            f"No calibration row is of the class {some_of(absent)}. Its column stays, but nothing "
            "is known about its coverage.",
            InputWarning,
            stacklevel=3,
        )


def checked_rows(probabilities: ArrayLike, ids: Iterable[object] | None = None) -> Rows:
    values = _checked_probabilities(probabilities)
    return Rows(values, checked_ids(ids, len(values)))


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral):
        raise InputError(f"The seed must be a whole number, not {seed!r}.")
    return int(seed)


def checked_ids(ids: Iterable[object] | None, n: int) -> NDArray[np.object_] | None:
    if ids is None:
        return None
    texts = np.array([str(id_) for id_ in ids], dtype=object)
    if len(texts) != n:
        raise InputError(f"There are {n} rows but {len(texts)} ids.")
    return texts


def checked_labelled_rows(
    probabilities: ArrayLike,
    labels: ArrayLike,
    classes: Iterable[Hashable] | None = None,
    ids: Iterable[object] | None = None,
) -> LabelledRows:
    """Match labels to columns by name. Columns without names are named 0 ... c - 1."""
    rows = checked_rows(probabilities, ids)
    n, c = rows.probabilities.shape
    given = getattr(probabilities, "columns", range(c)) if classes is None else classes
    names = tuple(name.item() if isinstance(name, np.generic) else name for name in given)
    if len(names) != c:
        raise InputError(f"There are {c} columns of probabilities but {len(names)} classes.")
    if repeated := [repr(name) for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Each class needs its own name, but {some_of(repeated)} is repeated.")
    _refuse_another_order(getattr(probabilities, "columns", ()), names)
    return LabelledRows(rows.probabilities, rows.ids, label_columns(labels, names, n), names)


def _refuse_another_order(columns: Iterable[Hashable], classes: Classes) -> None:
    """Neither can be trusted: `classes` goes by position, but new frames are matched by name."""
    own, given = list(map(str, columns)), list(map(str, classes))
    if own != given and sorted(own) == sorted(given):
        raise InputError(
            f"The data frame's columns are {some_of(own)}, but `classes` has them in the order "
            f"{some_of(given)}. Leave out `classes`, or pass an array."
        )


def label_columns(labels: ArrayLike, classes: Classes, n: int) -> Ints:
    """The column of each of n labels."""
    values = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
    if values.shape != (n,):
        raise InputError(f"For {n} rows the labels must have shape ({n},), not {values.shape}.")
    numbered = classes == tuple(range(len(classes)))
    if numbered and values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < len(classes):
        return values.astype(np.intp, copy=False)
    column_of = {name: column for column, name in enumerate(classes)}
    listed = values.tolist()
    if not numbered:  # a CSV's header is read as text, and its labels as numbers
        column_of = {label: column_of.get(str(label), -1) for label in set(listed)} | column_of
    columns = np.fromiter((column_of.get(label, -1) for label in listed), np.intp, n)
    if (columns < 0).any():
        row = int(np.argmin(columns))
        hint = " Name the columns with `classes`, such as a classifier's `classes_`."
        raise InputError(
            f"The label {listed[row]!r} at index {row} is none of the classes "
            f"{some_of([repr(name) for name in classes])}.{hint if numbered else ''}"
        )
    return columns


def in_class_order(probabilities: Any, classes: Classes) -> ArrayLike:
    """A data frame's columns for these classes, by name. An array is taken as it is."""
    if not hasattr(probabilities, "columns"):
        return probabilities
    column_of = {str(column): column for column in probabilities.columns}
    if missing := [repr(name) for name in classes if str(name) not in column_of]:
        raise InputError(
            f"The data frame has no column for the class {some_of(missing)}. Rename its columns, "
            "or pass an array whose columns are in the order of the rule's classes."
        )
    return probabilities[[column_of[str(name)] for name in classes]]


def _checked_probabilities(probabilities: ArrayLike) -> Floats:
    try:
        values = np.asarray(probabilities)
        # Rules widen float32 block by block, which saves a copy of the whole.
        if values.dtype not in (np.float32, np.float64):
            loose = values.dtype == object  # as pandas gives for its nullable types
            values = values.astype(np.float64, casting="unsafe" if loose else "same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"The probabilities must be a table of numbers: {error}") from error
    if values.ndim != 2 or values.shape[1] < 2 or not len(values):
        raise InputError(
            "The probabilities must have shape (rows, classes), with at least one row and two "
            f"classes, not {values.shape}."
        )
    low, high = values.min(), values.max()
    if not -_NOISE <= low <= high <= 1 + _NOISE:
        row, column = np.argwhere(~((values >= -_NOISE) & (values <= 1 + _NOISE)))[0]
        hint = " If these are logits, apply a softmax." if -np.inf < low < 0 else ""
        raise InputError(
            f"probabilities[{row}, {column}] is {values[row, column]:g}, not from 0 to 1.{hint}"
        )
    sums = np.einsum("ij->i", values)
    off = np.abs(sums - 1) > min(_ROUNDING_PER_CLASS * values.shape[1], _LARGEST_ROUNDING) + _NOISE
    if off.any():
        row = np.argmax(off)
        raise InputError(f"probabilities[{row}] sums to {sums[row]:g}, not to 1.")
    return values if low >= 0 and high <= 1 else values.clip(0, 1)
