"""`fit_rule` as a scikit-learn meta-estimator."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from setrules.api.estimators.classifiers import is_frozen
from setrules.api.estimators.training import Training
from setrules.api.estimators.wrapper import SetWrapper
from setrules.base.arrays import Bools
from setrules.base.errors import InputError
from setrules.base.seeds import derive_seed
from setrules.base.splits import assign_folds, count_groups
from setrules.fitting.fit import recalibrator_for
from setrules.fitting.fitted import FittedRule
from setrules.fitting.threshold.cross_conformal import CrossConformal, PooledFolds, check_for_cv
from setrules.fitting.threshold.full_sets import FullSets
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.target import Target
from setrules.inputs.arguments import (
    check_flags,
    checked_rows,
    refuse_other_row_order,
    with_features,
)
from setrules.inputs.keys import Keys
from setrules.rules.draws import Draws
from setrules.rules.registry import RuleLike, resolve_rule
from setrules.rules.rows import AnyRows, LabelledRows
from setrules.rules.rule import Rule

_INNER_FOLDS = 3
_DEFAULT_COVERAGE = 0.9


@dataclass(eq=False, repr=False)
class SetClassifier(SetWrapper):
    """A probabilistic classifier and a decision rule, which together predict sets of classes.

    Parameters
    ----------
    estimator : classifier with `predict_proba`
        It is cloned, and trained on the rows that do not calibrate. One in `FrozenEstimator`, or
        with no `fit`, is used as it is, and all rows calibrate: it must not have seen them. Any
        other fitted classifier is refused. A pipeline goes here, and not around this estimator.
    rule : str, function, class or instance
        As for `fit_rule`, with X as the features. A rule that is a class learns from an unfitted
        classifier's training rows, out of fold, which takes three more trainings. "local", "knn"
        and "pe_star" need numeric features and an unfitted classifier. At a threshold, "pe_star"
        is the paper's Algorithms 1 and 2; for any other goal its sets are first made nested.
    threshold, mean_size, costs, coverage, best_tradeoff
        At most one goal, as for `fit_rule`. With none, the coverage is 0.9. If there are too few
        rows for the coverage, a warning says so and every set holds every class.
    confidence, per_class, keep_top, break_ties, recalibrate, cross_fit, parameters
        As for `fit_rule`.
    cv : int, splitter or list of splits, optional
        Keep no rows back: train without each fold in turn, and make cross-conformal sets. They
        usually have about the coverage asked for. `rule_.guarantee` gives the lower, proven one.
    calibration_size : float
        The share of the rows that is kept from an unfitted classifier, at random.
    random_state : int, RandomState or None
        For that split and for the rule's draws.

    Attributes
    ----------
    classes_ : array of shape (c,)
    estimator_ : the fitted classifier
    rule_ : FittedRule
        It takes the classifier's posteriors and, if the rule needs them, X as `features`.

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
    break_ties: bool | None = None
    recalibrate: str | None = None
    cross_fit: bool = False
    parameters: Mapping[str, Any] | None = None
    cv: Any = None
    calibration_size: float = 0.25
    random_state: Any = 0

    def predict_set(self, X: Any, ids: Keys = None, *, by: Keys = None) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        check_is_fitted(self)
        if self._cross is None:
            return super().predict_set(X, ids, by=by)
        refuse_other_row_order(X, ids, by)
        by_fold = [checked_rows(model.posteriors(X, self.classes_)) for model in self._fold_models]
        contents = partial(_contents, X)
        return self._cross.select(by_fold, contents, ids, self._subgroups(X, by))

    def _fit_rule(self, rows: Training, seed: int) -> FittedRule:
        goal = self._goal(seed)
        self._cross: CrossConformal | None = None
        if self.cv is not None:
            return self._fit_by_folds(goal, rows, seed)
        training, held = self._train(rows, seed)
        calibration = _for_rule(goal.rule, self._calibration_rows(held), held.X)
        teaching = self._teaching_rows(goal.rule, training)
        return self._fitted(goal, calibration, FullSets(asked=goal.target.given), teaching)

    def _goal(self, seed: int) -> ThresholdGoal:
        check_flags(keep_top=self.keep_top, break_ties=self.break_ties, cross_fit=self.cross_fit)
        rule = resolve_rule(self.rule, self.parameters, self.keep_top, seed)
        target = Target(**{field.name: getattr(self, field.name) for field in fields(Target)})
        if rule.has_threshold and not target.choices:
            target = replace(target, coverage=_DEFAULT_COVERAGE)
        recalibrator_for(self.recalibrate)  # a wrong name is refused before any training
        return ThresholdGoal(
            rule=rule, target=target, break_ties=self.break_ties, cross_fit=self.cross_fit
        )

    def _fit_by_folds(self, goal: ThresholdGoal, rows: Training, seed: int) -> FittedRule:
        """Fit the cross-conformal sets, and return a rule on the pooled folds, for `rule_`."""
        check_for_cv(goal, recalibrates=self.recalibrate not in (None, "none"))
        if is_frozen(self.estimator):
            raise InputError("cv trains the classifier on each fold, so it needs an unfitted one.")
        folds = rows.folds(self.cv, seed)
        self._adopt(rows.train(self.estimator), rows.y)
        out_of_fold, self._fold_models = rows.out_of_fold(self.estimator, folds, self.classes_)
        self._cross = CrossConformal.fit(goal, out_of_fold, partial(_contents, rows.X))
        asked = {**goal.target.given, "cv": len(self._fold_models)}
        guarantee = self._cross.guarantee
        pooled = PooledFolds(
            rule=goal.rule,
            target=goal.target,
            break_ties=self._cross.tie_draws is not None,
            asked=asked,
            guarantee=guarantee,
        )
        return self._fitted(pooled, out_of_fold, FullSets(asked=asked, guarantee=guarantee))

    def _teaching_rows(self, rule: Rule, training: Training | None) -> LabelledRows | None:
        """The classifier's training rows, if the rule is to learn from them."""
        if training is None:
            if "neighbours" in rule.needs:
                raise InputError(
                    f"The rule {rule.name} learns from the training rows, so it needs an unfitted "
                    "classifier."
                )
            return None
        # One parameter is not worth three more trainings: it is tuned on some calibration rows.
        if not rule.learns or rule.fallback:
            return None
        return self._out_of_fold(rule, training)

    def _out_of_fold(self, rule: Rule, training: Training) -> LabelledRows:
        """The training rows, each with the posteriors of a classifier that has not seen it."""
        n = len(training.y)
        if count_groups(n, training.groups) < 2:
            raise InputError(f"The rule {rule.name} cannot learn from n_samples={n} in one group.")
        random = np.random.default_rng(derive_seed(rule.draws.seed, "folds"))
        groups = np.arange(n) if training.groups is None else training.groups
        folds = assign_folds(training.y, groups, _INNER_FOLDS, random)
        rows, _ = training.out_of_fold(self.estimator, folds, self.classes_)
        return _for_rule(rule, rows, training.X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(InputError):  # `fit` reports a wrong rule
            if resolve_rule(self.rule).needs_features:
                tags.input_tags.sparse = False
        return tags


def _for_rule(rule: Rule, rows: AnyRows, X: Any) -> AnyRows:
    return with_features(rows, X, rule.name) if rule.needs_features else rows


def _contents(X: Any) -> list[str]:
    """A text for each row of X that is the same for equal rows."""
    if issparse(X):
        X = X @ np.random.default_rng(0).random(X.shape[1])
    try:
        numbers = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        return [str(row) for row in np.asarray(X, dtype=object).tolist()]
    digests = Draws().of(numbers.reshape(len(numbers), -1), ids=None)
    return [str(digest) for digest in digests.tolist()]
