"""The cache of one classifier's posteriors on one dataset under one protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.storage import damaged, read_arrays, write_arrays

# Version 2 is for posteriors from elsewhere. It leaves out `uncalibrated` and
# `training_probabilities`, which only repeat rows of `probabilities`, and may hold float32.
FORMAT_VERSION = 2


@dataclass(frozen=True)
class RowsOf:
    """Stands for the array `table[positions]`, and copies only the rows that are asked for."""

    table: Floats
    positions: Ints

    def __getitem__(self, rows: Any) -> Floats:
        return self.table[self.positions[rows]]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)


@dataclass(frozen=True)
class Posteriors:
    """Posteriors of the n scored rows, and of the m rows from which rules may learn.

    Attributes
    ----------
    classes : the c class names, in the order of the columns.
    probabilities, uncalibrated : (n, c) posteriors after and before calibration.
    labels : (n,) column of each row's true class.
    rows : (n,) position of each row in the dataset.
    folds : (n,) fold in which the row was scored; all 0 where there is one split.
    training_probabilities : (m, c) posteriors of each fold's training rows, fold after fold.
        They are in-sample under the `paper` protocol and out-of-fold under `heldout`.
    training_labels, training_rows, training_folds : (m,) as for the scored rows.
    notes : what the classifier had to do to fit, such as regularising a covariance.
    """

    classes: tuple[str, ...]
    probabilities: Floats
    uncalibrated: Floats
    labels: Ints
    rows: Ints
    folds: Ints
    training_probabilities: Floats
    training_labels: Ints
    training_rows: Ints
    training_folds: Ints
    notes: tuple[str, ...] = ()

    def by_fold(self) -> Iterator[tuple[Bools, Bools]]:
        """Yield, for each fold, a mask of its scored rows and a mask of its training rows."""
        for fold in np.unique(self.folds):
            yield self.folds == fold, self.training_folds == fold


def save_posteriors(path: Path, posteriors: Posteriors) -> None:
    texts = {name: np.array(getattr(posteriors, name), dtype=str) for name in ("classes", "notes")}
    arrays = {"format_version": 1, **vars(posteriors), **texts}
    if isinstance(arrays["training_probabilities"], RowsOf):
        del arrays["uncalibrated"], arrays["training_probabilities"]
        arrays["format_version"] = 2
    write_arrays(path, arrays)


def load_posteriors(path: str | PathLike[str]) -> Posteriors:
    """Read a file such as `data/posteriors/vowel/svm/heldout.npz`."""
    cached = read_posteriors(Path(path))
    return replace(cached, training_probabilities=np.asarray(cached.training_probabilities))


def read_posteriors(path: Path) -> Posteriors:
    """`load_posteriors` for the steps, to which `training_probabilities` may be a `RowsOf`."""
    arrays: dict[str, Any] = read_arrays(path)
    if "format_version" not in arrays:
        raise InputError(f"{path} holds no cached posteriors: it has no format_version.")
    if (version := int(arrays["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this setrules reads up to "
            f"{FORMAT_VERSION}. Upgrade setrules."
        )
    names = [field.name for field in fields(Posteriors)]
    repeats = ("uncalibrated", "training_probabilities") if version == 2 else ()
    if missing := [name for name in names if name not in (*arrays, *repeats)]:
        raise damaged(path, f"it lacks {', '.join(missing)}")
    if repeats:
        table = arrays["probabilities"].astype(np.float64, copy=False)
        training = RowsOf(table, np.argsort(arrays["rows"])[arrays["training_rows"]])
        arrays |= {
            "probabilities": table,
            "uncalibrated": table,
            "training_probabilities": training,
        }
    return Posteriors(
        classes=tuple(arrays["classes"].tolist()),
        notes=tuple(arrays["notes"].tolist()),
        **{name: arrays[name] for name in names if name not in ("classes", "notes")},
    )
