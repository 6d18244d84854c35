"""The least-cost rule under several limits, as a `FittedRule`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from setrules.curves.metrics import Sets
from setrules.fitting.checks import checked_labelled_rows, checked_seed, warn_of_absent_classes
from setrules.fitting.expectation import discounted_coverage, measure
from setrules.fitting.fitted import FittedRule
from setrules.fitting.limits import rule as limits
from setrules.fitting.selectors import LimitSelector
from setrules.rules.rows import LabelledRows


def fit_limits(
    probabilities: ArrayLike,
    labels: ArrayLike,
    *,
    error: float | None = None,
    mean_size: float | None = None,
    class_error: float | Mapping[Any, float] | None = None,
    rejection: float | None = None,
    calibration: str = "certified",
    confidence: float = 0.95,
    class_cost: float | None = None,
    rejection_size: int | None = None,
    classes: Iterable[Hashable] | None = None,
    ids: Iterable[object] | None = None,
    seed: int = 0,
) -> FittedRule:
    """The rule with the least error + class_cost (mean size - 1) that keeps to all the limits.

    Limits that cannot be met raise `InputError`, which gives the nearest that can.

    Parameters
    ----------
    probabilities, labels, classes, ids, seed
        Shapes (n, c) and (n,), of rows that the classifier never saw. As for `fit_rule`.
    error : float, optional
        Limit on the share of sets that lack the true class.
    mean_size : float, optional
        Limit on the mean number of classes in a set.
    class_error : float or dict, optional
        Limit on the error within each class: one for all, or by class.
    rejection : float, optional
        Limit on the share of sets with `rejection_size` classes or more (by default, all c).
    calibration : "certified", "empirical" or "plugin"
        Meet the limits on the population with probability `confidence`, or on these labels, or
        under the posteriors themselves.
    class_cost : float, optional
        The cost of each class after the first, where an error costs 1. By default 0.5, which gives
        the smallest sets; or 0, which gives the fewest errors, if only sizes are limited.

    References
    ----------
    Jrad, Grall-Maës and Beauseroy (2008), Supervised learning rule selection for multiclass
    decision with performance constraints.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]]
    >>> rule = setrules.fit_limits(p, [0, 1, 1], error=0.1, mean_size=1.5, calibration="empirical")
    >>> rule.predict_set([[0.55, 0.45], [0.7, 0.3]])
    array([[ True,  True],
           [ True, False]])
    """
    rows = checked_labelled_rows(probabilities, labels, classes, ids)
    warn_of_absent_classes(rows)
    goal = {
        "error": error,
        "mean_size": mean_size,
        "class_error": class_error,
        "rejection": rejection,
        "calibration": calibration,
        "confidence": confidence,
        "class_cost": class_cost,
        "rejection_size": rejection_size,
    }
    return fitted_limits(rows, goal, checked_seed(seed))


def fitted_limits(rows: LabelledRows, goal: Mapping[str, Any], seed: int) -> FittedRule:
    """`goal` holds arguments of `fit_limits`, with None for those that were not given."""
    given = {name: value for name, value in goal.items() if value is not None}
    rule = limits.fit_limits(
        rows.probabilities, rows.labels, rows.classes, ids=rows.ids, seed=seed, **given
    )
    if rule.confidence is None:
        given.pop("confidence", None)
    selector = LimitSelector(rule)
    sets = Sets.from_mask(selector.select(rows), rows.labels)
    expected = measure(sets, len(rows.classes)) | {"rejection": rule.expected["rejection"]}
    if rule.fitted_per_class.any():
        expected |= discounted_coverage(sets, rule.fitted_per_class)
    return FittedRule(rows.classes, given, rule.guarantee, expected, selector, rule.uses_ids)
