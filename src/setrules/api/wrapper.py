"""What the meta-estimators share: training a classifier, and keeping rows back to calibrate."""

import math
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from setrules.api.training import Trained, Training, already_trained
from setrules.base.arrays import Bools, Floats, Ints, column_names
from setrules.base.errors import InputError, InputWarning
from setrules.base.names import some_of, unknown_name
from setrules.base.seeds import derive_seed
from setrules.base.wording import counted
from setrules.curves.metrics import u65_gain
from setrules.fitting.checks import checked_ids, label_columns, warn_of_absent_classes
from setrules.fitting.cuts import as_fraction
from setrules.fitting.fitted import FittedRule
from setrules.fitting.keys import Keys, checked_keys, named_keys
from setrules.fitting.splits import count_groups, split_off
from setrules.rules.rows import Classes, LabelledRows

Calibrator = Callable[[LabelledRows, Any, Training | None], FittedRule]

_SUSPICIOUSLY_MANY_RIGHT = 100


class SetWrapper(ClassifierMixin, MetaEstimatorMixin, BaseEstimator, metaclass=ABCMeta):
    estimator: Any
    calibration_size: float
    random_state: Any

    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's splitters do

    @abstractmethod
    def _calibrator(self, seed: int) -> Calibrator:
        """Check the parameters, and return what fits the rule.

        That takes the calibration rows, their features, and the training rows if there are any.
        """

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        ids: Keys = None,
        *,
        groups: Keys = None,
        by: Keys = None,
        **params: Any,
    ) -> Self:
        """Train the classifier unless it is fitted, then calibrate.

        For `ids`, `groups` and `by` see `fit_rule`. `by` may also name a column of a data frame X,
        which `predict_set` then reads too. `params`, such as `sample_weight`, go to the
        classifier's `fit`, or are routed there if scikit-learn's metadata routing is on. In the
        calibration every row counts once.
        """
        seed = self._seed()
        calibrate = self._calibrator(seed)
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"{type(self.estimator).__name__} has no predict_proba. Wrap it in scikit-learn's "
                "CalibratedClassifierCV."
            )
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        self._by_column = by if isinstance(by, str) else None
        by, n = self._subgroups(X, by), len(labels)
        _warn_if_weights(ids := None if ids is None else list(ids))
        keys = {"ids": checked_ids(ids, n)}
        keys |= checked_keys(n, keys["ids"], groups, by)
        self._fit(Training(X, labels, self._routed(params, groups, n), keys), calibrate, seed)
        goal = {**self.rule_.goal, **named_keys(groups=groups, by=by)}
        self.rule_: FittedRule = replace(self.rule_, goal=goal)
        return self

    def _fit(self, rows: Training, calibrate: Calibrator, seed: int) -> None:
        training, held, trained = None, rows, already_trained(self.estimator)
        if trained is None:
            training, held = map(rows.take, self._split(len(rows.y), rows.keys["groups"], seed))
            trained = training.train(self.estimator)
        self._adopt(trained, rows.y)
        calibration = held.labelled(trained.posteriors(held.X, self.classes_), self.classes_)
        if not training:
            _warn_if_seen(calibration)
        warn_of_absent_classes(calibration)
        self.rule_ = calibrate(calibration, held.X, training)

    def _adopt(self, trained: Trained, labels: NDArray[Any]) -> None:
        self._trained, self.estimator_ = trained, trained.classifier
        self.classes_ = self._all_classes(labels)

    def predict_set(self, X: Any, ids: Keys = None, *, by: Keys = None) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        probabilities = self._posteriors(X)
        return self.rule_.predict_set(probabilities, ids, features=X, by=self._subgroups(X, by))

    def predict_proba(self, X: Any) -> Floats:
        """The classifier's posteriors (n, c), after any recalibration or the blend of `local`."""
        probabilities = self._posteriors(X)
        return self.rule_._recalibrated(probabilities)

    def _posteriors(self, X: Any) -> Floats:
        """What `rule_` is applied to."""
        check_is_fitted(self, "classes_")
        return self._trained.posteriors(X, self.classes_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class (n,)."""
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, by: Keys = None
    ) -> float:
        """The sets' mean u65: 1 for the true class alone, 0.65 for a pair with it, 0 for a miss.

        Accuracy would ignore the rule, and coverage would favour selecting every class. A label
        that is none of `classes_` is a miss.
        """
        return mean_u65(self.predict_set(X, by=by), self.rule_.classes, y, sample_weight)

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` routes metadata to the classifier's `fit`."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=to_fit)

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

    def _subgroups(self, X: Any, by: Keys) -> Any:
        """`by` itself, or the column of X that it names, now or in `fit`."""
        by = self._by_column if by is None else by
        if not isinstance(by, str):
            return by
        if by not in (names := column_names(X) or []):
            raise unknown_name("column of X for `by`", by, map(str, names))
        return X[by]

    def _routed(self, params: dict[str, Any], groups: Keys, n: int) -> dict[str, Any]:
        """The arguments for the classifier's `fit`."""
        params = {name: value for name, value in params.items() if value is not None}
        if already_trained(self.estimator):
            if params:
                message = f"The classifier is fitted already, so {some_of(params)} has no effect."
                warnings.warn(message, InputWarning, stacklevel=3)
            return {}
        if np.ndim(weights := params.get("sample_weight", 1)) and len(weights) != n:
            raise InputError(f"There are {n} rows but {len(weights)} weights.")
        if not get_config()["enable_metadata_routing"]:
            return params
        if groups is not None and get_routing_for_object(self.estimator).consumes(
            "fit", ["groups"]
        ):
            params["groups"] = groups
        return process_routing(self, "fit", **params).estimator.fit

    def _split(self, n: int, groups: Ints | None, seed: int) -> tuple[Ints, Ints]:
        """Not stratified: a split that reads the labels would leave the rows not exchangeable."""
        if not (isinstance(self.calibration_size, Real) and 0 < float(self.calibration_size) < 1):
            raise InputError(
                f"calibration_size must be above 0 and below 1, not {self.calibration_size!r}."
            )
        count = count_groups(n, groups)
        if (held := math.ceil(as_fraction(self.calibration_size) * count)) >= count:
            size = f"n_samples={n}" if groups is None else counted(count, "group")
            raise InputError(f"With {size}, no row is left to train the classifier.")
        calibration, training = split_off(n, held, derive_seed(seed, "calibration"), groups)
        return training, np.sort(calibration)

    def _all_classes(self, labels: NDArray[Any]) -> NDArray[Any]:
        known = self._trained.classes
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


def _warn_if_weights(ids: list[object] | None) -> None:
    """Other estimators take weights as the third argument of `fit`."""
    numbers = np.array(ids) if ids and all(isinstance(id_, Real) for id_ in ids) else None
    if numbers is not None and ((numbers % 1).any() or len(np.unique(numbers)) < len(numbers) / 2):
        warnings.warn(
            "The ids look like weights. The third argument of fit is `ids`: pass weights as "
            "sample_weight=.",
            InputWarning,
            stacklevel=3,
        )


def _warn_if_seen(rows: LabelledRows) -> None:
    if rows.correct.all() and len(rows) >= _SUSPICIOUSLY_MANY_RIGHT:
        warnings.warn(
            f"The fitted classifier is right on all {len(rows)} calibration rows. If it was "
            "trained on them, the sets will be too small and no guarantee holds.",
            InputWarning,
            stacklevel=3,
        )


def mean_u65(mask: Bools, classes: Classes, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
    columns = label_columns(column_or_1d(y), classes, len(mask), others=True)
    covered = mask[np.arange(len(mask)), columns] & (columns >= 0)
    gains = covered * u65_gain(np.maximum(mask.sum(axis=1), 1))
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    return float(np.average(gains, weights=weights))
