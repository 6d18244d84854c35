"""scikit-learn meta-estimators that answer with sets."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from setrules.api.fitting import fitted_limits
from setrules.api.training import Trained, Training, already_trained
from setrules.api.wrapper import Calibrator, SetWrapper
from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError, InputWarning, TooFewRows
from setrules.base.folds import assign_folds
from setrules.base.seeds import derive_seed
from setrules.fitting.checks import AnyRows, check_flags, checked_rows, with_features
from setrules.fitting.cross_conformal import CrossConformal, check_for_cv
from setrules.fitting.cut_rule import CutRule
from setrules.fitting.cuts import SubgroupCuts
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal
from setrules.fitting.keys import Keys
from setrules.fitting.procedure import Procedure
from setrules.fitting.splits import count_groups
from setrules.rules.recalibration.rule import recalibrated
from setrules.rules.registry import RuleLike, resolve_rule
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule

_INNER_FOLDS = 3
_DEFAULT_COVERAGE = 0.9


@dataclass(eq=False, repr=False)
class SetClassifier(SetWrapper):
    """A probabilistic classifier and a decision rule, which together predict sets of classes.

    Parameters
    ----------
    estimator : classifier with `predict_proba`
        An unfitted one is cloned and trained on the rows that do not calibrate. A fitted one is
        used as it is, and all rows calibrate: it must not have seen them. `clone`, and so
        `GridSearchCV`, forgets a fit unless the classifier is wrapped in `FrozenEstimator`.
    rule : str, function, class or instance
        As for `fit_rule`, with X as the features. A rule that is a class learns from an unfitted
        classifier's training rows, out of fold, which takes three more trainings. "local", "knn"
        and "pe_star" need numeric features and an unfitted classifier. At a threshold, "pe_star"
        is the paper's Algorithms 1 and 2; for any other goal its sets are first made nested.
    threshold, mean_size, costs, coverage, best_tradeoff
        At most one goal, as for `fit_rule`. With none, the coverage is 0.9. If there are too few
        rows for the coverage, a warning says so and every set holds every class.
    confidence, per_class, keep_top, break_ties, recalibrate, parameters
        As for `fit_rule`.
    cv : int or splitter, optional
        Keep no rows back: train on each of so many folds, and make cross-conformal sets. They
        usually have about the coverage asked for, but only 1 - 2 (1 - coverage) is proven.
    calibration_size : float
        The share of the rows that is kept from an unfitted classifier, at random.
    random_state : int, RandomState or None
        For that split and for the rule's draws.

    Attributes
    ----------
    classes_ : array of shape (c,)
    estimator_ : the fitted classifier
    rule_ : FittedRule

    References
    ----------
    Le Capitaine (2014), A unified view of class-selection with probabilistic classifiers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> import setrules
    >>> X, y = load_iris(return_X_y=True)
    >>> model = setrules.SetClassifier(GaussianNB(), "ha", mean_size=1.2).fit(X, y)
    >>> model.predict_set(X[[0, 70]])
    array([[ True, False, False],
           [False,  True,  True]])
    """

    estimator: Any
    rule: RuleLike = "ha"
    _: KW_ONLY
    threshold: float | None = None
    mean_size: float | None = None
    costs: Sequence[float] | None = None
    coverage: float | None = None
    best_tradeoff: bool = False
    confidence: float | None = None
    per_class: bool = False
    keep_top: bool = False
    break_ties: bool = False
    recalibrate: str | None = None
    parameters: Mapping[str, Any] | None = None
    cv: Any = None
    calibration_size: float = 0.25
    random_state: Any = 0

    def _posteriors(self, X: Any) -> Floats:
        probabilities = super()._posteriors(X)
        return self._learned.posteriors(_for_rule(self._learned, Rows(probabilities), X))

    def predict_set(self, X: Any, ids: Keys = None, *, by: Keys = None) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        check_is_fitted(self)
        if self._cross is None:
            return super().predict_set(X, ids, by=by)
        cross, models = self._cross
        by_fold = [checked_rows(model.posteriors(X, self.classes_)) for model in models]
        return cross.select(by_fold, ids, self._subgroups(X, by))

    def _procedure(self, seed: int) -> Procedure:
        check_flags(keep_top=self.keep_top, break_ties=self.break_ties)
        rule = resolve_rule(self.rule, self.parameters, self.keep_top, seed)
        goal = Goal(**{field.name: getattr(self, field.name) for field in fields(Goal)})
        if rule.has_threshold and not goal.choices:
            goal = replace(goal, coverage=_DEFAULT_COVERAGE)
        return Procedure(recalibrated(rule, self.recalibrate), goal, self.break_ties)

    def _calibrator(self, seed: int) -> Calibrator:
        return partial(self._calibrate, self._procedure(seed))

    def _fit(self, rows: Training, calibrate: Calibrator, seed: int) -> None:
        self._cross: tuple[CrossConformal, list[Trained]] | None = None
        if self.cv is None:
            return super()._fit(rows, calibrate, seed)
        check_for_cv(procedure := self._procedure(seed))
        if already_trained(self.estimator):
            raise InputError("cv trains the classifier on each fold, so it needs an unfitted one.")
        folds = rows.folds(self.cv, seed)
        self._adopt(rows.train(self.estimator), rows.y)
        out_of_fold, models = rows.out_of_fold(self.estimator, folds, self.classes_)
        pooled, cross = (
            calibrate(out_of_fold, rows.X, None),
            CrossConformal.fit(procedure, out_of_fold),
        )
        self.rule_ = replace(
            pooled, goal={**pooled.goal, "cv": len(models)}, guarantee=cross.guarantee
        )
        self._cross = cross, models

    def _calibrate(
        self, procedure: Procedure, rows: LabelledRows, X: Any, training: Training | None
    ) -> FittedRule:
        rule = procedure.rule
        if "neighbours" in rule.needs and not training:
            raise InputError(
                f"The rule {rule.name} learns from the training rows, so it needs an unfitted "
                "classifier."
            )
        rows = _for_rule(rule, rows, X)
        # One parameter is not worth three more trainings: it is tuned on some calibration rows.
        if rule.learns and training and not rule.fallback:
            rule = rule.aimed_at(procedure.goal.aim).fit(self._out_of_fold(rule, training))
        self._learned = rule
        rows = replace(rows, probabilities=rule.posteriors(rows))
        procedure = replace(procedure, rule=rule.after_revision)
        return _or_full_sets(procedure.fit, procedure.goal.given, rows)

    def _out_of_fold(self, rule: Rule, training: Training) -> LabelledRows:
        """The training rows, each with the posteriors of a classifier that has not seen it."""
        n, groups = len(training.y), training.keys["groups"]
        if count_groups(n, groups) < 2:
            raise InputError(f"The rule {rule.name} cannot learn from n_samples={n} in one group.")
        random = np.random.default_rng(derive_seed(rule.draws.seed, "folds"))
        groups = np.arange(n) if groups is None else groups
        folds = assign_folds(training.y, groups, _INNER_FOLDS, random)
        rows = training.out_of_fold(self.estimator, folds, self.classes_)[0]
        return _for_rule(rule, rows, training.X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(InputError):  # `fit` reports a wrong rule
            tags.input_tags.sparse &= not resolve_rule(self.rule).needs_features
        return tags


def _for_rule(rule: Rule, rows: AnyRows, X: Any) -> AnyRows:
    return with_features(rows, X, rule.name) if rule.needs_features else rows


def _or_full_sets(
    fit: Callable[[LabelledRows], FittedRule], goal: Mapping[str, Any], rows: LabelledRows
) -> FittedRule:
    """Full sets keep the guarantee, and let a search go on past a level that is out of reach."""
    try:
        return fit(rows)
    except TooFewRows as error:
        warnings.warn(f"{error} Every set will hold every class.", InputWarning, stacklevel=3)
        full = Procedure(resolve_rule("ha"), Goal(threshold=-np.inf)).fit(replace(rows, by=None))
        if rows.by is not None:
            full = replace(full, _selector=CutRule(resolve_rule("ha"), SubgroupCuts({})))
        return replace(full, goal=goal, guarantee="Every set holds every class.")


@dataclass(eq=False, repr=False)
class LimitClassifier(SetWrapper):
    """A probabilistic classifier and the least-cost rule that keeps to several limits at once.

    Parameters
    ----------
    estimator, calibration_size, random_state
        As for `SetClassifier`, whose attributes and methods this shares.
    error, mean_size, class_error, rejection
        At least one limit, as for `fit_limits`. If only errors are limited and there are too few
        rows, a warning says so and every set holds every class.
    calibration, confidence, class_cost, rejection_size, recalibrate
        As for `fit_limits`.

    References
    ----------
    Jrad, Grall-Maës and Beauseroy (2008), Supervised learning rule selection for multiclass
    decision with performance constraints.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> import setrules
    >>> X, y = load_digits(return_X_y=True)
    >>> model = setrules.LimitClassifier(LinearDiscriminantAnalysis(), error=0.05, mean_size=2)
    >>> model.fit(X, y).predict_set(X[:5]).shape
    (5, 10)
    """

    estimator: Any
    _: KW_ONLY
    error: float | None = None
    mean_size: float | None = None
    class_error: float | Mapping[Any, float] | None = None
    rejection: float | None = None
    calibration: str = "certified"
    confidence: float = 0.95
    class_cost: float | None = None
    rejection_size: int | None = None
    recalibrate: str | None = None
    calibration_size: float = 0.25
    random_state: Any = 0

    def _calibrator(self, seed: int) -> Calibrator:
        given = self.get_params(deep=False).items()
        own = ("estimator", "calibration_size", "random_state")
        goal = {name: value for name, value in given if name not in own and value is not None}
        fit = partial(fitted_limits, goal=goal, seed=seed)
        if self.mean_size is None and self.rejection is None:
            return lambda rows, *_: _or_full_sets(fit, goal, rows)
        return lambda rows, *_: fit(rows)  # full sets would break these limits
