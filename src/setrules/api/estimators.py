"""scikit-learn meta-estimators that answer with sets."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from setrules.api.fitting import fitted_rule
from setrules.api.limits import fitted_limits
from setrules.api.local import LocalPosteriors
from setrules.api.rows import LabelledRows
from setrules.api.wrapper import SetWrapper
from setrules.base.errors import InputError, InputWarning
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal
from setrules.fitting.guarantees import TooFewRows
from setrules.fitting.limits.problem import TooFewRowsForLimits
from setrules.fitting.procedure import Calibration
from setrules.rules.named_rules import resolve_rule
from setrules.rules.registry import RULES, RuleLike

_DEFAULT_COVERAGE = 0.9


class SetClassifier(SetWrapper):
    """A probabilistic classifier and a decision rule, which together predict sets of classes.

    Parameters
    ----------
    estimator : classifier with `predict_proba`
        An unfitted one is cloned and trained on the rows that do not calibrate. A fitted one is
        used as it is, and all rows calibrate: it must not have seen them. `clone`, and so
        `GridSearchCV`, forgets a fit unless the classifier is wrapped in `FrozenEstimator`.
    rule : str or function
        As for `curve`, or "local": `ha` on posteriors that are blended with a vote of the nearest
        training rows. That needs numeric features and an unfitted classifier.
    threshold, mean_size, costs, coverage, best_tradeoff
        At most one goal, as for `fit_rule`. With none, the coverage is 0.9. If there are too few
        rows for the coverage, a warning says so and every set holds every class.
    confidence, per_class, keep_top, break_ties, parameters
        As for `fit_rule`.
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

    def __init__(
        self,
        estimator: Any,
        rule: RuleLike = "ha",
        *,
        threshold: float | None = None,
        mean_size: float | None = None,
        costs: Sequence[float] | None = None,
        coverage: float | None = None,
        best_tradeoff: bool = False,
        confidence: float | None = None,
        per_class: bool = False,
        keep_top: bool = False,
        break_ties: bool = False,
        parameters: Mapping[str, float] | None = None,
        calibration_size: float = 0.25,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.rule = rule
        self.threshold = threshold
        self.mean_size = mean_size
        self.costs = costs
        self.coverage = coverage
        self.best_tradeoff = best_tradeoff
        self.confidence = confidence
        self.per_class = per_class
        self.keep_top = keep_top
        self.break_ties = break_ties
        self.parameters = parameters
        self.calibration_size = calibration_size
        self.random_state = random_state

    def _calibrator(self, seed: int) -> Callable[[LabelledRows], FittedRule]:
        rule = resolve_rule(
            "ha" if self.rule == "local" else self.rule, self.parameters, self.keep_top
        )
        goal = Goal(**{field.name: getattr(self, field.name) for field in fields(Goal)})
        if rule.kind != "utility" and not goal.choices:
            goal = replace(goal, coverage=_DEFAULT_COVERAGE)
        calibration = Calibration(rule, goal, self.keep_top, self.break_ties, seed)
        return partial(_or_full_sets, partial(fitted_rule, calibration), goal.given)

    def _classifier(self, seed: int) -> Any:
        if self.rule != "local":
            return self.estimator
        if hasattr(self.estimator, "classes_"):
            raise InputError(
                "The rule local learns from the training rows, so it needs an unfitted classifier."
            )
        return LocalPosteriors(self.estimator, seed)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse &= self.rule != "local"
        return tags


def _or_full_sets(
    fit: Callable[[LabelledRows], FittedRule], goal: Mapping[str, Any], rows: LabelledRows
) -> FittedRule:
    """Full sets keep the guarantee, and let a search go on past a level that is out of reach."""
    try:
        return fit(rows)
    except (TooFewRows, TooFewRowsForLimits) as error:
        warnings.warn(f"{error} Every set will hold every class.", InputWarning, stacklevel=3)
        full = fitted_rule(Calibration(RULES["ha"], Goal(threshold=-np.inf)), rows)
        return replace(full, goal=goal, guarantee="Every set holds every class.")


class LimitClassifier(SetWrapper):
    """A probabilistic classifier and the least-cost rule that keeps to several limits at once.

    Parameters
    ----------
    estimator, calibration_size, random_state
        As for `SetClassifier`, whose attributes and methods this shares.
    error, mean_size, class_error, rejection
        At least one limit, as for `fit_limits`. If only errors are limited and there are too few
        rows, a warning says so and every set holds every class.
    calibration, confidence, class_cost, rejection_size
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

    def __init__(
        self,
        estimator: Any,
        *,
        error: float | None = None,
        mean_size: float | None = None,
        class_error: float | Mapping[Any, float] | None = None,
        rejection: float | None = None,
        calibration: str = "certified",
        confidence: float = 0.95,
        class_cost: float | None = None,
        rejection_size: int | None = None,
        calibration_size: float = 0.25,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.error = error
        self.mean_size = mean_size
        self.class_error = class_error
        self.rejection = rejection
        self.calibration = calibration
        self.confidence = confidence
        self.class_cost = class_cost
        self.rejection_size = rejection_size
        self.calibration_size = calibration_size
        self.random_state = random_state

    def _calibrator(self, seed: int) -> Callable[[LabelledRows], FittedRule]:
        given = self.get_params(deep=False).items()
        own = ("estimator", "calibration_size", "random_state")
        goal = {name: value for name, value in given if name not in own and value is not None}
        fit = partial(fitted_limits, goal=goal, seed=seed)
        if self.mean_size is None and self.rejection is None:
            return partial(_or_full_sets, fit, goal)
        return fit  # full sets would break these limits
