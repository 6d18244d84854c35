"""The rows given to `fit`: dividing them, and training a classifier on a part."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from setrules.api.estimators.classifiers import Trained
from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.base.seeds import derive_seed
from setrules.base.splits import count_groups, fold_masks, split_off
from setrules.base.wording import counted
from setrules.fitting.threshold.cuts import as_fraction
from setrules.inputs.arguments import checked_labelled_rows
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True)
class Training:
    """Features, labels, and further arguments of the classifier's `fit`, such as weights.

    `keys` holds the rows' ids, groups and subgroups, or None for each.
    """

    X: Any
    y: NDArray[Any]
    arguments: Mapping[str, Any]
    keys: Mapping[str, Any]

    @property
    def groups(self) -> Ints | None:
        return self.keys["groups"]

    def take(self, rows: Ints) -> "Training":
        """These rows, also of each argument that has one entry per row."""
        return Training(
            X=_safe_indexing(self.X, rows),
            y=self.y[rows],
            arguments={name: self._part(value, rows) for name, value in self.arguments.items()},
            keys={name: self._part(value, rows) for name, value in self.keys.items()},
        )

    def labelled(self, probabilities: Floats, classes: NDArray[Any]) -> LabelledRows:
        return replace(checked_labelled_rows(probabilities, self.y, classes), **self.keys)

    def split(self, calibration_size: float, seed: int) -> tuple["Training", "Training"]:
        """The rows that train, and those that calibrate.

        The split is not stratified: one that read the labels would leave the rows not exchangeable.
        """
        if not (isinstance(calibration_size, Real) and 0 < float(calibration_size) < 1):
            raise InputError(
                f"calibration_size must be above 0 and below 1, not {calibration_size!r}."
            )
        n = len(self.y)
        n_groups = count_groups(n, self.groups)
        n_held = math.ceil(as_fraction(calibration_size) * n_groups)
        if n_held >= n_groups:
            size = f"n_samples={n}" if self.groups is None else counted(n_groups, "group")
            raise InputError(f"With {size}, no row is left to train the classifier.")
        held, training = split_off(n, n_held, derive_seed(seed, "calibration"), self.groups)
        return self.take(training), self.take(np.sort(held))

    def folds(self, cv: Any, seed: int) -> Ints:
        """Each row's fold, for a number of random folds, a splitter or a list of splits."""
        n = len(self.y)
        parts = self._held_out_parts(cv, seed)
        if len(parts) < 2 or not np.array_equal(np.sort(np.concatenate(parts)), np.arange(n)):
            raise InputError(f"cv must put each of n_samples={n} rows in one of two or more folds.")
        folds = np.empty(n, dtype=np.intp)
        for fold, rows in enumerate(parts):
            folds[rows] = fold
        if self.groups is not None:
            pairs = np.unique(np.column_stack([self.groups, folds]), axis=0)
            if len(pairs) > count_groups(n, self.groups):
                raise InputError("This cv divides groups. Give a number of folds, or a GroupKFold.")
        return folds

    def out_of_fold(
        self, classifier: Any, folds: Ints, classes: NDArray[Any]
    ) -> tuple[LabelledRows, list[Trained]]:
        """The rows, each with the posteriors of a classifier that has not seen its fold."""
        probabilities = np.empty((len(folds), len(classes)))
        models = []
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            model = self.take(np.flatnonzero(folds != fold)).train(classifier)
            probabilities[held] = model.posteriors(_safe_indexing(self.X, held), classes)
            models.append(model)
        return replace(self.labelled(probabilities, classes), folds=folds), models

    def train(self, classifier: Any) -> Trained:
        """A clone of the classifier, fitted on these rows."""
        try:
            fitted = clone(classifier).fit(self.X, self.y, **self.arguments)
            return Trained(fitted, np.asarray(fitted.classes_))
        except ValueError:
            # XGBoost takes only the labels 0 ... k - 1, and a split can leave a gap in them.
            classes, numbers = np.unique(self.y, return_inverse=True)
            if self.y.dtype.kind not in "iuf" or np.array_equal(numbers, self.y):
                raise
        fitted = clone(classifier).fit(self.X, numbers, **self.arguments)
        return Trained(fitted, classes[np.asarray(fitted.classes_, dtype=np.intp)])

    def _held_out_parts(self, cv: Any, seed: int) -> list[Ints]:
        n = len(self.y)
        if isinstance(cv, Integral) and int(cv) >= 2:
            return [np.flatnonzero(mask) for mask in fold_masks(n, seed, self.groups, int(cv))]
        if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise InputError(
                f"cv must be a number of folds, from 2, a splitter or a list of splits, not {cv!r}."
            )
        rows = np.arange(n)
        parts = []
        for training, held in check_cv(cv).split(self.X, self.y, self.groups):
            if not np.array_equal(np.sort(rows[training]), np.setdiff1d(rows, rows[held])):
                raise InputError("Each split of cv must train on all the rows outside its fold.")
            parts.append(rows[held])
        return [part for part in parts if len(part)]

    def _part(self, value: Any, rows: Ints) -> Any:
        """The value's entries for these rows, if it has one for each row."""
        if _length(value) == len(self.y):
            return _safe_indexing(value, rows)
        return value


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
