"""What the meta-estimators share: training a classifier, and keeping rows back to calibrate."""

import math
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, InputWarning
from setrules.base.names import some_of
from setrules.base.seeds import derive_seed
from setrules.curves.metrics import Sets, u65_gain
from setrules.fitting.checks import checked_labelled_rows, label_columns, warn_of_absent_classes
from setrules.fitting.cuts import as_fraction
from setrules.fitting.fitted import FittedRule
from setrules.fitting.splits import shuffled
from setrules.rules.rows import LabelledRows

Training = tuple[Any, NDArray[Any]]  # the features and labels on which the classifier was trained
Calibrator = Callable[[LabelledRows, Any, Training | None], FittedRule]

_SUSPICIOUSLY_MANY_RIGHT = 100


class SetWrapper(ClassifierMixin, MetaEstimatorMixin, BaseEstimator, metaclass=ABCMeta):
    estimator: Any
    calibration_size: float
    random_state: Any

    @abstractmethod
    def _calibrator(self, seed: int) -> Calibrator:
        """Check the parameters, and return what fits the rule.

        That takes the calibration rows, their features, and the training rows if there are any.
        """

    def fit(self, X: Any, y: ArrayLike, ids: Iterable[object] | None = None) -> Self:
        """Train the classifier unless it is fitted, then calibrate. For `ids` see `fit_rule`."""
        seed = self._seed()
        calibrate = self._calibrator(seed)
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"{type(self.estimator).__name__} has no predict_proba. Wrap it in scikit-learn's "
                "CalibratedClassifierCV."
            )
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        X, labels, ids = indexable(X, labels, None if ids is None else list(ids))
        training = None
        if hasattr(self.estimator, "classes_"):
            self.estimator_ = self.estimator
        else:
            train, held = self._split(len(labels), seed)
            training = _safe_indexing(X, train), labels[train]
            self.estimator_ = clone(self.estimator).fit(*training)
        self.classes_ = self._all_classes(labels)
        if training:
            X, labels = _safe_indexing(X, held), labels[held]
            ids = None if ids is None else _safe_indexing(ids, held)
        probabilities = posteriors_over(self.classes_, self.estimator_, X)
        rows = checked_labelled_rows(probabilities, labels, self.classes_, ids)
        if not training:
            _warn_if_seen(rows)
        warn_of_absent_classes(rows)
        self.rule_ = calibrate(rows, X, training)
        return self

    def predict_set(self, X: Any, ids: Iterable[object] | None = None) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        probabilities = self.predict_proba(X)
        return self.rule_.predict_set(probabilities, ids, features=X)

    def predict_proba(self, X: Any) -> Floats:
        """The classifier's posteriors (n, c)."""
        check_is_fitted(self, "classes_")
        return posteriors_over(self.classes_, self.estimator_, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class (n,)."""
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The sets' mean u65: 1 for the true class alone, 0.65 for a pair with it, 0 for a miss.

        Accuracy would ignore the rule, and coverage would favour selecting every class.
        """
        mask = self.predict_set(X)
        sets = Sets.from_mask(mask, label_columns(column_or_1d(y), self.rule_.classes, len(mask)))
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        return float(
            np.average(sets.covered * u65_gain(np.maximum(sets.sizes, 1)), weights=weights)
        )

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimator_.feature_names_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = replace(get_tags(self.estimator).input_tags, pairwise=False)
        return tags

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _split(self, n: int, seed: int) -> tuple[Ints, Ints]:
        """Not stratified: a split that reads the labels would leave the rows not exchangeable."""
        if not 0 < self.calibration_size < 1:
            raise InputError(
                f"calibration_size must be above 0 and below 1, not {self.calibration_size!r}."
            )
        held = math.ceil(as_fraction(self.calibration_size) * n)
        if held >= n:
            raise InputError(f"With n_samples={n}, no row is left to train the classifier.")
        order = shuffled(n, derive_seed(seed, "calibration"))
        return np.sort(order[held:]), np.sort(order[:held])

    def _all_classes(self, labels: NDArray[Any]) -> NDArray[Any]:
        known = np.asarray(self.estimator_.classes_)
        unseen = sorted(set(labels.tolist()) - set(known.tolist()))
        if not unseen:
            return known
        names = some_of([repr(name) for name in unseen])
        if len({isinstance(name, str) for name in [*unseen, *known.tolist()]}) > 1:
            raise InputError(f"The labels {names} are unlike the classifier's classes, {known}.")
        warnings.warn(
            f"The classifier was trained on no row of the class {names}. Its column stays, with "
            "probability 0.",
            InputWarning,
            stacklevel=3,
        )
        return np.union1d(known, labels)


def posteriors_over(classes: NDArray[Any], classifier: Any, X: Any) -> Floats:
    """A classifier's posteriors in the order of `classes`, with 0 for those that it never saw."""
    own = np.asarray(classifier.predict_proba(X))
    if np.array_equal(classifier.classes_, classes):
        return own
    probabilities = np.zeros((len(own), len(classes)))
    probabilities[:, np.searchsorted(classes, classifier.classes_)] = own
    return probabilities


def _warn_if_seen(rows: LabelledRows) -> None:
    if rows.correct.all() and len(rows) >= _SUSPICIOUSLY_MANY_RIGHT:
        warnings.warn(
            f"The fitted classifier is right on all {len(rows)} calibration rows. If it was "
            "trained on them, the sets will be too small and no guarantee holds.",
            InputWarning,
            stacklevel=3,
        )
