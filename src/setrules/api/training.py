"""Training a user's classifier on some of the rows, and asking it for posteriors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from setrules.base.arrays import Floats, Ints, as_array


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
    """Features, labels, and further arguments of the classifier's `fit`, such as weights."""

    X: Any
    y: NDArray[Any]
    arguments: Mapping[str, Any]

    def take(self, rows: Ints) -> "Training":
        """These rows, also of each argument that has one entry per row."""
        arguments = {
            name: _safe_indexing(value, rows) if _length(value) == len(self.y) else value
            for name, value in self.arguments.items()
        }
        return Training(_safe_indexing(self.X, rows), self.y[rows], arguments)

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
