"""A user's classifier: whether it is to be trained, and its posteriors once it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from setrules.base.arrays import Floats, as_array
from setrules.base.errors import InputError

_HOW_TO_FREEZE = (
    "If it has seen none of these rows, wrap it in sklearn.frozen.FrozenEstimator, and they will "
    "all calibrate."
)


@dataclass(frozen=True)
class Trained:
    """A fitted classifier, and the class of each column of its `predict_proba`."""

    classifier: Any
    classes: NDArray[Any]

    def posteriors(self, X: Any, classes: NDArray[Any]) -> Floats:
        """Posteriors in the order of `classes`, with 0 for those that the classifier never saw."""
        table = self._table(X)
        if np.array_equal(self.classes, classes):
            return table
        column_of = {name: column for column, name in enumerate(classes.tolist())}
        posteriors = np.zeros((len(table), len(classes)), dtype=table.dtype)
        posteriors[:, [column_of[name] for name in self.classes.tolist()]] = table
        return posteriors

    def _table(self, X: Any) -> Floats:
        """`predict_proba`, with a column for each of the classifier's classes."""
        table = as_array(self.classifier.predict_proba(X))
        n_classes = len(self.classes)
        if n_classes == 2 and table.shape[1:] in ((), (1,)):  # the second class's alone
            table = np.column_stack([1 - table, table])
        if table.shape[1:] != (n_classes,):
            raise InputError(
                f"The classifier has {n_classes} classes, but its predict_proba gives the shape "
                f"{table.shape}."
            )
        # One-against-rest trees can all say no. The classes are then tied.
        undecided = ~table.any(axis=1, keepdims=True)
        if undecided.any():
            return np.where(undecided, 1 / n_classes, table)
        return table


def check_classifier(classifier: Any) -> None:
    """Refuse a classifier that gives no posteriors, or that may have seen the calibration rows."""
    name = type(classifier).__name__
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{name} has no predict_proba. Wrap it in scikit-learn's CalibratedClassifierCV."
        )
    if is_frozen(classifier):
        if not _has_classes(classifier):
            raise InputError(f"This {name} is used as it is, so it must be fitted, with classes_.")
        return
    if not hasattr(classifier, "get_params"):
        raise InputError(f"{name} has no get_params, so no copy can be trained. {_HOW_TO_FREEZE}")
    # Some classifiers look fitted from the start, and so do their clones.
    if _looks_fitted(classifier) and not _looks_fitted(clone(classifier)):
        raise InputError(
            f"This {name} is fitted already, and rows that trained it cannot calibrate it. "
            f"{_HOW_TO_FREEZE} Otherwise pass sklearn.base.clone(classifier), which is trained on "
            "some of the rows and calibrated on the others."
        )


def is_frozen(classifier: Any) -> bool:
    """Whether the classifier is used as it is, without training."""
    return isinstance(classifier, FrozenEstimator) or not hasattr(classifier, "fit")


def _looks_fitted(classifier: Any) -> bool:
    if not hasattr(classifier, "__sklearn_tags__"):  # scikit-learn cannot be asked about it
        return _has_classes(classifier)
    try:
        check_is_fitted(classifier)
    except NotFittedError:
        return False
    return True


def _has_classes(classifier: Any) -> bool:
    classes = getattr(classifier, "classes_", None)
    return classes is not None and len(classes) > 0
