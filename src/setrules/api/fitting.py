"""Fitting a rule to labelled posteriors, for one goal, under several limits, or for triage."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from setrules.fitting.fit import fit
from setrules.fitting.fitted import FittedRule
from setrules.fitting.limits.goal import LimitsGoal
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.target import Target
from setrules.fitting.triage.goal import TriageGoal
from setrules.inputs.arguments import (
    check_flags,
    checked_labelled_rows,
    checked_seed,
    refuse_other_row_order,
    warn_of_absent_classes,
    warn_of_unlisted_labels,
    with_features,
)
from setrules.inputs.keys import Keys, named_keys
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
    break_ties: bool | None = None,
    recalibrate: str | None = None,
    cross_fit: bool = False,
    class_mix: Mapping[Any, float] | ArrayLike | None = None,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, Any] | None = None,
    ids: Iterable[object] | None = None,
    features: Any = None,
    groups: Keys = None,
    by: Keys = None,
    softmax: bool = False,
    rescale: bool = False,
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
        the method `scores(probabilities)` and, if it learns, `fit(probabilities, labels)`.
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
    break_ties : bool, optional
        Meet a coverage or a mean size exactly, by a random draw for each row. By default that is
        done for a coverage if the sets would otherwise be over a tenth larger.
    recalibrate : "temperature", "matrix", "shape", "auto" or "none", optional
        Apply the rule to better posteriors, from a map that is fitted on up to a third of the rows.
        "auto" takes the map that gives the smallest sets. Every guarantee still holds. Costs get
        "auto" by default, and the other goals "none".
    cross_fit : bool
        Let all rows teach the map and the rule, and out of fold also set the cut. The sets are
        smaller, but the coverage has no proof. It implies "auto" and the exact cut.
    class_mix : dict by class, or c numbers, optional
        The share or count of each class among new rows, if that differs from these rows'. It goes
        with a coverage, costs or a threshold.
    ids : n values, optional
        They let equal rows get different random draws, which come from a row's posteriors and id.
    features : array or data frame of shape (n, d), optional
        For a rule that takes them.
    groups : n values, optional
        Rows with one value belong together, as a patient's do. No split divides a group, and the
        guarantee is for a row of a new group. "none" says that rows are independent though their
        ids repeat.
    by : n values, optional
        A key that new rows have too, such as a site. The coverage then holds for each value.
    softmax, rescale : bool
        The rows are logits, or are to be divided by their sums. The rule remembers that.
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
    >>> round(rule.threshold, 6)
    0.4
    >>> rule.predict_set([[0.55, 0.45], [0.1, 0.9]])
    array([[ True,  True],
           [False,  True]])
    """
    check_flags(keep_top=keep_top, break_ties=break_ties, cross_fit=cross_fit)
    target = Target(
        threshold=threshold,
        mean_size=mean_size,
        costs=costs,
        coverage=coverage,
        confidence=confidence,
        per_class=per_class,
        best_tradeoff=best_tradeoff,
    )
    found = resolve_rule(rule, parameters, keep_top, checked_seed(seed))
    goal = ThresholdGoal(
        rule=found, target=target, break_ties=break_ties, cross_fit=cross_fit, class_mix=class_mix
    )
    rows = checked_labelled_rows(
        probabilities,
        labels,
        classes,
        ids=ids,
        groups=groups,
        by=by,
        softmax=softmax,
        rescale=rescale,
    )
    if found.needs_features:
        refuse_other_row_order(probabilities, features)
        rows = with_features(rows, features, found.name)
    if coverage is not None and (rescale or softmax):
        warn_of_unlisted_labels(rows, coverage)
    if not per_class:  # a cut per class has its own warning
        warn_of_absent_classes(rows)
    key_names = named_keys(groups=groups, by=by)
    return fit(
        goal, rows, recalibrate=recalibrate, softmax=softmax, rescale=rescale, key_names=key_names
    )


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
    recalibrate: str | None = None,
    classes: Iterable[Hashable] | None = None,
    ids: Iterable[object] | None = None,
    groups: Keys = None,
    by: Keys = None,
    softmax: bool = False,
    rescale: bool = False,
    seed: int = 0,
) -> FittedRule:
    """The rule with the least error + class_cost (mean size - 1) that keeps to all the limits.

    Limits that cannot be met raise `InputError`, which gives the nearest that can.

    Parameters
    ----------
    probabilities, labels, classes, ids, recalibrate, softmax, rescale, seed
        Shapes (n, c) and (n,), of rows that the classifier never saw. As for `fit_rule`.
    groups : n values, optional
        As for `fit_rule`. One random row of each group is used. `by` is refused.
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
    limits = {
        "error": error,
        "mean_size": mean_size,
        "class_error": class_error,
        "rejection": rejection,
        "calibration": calibration,
        "confidence": confidence,
        "class_cost": class_cost,
        "rejection_size": rejection_size,
    }
    goal = LimitsGoal(arguments=limits, seed=checked_seed(seed))
    rows = checked_labelled_rows(
        probabilities,
        labels,
        classes,
        ids=ids,
        groups=groups,
        by=by,
        softmax=softmax,
        rescale=rescale,
    )
    warn_of_absent_classes(rows)
    key_names = named_keys(groups=groups)
    return fit(
        goal, rows, recalibrate=recalibrate, softmax=softmax, rescale=rescale, key_names=key_names
    )


def fit_triage(
    probabilities: ArrayLike,
    labels: ArrayLike,
    *,
    answer_error: float,
    list_error: float | None = None,
    max_size: int | None = None,
    confidence: float = 0.95,
    unknown_label: str | int | None = None,
    recalibrate: str | None = None,
    classes: Iterable[Hashable] | None = None,
    ids: Iterable[object] | None = None,
    groups: Keys = None,
    by: Keys = None,
    softmax: bool = False,
    rescale: bool = False,
    seed: int = 0,
) -> FittedRule:
    """Answer where the classifier is sure, else list a few classes, else hand the row off.

    The rule answers, and then lists, as many rows as the limits allow. An action that cannot be
    certified is never taken, and a warning says why. `predict_action` gives each row's action.

    Parameters
    ----------
    probabilities, labels, classes, ids, recalibrate, softmax, rescale, seed
        Shapes (n, c) and (n,), of rows that the classifier never saw. As for `fit_rule`.
    answer_error : float
        Limit on the share of answers that are wrong.
    list_error : float, optional
        Limit on the share of shortlists that lack the true class. Without it, none is given.
    max_size : int, optional
        The most classes on a shortlist, fewer than c. By default 3, or c - 1 if that is less.
    confidence : float
        The probability with which both limits hold on the population.
    unknown_label : str or int, optional
        The label of rows that belong to no class. Each is an error unless it is handed off.
    groups : n values, optional
        As for `fit_rule`. One random row of each group is used. `by` is refused.

    References
    ----------
    Angelopoulos, Bates, Candès, Jordan and Lei (2022), Learn then Test: calibrating predictive
    algorithms to achieve risk control.

    Examples
    --------
    >>> import numpy as np
    >>> import setrules
    >>> rng = np.random.default_rng(0)
    >>> p = rng.dirichlet([0.15] * 5, 5000)
    >>> y = rng.multinomial(1, p).argmax(axis=1)
    >>> rule = setrules.fit_triage(p, y, answer_error=0.05, list_error=0.05, max_size=2)
    >>> new = [[0.99, 0.01, 0, 0, 0], [0.4, 0.6, 0, 0, 0], [0.2] * 5]
    >>> rule.predict_action(new)
    ['answer', 'shortlist', 'hand_off']
    >>> rule.predict_classes(new[:2])
    [[0], [1, 0]]
    """
    goal = TriageGoal(
        answer_error=answer_error,
        list_error=list_error,
        max_size=max_size,
        confidence=confidence,
        unknown_label=unknown_label,
        seed=checked_seed(seed),
    )
    rows = checked_labelled_rows(
        probabilities,
        labels,
        classes,
        ids=ids,
        groups=groups,
        by=by,
        unknown_label=unknown_label,
        softmax=softmax,
        rescale=rescale,
    )
    warn_of_absent_classes(rows)
    key_names = named_keys(groups=groups)
    return fit(
        goal, rows, recalibrate=recalibrate, softmax=softmax, rescale=rescale, key_names=key_names
    )
