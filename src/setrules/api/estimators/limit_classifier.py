"""`fit_limits` as a scikit-learn meta-estimator."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from setrules.api.estimators.training import Training
from setrules.api.estimators.wrapper import SetWrapper
from setrules.fitting.fitted import FittedRule
from setrules.fitting.limits.goal import LimitsGoal
from setrules.fitting.threshold.full_sets import FullSets

_NOT_OF_THE_GOAL = ("estimator", "recalibrate", "calibration_size", "random_state")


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

    def _fit_rule(self, rows: Training, seed: int) -> FittedRule:
        parameters = self.get_params(deep=False).items()
        limits = {name: value for name, value in parameters if name not in _NOT_OF_THE_GOAL}
        goal = LimitsGoal(arguments=limits, seed=seed)
        _, held = self._train(rows, seed)
        limits_sizes = self.mean_size is not None or self.rejection is not None
        instead = None if limits_sizes else FullSets(asked=goal.given)
        return self._fitted(goal, self._calibration_rows(held), instead)
