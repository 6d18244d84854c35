"""What the meta-estimators share: training a classifier, and keeping rows back to calibrate."""

from abc import ABCMeta, abstractmethod
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from setrules.api.estimators.callers import refuse_earlier_steps, refuse_withheld_groups
from setrules.api.estimators.classifiers import Trained, check_classifier, is_frozen
from setrules.api.estimators.scoring import mean_u65
from setrules.api.estimators.training import Training
from setrules.base.arrays import Bools, Floats, column_names
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.names import some_of, unknown_name
from setrules.fitting.fit import fit
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goal import Goal
from setrules.fitting.threshold.full_sets import FullSets
from setrules.inputs.arguments import checked_ids, refuse_other_row_order, warn_of_absent_classes
from setrules.inputs.keys import (
    Keys,
    as_texts,
    checked_keys,
    ids_repeat,
    named_keys,
    names_groups,
    says_independent,
)
from setrules.inputs.new_rows import ranked_names
from setrules.rules.rows import LabelledRows

_SUSPICIOUSLY_MANY_RIGHT = 100


class SetWrapper(ClassifierMixin, MetaEstimatorMixin, BaseEstimator, metaclass=ABCMeta):
    """A classifier and a fitted rule on its posteriors. A subclass says how the rule is fitted."""

    estimator: Any
    recalibrate: str | None
    calibration_size: float
    random_state: Any
    rule_: FittedRule

    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's splitters do

    @abstractmethod
    def _fit_rule(self, rows: Training, seed: int) -> FittedRule:
        """Train the classifier on some of the rows, and fit the rule on the others."""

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
        """Train the classifier unless it is frozen, then calibrate.

        For `ids`, `groups` and `by` see `fit_rule`. `by` may also name a column of a data frame X,
        which `predict_set` then reads too. `params`, such as `sample_weight`, go to the
        classifier's `fit`, or are routed there if scikit-learn's metadata routing is on. In the
        calibration every row counts once.
        """
        if hasattr(self, "rule_"):
            del self.rule_  # if this fit fails, the old rule must not outlive it
        refuse_earlier_steps(self)
        check_classifier(self.estimator)
        refuse_other_row_order(X, y, ids, groups, by, *params.values())
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        self._by_column = by if isinstance(by, str) else None
        by = self._subgroups(X, by)
        if groups is None:
            _refuse_repeated_id_columns(X, by)
        keys = _checked_keys(len(labels), ids, groups, by)
        arguments = self._classifier_arguments(params, groups, len(labels))
        self._key_names = named_keys(groups=groups, by=by)
        self.rule_ = self._fit_rule(Training(X, labels, arguments, keys), self._seed())
        return self

    def predict_set(self, X: Any, ids: Keys = None, *, by: Keys = None) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        posteriors = self._posteriors(X)
        refuse_other_row_order(X, ids, by)
        return self.rule_.predict_set(posteriors, ids, features=X, by=self._subgroups(X, by))

    def predict_classes(self, X: Any, ids: Keys = None, *, by: Keys = None) -> list[list[Any]]:
        """Each row's set as a list of class names, likeliest first."""
        sets = self.predict_set(X, ids, by=by)
        return ranked_names(self.classes_.tolist(), self.predict_proba(X), sets)

    def predict_proba(self, X: Any) -> Floats:
        """The classifier's posteriors (n, c), after any recalibration or the blend of `local`."""
        posteriors = self._posteriors(X)
        return self.rule_.predict_proba(posteriors, features=X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class (n,)."""
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, by: Keys = None
    ) -> float:
        """The sets' mean u65: 1 for the true class alone, 0.65 for a pair with it, 0 for a miss.

        Accuracy would ignore the rule, and coverage would favour selecting every class. A label
        that is none of `classes_` is a miss. A rule that draws from ids gets the rows' positions.
        """
        refuse_other_row_order(X, y, sample_weight)
        n_rows = len(self._posteriors(X))
        sets = self.predict_set(X, range(n_rows), by=by)
        return mean_u65(sets, self.rule_.classes, y, sample_weight)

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

    def __sklearn_clone__(self) -> Self:
        # A search clones before it starts other processes, in which its callers are out of sight.
        refuse_earlier_steps(self)
        refuse_withheld_groups(self)
        return super().__sklearn_clone__()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        classifier = self.estimator
        if isinstance(classifier, FrozenEstimator):
            classifier = classifier.estimator
        if hasattr(classifier, "__sklearn_tags__"):
            tags.input_tags = replace(get_tags(classifier).input_tags, pairwise=False)
        return tags

    def _train(self, rows: Training, seed: int) -> tuple[Training | None, Training]:
        """Set `estimator_`. Return the rows that trained it, if any, and those that are left."""
        if is_frozen(self.estimator):
            self._adopt(Trained(self.estimator, np.asarray(self.estimator.classes_)), rows.y)
            return None, rows
        training, held = rows.split(self.calibration_size, seed)
        self._adopt(training.train(self.estimator), rows.y)
        return training, held

    def _adopt(self, trained: Trained, labels: NDArray[Any]) -> None:
        self._trained = trained
        self.estimator_ = trained.classifier
        self.classes_ = _all_classes(trained.classes, labels, frozen=is_frozen(self.estimator))

    def _calibration_rows(self, held: Training) -> LabelledRows:
        rows = held.labelled(self._trained.posteriors(held.X, self.classes_), self.classes_)
        if is_frozen(self.estimator) and len(rows) >= _SUSPICIOUSLY_MANY_RIGHT:
            _warn_if_always_right(rows)
        warn_of_absent_classes(rows)
        return rows

    def _fitted(
        self,
        goal: Goal,
        rows: LabelledRows,
        instead: FullSets | None,
        teaching: LabelledRows | None = None,
    ) -> FittedRule:
        """Meet the goal or, if the rows are too few for it, select every class `instead`.

        Full sets keep the guarantee, and let a search go on past a level that is out of reach.
        """
        names = self._key_names
        try:
            return fit(goal, rows, recalibrate=self.recalibrate, teaching=teaching, key_names=names)
        except TooFewRows as error:
            if instead is None:
                raise
            warn(f"{error} Every set will hold every class.")
        return fit(instead, rows, key_names=names)

    def _posteriors(self, X: Any) -> Floats:
        """What `rule_` is applied to."""
        check_is_fitted(self)
        return self._trained.posteriors(X, self.classes_)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _subgroups(self, X: Any, by: Keys) -> Any:
        """`by` itself, or the column of X that it names, now or in `fit`."""
        if by is None:
            by = self._by_column
        if not isinstance(by, str):
            return by
        names = column_names(X) or []
        if by not in names:
            raise unknown_name("column of X for `by`", by, map(str, names))
        return X[by]

    def _classifier_arguments(self, params: dict[str, Any], groups: Keys, n: int) -> dict[str, Any]:
        """The arguments for the classifier's `fit`."""
        params = {name: value for name, value in params.items() if value is not None}
        if is_frozen(self.estimator):
            if params:
                raise InputError(
                    f"The classifier is frozen, so {some_of(params)} would have no effect: each "
                    "calibration row counts once. Leave it out, or pass an unfitted classifier."
                )
            return {}
        weights = params.get("sample_weight", 1)
        if np.ndim(weights) and len(weights) != n:
            raise InputError(f"There are {n} rows but {len(weights)} weights.")
        if not get_config()["enable_metadata_routing"]:
            return params
        takes_groups = get_routing_for_object(self.estimator).consumes("fit", ["groups"])
        if takes_groups and groups is not None and not says_independent(groups):
            params["groups"] = groups
        return process_routing(self, "fit", **params).estimator.fit


def _all_classes(known: NDArray[Any], labels: NDArray[Any], frozen: bool) -> NDArray[Any]:
    """The classifier's classes, and any others among the labels.

    A frozen classifier's columns keep their places. Otherwise all are sorted, as they would be
    had the split left a row of each class for training.
    """
    unseen = sorted(set(labels.tolist()) - set(known.tolist()))
    if not unseen:
        return known
    names = some_of([repr(name) for name in unseen])
    mixes_text_and_numbers = isinstance(unseen[0], str) != isinstance(known.tolist()[0], str)
    if mixes_text_and_numbers or set(known.tolist()).isdisjoint(labels.tolist()):
        raise InputError(f"The labels {names} are unlike the classifier's classes, {known}.")
    warn(
        f"The classifier was trained on no row of the class {names}, which gets a column with "
        "probability 0."
    )
    classes = np.concatenate([known, np.array(unseen, dtype=labels.dtype)])
    return classes if frozen else np.sort(classes)


def _checked_keys(n: int, ids: Keys, groups: Keys, by: Keys) -> dict[str, Any]:
    if ids is None:
        return {"ids": None, **checked_keys(n, None, groups, by)}
    if np.iterable(ids) and not hasattr(ids, "shape"):
        ids = list(ids)  # it is read twice
    texts = checked_ids(ids, n)
    if _look_like_weights(ids, groups):
        raise InputError(
            "The third argument of fit is `ids`, and these look like weights. Pass weights as "
            "sample_weight=. Ids must be whole numbers or text. Ids that repeat need groups=, "
            'or groups="none" if the rows are independent.'
        )
    return {"ids": texts, **checked_keys(n, texts, groups, by)}


def _refuse_repeated_id_columns(X: Any, by: Keys) -> None:
    """A patient's rows would both train and calibrate. The column of subgroups may repeat."""
    for name in column_names(X) or []:
        if not names_groups(str(name)) or name == getattr(by, "name", None):
            continue
        ids = X[name]
        if ids_repeat(as_texts(ids, len(ids), name).tolist()):
            raise InputError(
                f"The ids in the column {name!r} repeat. If rows with one id belong together, as a "
                f"patient's do, pass groups=X[{name!r}]. If the rows are independent, pass "
                'groups="none".'
            )


def _look_like_weights(ids: Any, groups: Keys) -> bool:
    """Whether the ids are fractions, or a few numbers whose repeats `groups` does not explain."""
    if not all(isinstance(value, Real) for value in ids):
        return False
    numbers = np.asarray(ids)
    given = numbers[np.isfinite(numbers.astype(float))]
    if (given % 1).any():
        return True
    n_distinct = len(np.unique(given))
    if n_distinct >= len(given) / 2 or says_independent(groups):
        return False
    if groups is None:
        return True
    return len(set(zip(numbers.tolist(), groups, strict=False))) > n_distinct


def _warn_if_always_right(rows: LabelledRows) -> None:
    """An easy problem gives this too, so it cannot be refused."""
    if rows.correct.all():
        warn(
            f"The frozen classifier is right on all {len(rows)} calibration rows. If it was "
            "trained on them, the sets will be too small and no guarantee holds."
        )
