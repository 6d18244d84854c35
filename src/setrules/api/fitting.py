"""Fitting a rule to labelled posteriors."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from setrules.fitting.checks import (
    checked_labelled_rows,
    checked_seed,
    warn_of_absent_classes,
    with_features,
)
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal
from setrules.fitting.procedure import Procedure
from setrules.rules.registry import RuleLike, resolve_rule


def fit_rule(
    probabilities: ArrayLike,
    labels: ArrayLike,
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
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, Any] | None = None,
    ids: Iterable[object] | None = None,
    features: Any = None,
    seed: int = 0,
) -> FittedRule:
    """Set a rule's threshold for one goal, on rows that the classifier never saw.

    Give one of `threshold`, `mean_size`, `costs`, `coverage` and `best_tradeoff`. The utility
    rules take none. A rule that learns, such as `pe` without its lambda, is fitted on up to a third
    of the rows, which are then used for nothing else.

    Parameters
    ----------
    probabilities, labels, rule, classes, parameters
        Shapes (n, c) and (n,). As for `curve`. The rule may also be a class or an instance with
        the methods `fit(probabilities, labels)` and `scores(probabilities)`.
    threshold : float
        Select the classes whose score is above it.
    mean_size : float
        The largest sets whose mean size on these rows is at most this.
    costs : (error, selection) or (error, selection, correct)
        As for `threshold_for_costs`.
    coverage : float
        Guarantee that a new row's set holds its true class with this probability.
    best_tradeoff : bool
        As for `threshold_for_tradeoff`.
    confidence : float, optional
        Make the guarantee hold for this share of calibration samples, not only on average.
    per_class : bool
        Make the guarantee hold within each class.
    keep_top : bool
        Always select the likeliest class, so that no set is empty.
    break_ties : bool
        For a coverage or a mean size, keep scores equal to the cut in a random share of the rows.
    ids : n values, optional
        Random draws come from a row's id, or without ids from its posteriors.
    features : array or data frame of shape (n, d), optional
        For a rule that takes them.
    seed : int
        For the random draws, and for the rows from which a rule learns.

    References
    ----------
    Le Capitaine (2014), section 5.2; Sadinle, Lei and Wasserman (2019), Least ambiguous set-valued
    classifiers with bounded error levels.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.6, 0.4]]
    >>> rule = setrules.fit_rule(p, ["a", "a", "b", "b"], "lac", coverage=0.8, classes=["a", "b"])
    >>> rule.threshold
    0.4
    >>> rule.predict_set([[0.55, 0.45], [0.1, 0.9]])
    array([[ True,  True],
           [False,  True]])
    """
    goal = Goal(threshold, mean_size, costs, coverage, confidence, per_class, best_tradeoff)
    found = resolve_rule(rule, parameters, keep_top, checked_seed(seed))
    procedure = Procedure(found, goal, break_ties)
    rows = checked_labelled_rows(probabilities, labels, classes, ids)
    if found.needs_features:
        rows = with_features(rows, features, found.name)
    if not per_class:  # a cut per class has its own warning
        warn_of_absent_classes(rows)
    return procedure.fit(rows)
