"""Curves, sets and thresholds, on arrays."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Bools
from setrules.base.errors import InputError
from setrules.curves.exact import Curve
from setrules.fitting.threshold.certificate import (
    TrueScores,
    conformal_cut,
    conformal_thresholds,
    require_rows,
)
from setrules.fitting.threshold.cuts import Cut, best_tradeoff_cut, cost_threshold, mean_size_cut
from setrules.fitting.threshold.surprises import warn_of_large_tie
from setrules.fitting.threshold.target import Target
from setrules.inputs.arguments import (
    checked_labelled_rows,
    checked_rows,
    checked_seed,
)
from setrules.inputs.reader import with_single_precision
from setrules.rules.precision import below_tie, is_just_below_single, needs_single_precision
from setrules.rules.registry import RuleLike, resolve_rule
from setrules.rules.rows import AnyRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer


def curve(
    probabilities: ArrayLike,
    labels: ArrayLike,
    rule: RuleLike = "ha",
    *,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Curve:
    """A rule's exact curve of coverage against mean set size, with the areas under it.

    Parameters
    ----------
    probabilities : array or data frame of shape (n, c)
        Posteriors. Each row sums to 1.
    labels : array of shape (n,)
        Each row's true class, as one of `classes`.
    rule : str or function
        A rule's name, your own phi, or its dotted path. A phi takes posteriors (n, c), sorted
        downwards in each row, and returns (n, c - 1) values: the rule selects the first i classes
        for the least i whose value is at most the threshold.
    classes : c names, optional
        The class of each column. By default a data frame's columns, or else 0 ... c - 1.
    parameters : dict, optional
        The rule's parameters. `pe` needs one here, such as `{"lam": -1}`.
    seed : int
        For the randomised rules.

    References
    ----------
    Le Capitaine (2014), A unified view of class-selection with probabilistic classifiers,
    eq. (24) and section 5.2.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15]]
    >>> ha = setrules.curve(p, ["owl", "cat", "ant", "cat"], classes=["owl", "cat", "ant"])
    >>> ha.accuracy, round(ha.nauc, 3), float(ha.coverage_at_size(1.25))
    (0.25, 0.729, 0.5)
    """
    rows = checked_labelled_rows(probabilities, labels, classes)
    found = _with_threshold(_settled_rule(rule, parameters, seed), "curve")
    return Curve(scorer(found).scored(_as_read(rows, found)), overwrite=True)


def predict_set(
    probabilities: ArrayLike,
    threshold: float | None = None,
    rule: RuleLike = "ha",
    *,
    parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Bools:
    """The sets that a rule gives at a threshold, as a mask of shape (n, c).

    The utility rules take no threshold. The other arguments are those of `curve`. This is
    eq. (24) of Le Capitaine (2014).

    Examples
    --------
    >>> import setrules
    >>> setrules.predict_set([[0.1, 0.2, 0.7], [0.5, 0.4, 0.1]], 0.25)
    array([[False, False,  True],
           [ True,  True, False]])
    """
    found = _settled_rule(rule, parameters, seed)
    if threshold is None and found.has_threshold:
        raise InputError(f"The rule {found.name} needs a threshold.")
    Target(threshold=threshold).check(found)
    rows = checked_rows(probabilities)
    # A few rows show no ties, but the threshold may show that it was cut on some.
    if needs_single_precision(rows.probabilities) or is_just_below_single(threshold or 0.0):
        rows = with_single_precision(rows, defer=scorer(found).defers_rounding)
    return Cut.above(threshold or 0.0).keeps(scorer(found).scores(rows))


def threshold_for_costs(
    error: float, selection: float, correct: float = 0.0, *, rule: RuleLike = "ha"
) -> float:
    """The threshold for the costs of an error, of each selected class and of a correct answer.

    For `chow`, `selection` is the cost of a rejection. With true posteriors the expected cost is
    least for `chow`, `ha` and `lac` (Le Capitaine 2014, Prop. 1 and eq. 12).
    Other rules are refused.

    Examples
    --------
    >>> import setrules
    >>> setrules.threshold_for_costs(error=10, selection=1)
    0.1
    """
    found = _with_threshold(resolve_rule(rule))
    Target(costs=(error, selection, correct)).check(found)
    return cost_threshold(found, error, selection, correct)


def threshold_for_mean_size(
    probabilities: ArrayLike,
    mean_size: float,
    rule: RuleLike = "ha",
    *,
    parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> float:
    """The threshold for the largest sets whose mean size on these rows is at most `mean_size`.

    It needs posteriors (n, c) and no labels (Le Capitaine 2014, section 5.2). The other arguments
    are those of `curve`.

    Examples
    --------
    >>> import setrules
    >>> setrules.threshold_for_mean_size([[0.7, 0.2, 0.1], [0.5, 0.4, 0.1]], 1.5)
    0.2
    """
    found = _with_threshold(_settled_rule(rule, parameters, seed))
    Target(mean_size=mean_size).check(found)
    scores = scorer(found).scores(_as_read(checked_rows(probabilities), found))
    return mean_size_cut(scores, mean_size).strict_threshold


def threshold_for_coverage(
    probabilities: ArrayLike,
    labels: ArrayLike,
    coverage: ArrayLike,
    rule: RuleLike = "ha",
    *,
    confidence: float | None = None,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Any:
    """The threshold at which a new row's set holds its true class with probability `coverage`.

    This is split conformal calibration (Sadinle, Lei and Wasserman 2019): the n rows must be
    unseen by the classifier and exchangeable with new rows. The guarantee holds on average over
    such samples, or for a share `confidence` of them. The other arguments are those of `curve`.

    The result lies just below a calibration score, which it must keep: do not round it. For an
    array of coverages it is an array of thresholds.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]]
    >>> setrules.threshold_for_coverage(p, [0, 0, 1, 0], 0.8, "lac")
    0.29999999999999993
    """
    rows = checked_labelled_rows(probabilities, labels, classes)
    found = _with_threshold(_settled_rule(rule, parameters, seed))
    levels = np.asarray(coverage)
    if not levels.size or levels.dtype.kind not in "iuf":
        raise InputError(f"The coverage must be a number or an array of numbers, not {coverage!r}.")
    highest = float(str(levels.max()))  # through text, so that a float32 0.9 is 0.9
    Target(coverage=highest, confidence=confidence).check(found)
    if "coverage" in found.needs:
        raise InputError(f"The scores of {found.name} depend on the level. Use fit_rule.")
    calibration = scorer(found).scored(_as_read(rows, found))
    if levels.ndim:
        thresholds = conformal_thresholds(calibration.true_scores, levels, confidence)
    else:
        true = TrueScores(calibration.true_scores)
        require_rows(true, highest, confidence)
        cut = conformal_cut(true, highest, confidence)
        warn_of_large_tie(cut, calibration.scores)
        thresholds = np.array(cut.strict_threshold)
    if needs_single_precision(rows.probabilities):
        thresholds = below_tie(thresholds)
    return thresholds if levels.ndim else float(thresholds)


def threshold_for_tradeoff(
    probabilities: ArrayLike,
    labels: ArrayLike,
    rule: RuleLike = "ha",
    *,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> float:
    """The threshold at which the normalised curve lies highest above its diagonal.

    This is Youden's index, one of the choices from ROC analysis to which Le Capitaine (2014,
    section 5.2) points. The arguments are those of `curve`.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]]
    >>> threshold = setrules.threshold_for_tradeoff(p, [0, 0, 1, 0])
    >>> setrules.predict_set(p, threshold).sum(axis=1)
    array([1, 1, 2, 2])
    """
    rows = checked_labelled_rows(probabilities, labels, classes)
    found = _with_threshold(_settled_rule(rule, parameters, seed))
    threshold = best_tradeoff_cut(scorer(found).scored(_as_read(rows, found))).strict_threshold
    return float(below_tie(threshold) if needs_single_precision(rows.probabilities) else threshold)


def _as_read(rows: AnyRows, rule: Rule) -> AnyRows:
    """The rows as `fit_rule` reads them, so that ties give the same sets by any route."""
    if needs_single_precision(rows.probabilities):
        return with_single_precision(rows, defer=scorer(rule).defers_rounding)
    return rows


def _settled_rule(rule: RuleLike, parameters: Mapping[str, float] | None, seed: int) -> Rule:
    found = resolve_rule(rule, parameters, seed=checked_seed(seed))
    if found.learns:
        advice = "Use fit_rule, compare_rules, SetClassifier or `setrules run`"
        if found.fallback:
            advice += f", or give the parameter {', '.join(found.fallback.given)}"
        raise InputError(f"The rule {found.name} learns from labelled rows. {advice}.")
    return found


def _with_threshold(rule: Rule, what: str = "threshold") -> Rule:
    if not rule.has_threshold:
        raise InputError(f"The rule {rule.name} gives one set per row, so it has no {what}.")
    return rule
