"""The cache of one classifier's posteriors on one dataset under one protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.storage import damaged, read_arrays, write_arrays

FORMAT_VERSION = 1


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
    write_arrays(path, {"format_version": FORMAT_VERSION, **vars(posteriors), **texts})


def load_posteriors(path: str | PathLike[str]) -> Posteriors:
    """Read a file such as `data/posteriors/vowel/svm/heldout.npz`."""
    arrays = read_arrays(Path(path))
    if "format_version" not in arrays:
        raise InputError(f"{path} holds no cached posteriors: it has no format_version.")
    if (version := int(arrays["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this setrules reads up to "
            f"{FORMAT_VERSION}. Upgrade setrules."
        )
    names = [field.name for field in fields(Posteriors)]
    if missing := [name for name in names if name not in arrays]:
        raise damaged(Path(path), f"it lacks {', '.join(missing)}")
    return Posteriors(
        classes=tuple(arrays["classes"].tolist()),
        notes=tuple(arrays["notes"].tolist()),
        **{name: arrays[name] for name in names if name not in ("classes", "notes")},
    )
