"""Training a user's classifier on some of the rows, and asking it for posteriors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from setrules.base.arrays import Floats, Ints, as_array
from setrules.base.errors import InputError
from setrules.fitting.checks import checked_labelled_rows
from setrules.fitting.splits import count_groups, fold_masks
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True)
class Trained:
    """A fitted classifier, and the class of each column of its `predict_proba`."""

    classifier: Any
    classes: NDArray[Any]

    def posteriors(self, X: Any, classes: NDArray[Any]) -> Floats:
        """Posteriors in the order of `classes`, with 0 for those that the classifier never saw."""
        own = as_array(self.classifier.predict_proba(X))
        if np.array_equal(self.classes, classes):
            return own
        probabilities = np.zeros((len(own), len(classes)))
        probabilities[:, np.searchsorted(classes, self.classes)] = own
        return probabilities


def already_trained(classifier: Any) -> Trained | None:
    classes = getattr(classifier, "classes_", None)  # None in CatBoost before it is fitted
    return None if classes is None or not len(classes) else Trained(classifier, np.asarray(classes))


@dataclass(frozen=True)
class Training:
    """Features, labels, and further arguments of the classifier's `fit`, such as weights.

    `keys` holds the rows' ids, groups and subgroups, or None for each.
    """

    X: Any
    y: NDArray[Any]
    arguments: Mapping[str, Any]
    keys: Mapping[str, Any]

    def take(self, rows: Ints) -> "Training":
        """These rows, also of each argument that has one entry per row."""
        arguments = {
            name: _safe_indexing(value, rows) if _length(value) == len(self.y) else value
            for name, value in self.arguments.items()
        }
        keys = {name: None if x is None else x[rows] for name, x in self.keys.items()}
        return Training(_safe_indexing(self.X, rows), self.y[rows], arguments, keys)

    def labelled(self, probabilities: Floats, classes: NDArray[Any]) -> LabelledRows:
        return replace(checked_labelled_rows(probabilities, self.y, classes), **self.keys)

    def folds(self, cv: Any, seed: int) -> Ints:
        """Each row's fold, for a number of random folds or for a splitter."""
        n, groups = len(self.y), self.keys["groups"]
        if hasattr(cv, "split"):
            parts = [held for _, held in cv.split(self.X, self.y, groups)]
        elif isinstance(cv, Integral) and int(cv) >= 2:
            parts = list(map(np.flatnonzero, fold_masks(n, seed, groups, int(cv))))
        else:
            raise InputError(f"cv must be a number of folds, from 2, or a splitter, not {cv!r}.")
        if len(parts) < 2 or not np.array_equal(np.sort(np.concatenate(parts)), np.arange(n)):
            raise InputError(f"cv must put each of n_samples={n} rows in one of two or more folds.")
        folds = np.repeat(np.arange(len(parts)), list(map(len, parts)))[
            np.concatenate(parts).argsort()
        ]
        if groups is not None and len(np.unique([groups, folds], axis=1).T) > count_groups(
            n, groups
        ):
            raise InputError("This cv divides groups. Give a number of folds, or a GroupKFold.")
        return folds

    def out_of_fold(
        self, classifier: Any, folds: Ints, classes: NDArray[Any]
    ) -> tuple[LabelledRows, list[Trained]]:
        """The rows, each with the posteriors of a classifier that has not seen its fold."""
        probabilities, models = np.empty((len(folds), len(classes))), []
        for fold in np.unique(folds):
            own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            models.append(self.take(others).train(classifier))
            probabilities[own] = models[-1].posteriors(_safe_indexing(self.X, own), classes)
        return replace(self.labelled(probabilities, classes), folds=folds), models

    def train(self, classifier: Any) -> Trained:
        try:
            fitted = clone(classifier).fit(self.X, self.y, **self.arguments)
            return Trained(fitted, np.asarray(fitted.classes_))
        except ValueError:
            # XGBoost takes only the labels 0 ... k - 1, and a split can leave a gap in them.
            classes, numbers = np.unique(self.y, return_inverse=True)
            if self.y.dtype.kind not in "iuf" or np.array_equal(numbers, self.y):
                raise
        return Trained(clone(classifier).fit(self.X, numbers, **self.arguments), classes)


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
