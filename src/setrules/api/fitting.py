"""Fitting a rule to labelled posteriors."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from setrules.api.rows import (
    LabelledRows,
    checked_labelled_rows,
    checked_seed,
    warn_of_absent_classes,
)
from setrules.base.arrays import Bools
from setrules.base.errors import InputWarning
from setrules.fitting.cut_rule import CutRule, tie_draws
from setrules.fitting.expectation import discounted_coverage, measure, sizes_and_covered
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal, warn_unless_costs_are_minimised
from setrules.fitting.guarantees import warn_of_large_tie
from setrules.fitting.procedure import Calibration
from setrules.rules.named_rules import resolve_rule, scored, scores_by_column
from setrules.rules.registry import RuleLike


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
    parameters: Mapping[str, float] | None = None,
    ids: Iterable[object] | None = None,
    seed: int = 0,
) -> FittedRule:
    """Set a rule's threshold for one goal, on rows that the classifier never saw.

    Give one of `threshold`, `mean_size`, `costs`, `coverage` and `best_tradeoff`. The utility
    rules take none. Unless `pe` is given its lambda, that is tuned on up to a third of the rows,
    which are then used for nothing else.

    Parameters
    ----------
    probabilities, labels, rule, classes, parameters
        Shapes (n, c) and (n,). As for `curve`.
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
    seed : int
        For the random draws, and for the rows that tune `pe`.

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
    rows = checked_labelled_rows(probabilities, labels, classes, ids)
    goal = Goal(threshold, mean_size, costs, coverage, confidence, per_class, best_tradeoff)
    found = resolve_rule(rule, parameters, keep_top)
    calibration = Calibration(found, goal, keep_top, break_ties, checked_seed(seed))
    if not per_class:  # a cut per class has its own warning
        warn_of_absent_classes(rows)
    return fitted_rule(calibration, rows)


def fitted_rule(calibration: Calibration, rows: LabelledRows) -> FittedRule:
    goal = calibration.goal
    selector, untouched = calibration.fit(rows)
    if goal.best_tradeoff:
        sizes, covered = calibration.tradeoff_out_of_fold(selector.rule, untouched)
    else:
        sizes, covered = sizes_and_covered(selector.select(untouched), untouched.labels)
    expected = measure(sizes, covered, untouched)
    if goal.per_class:
        own_cut = _cut_by_one_row(selector, untouched, calibration.break_ties)
        expected |= discounted_coverage(covered, untouched.labels, own_cut)
    _warn_of_surprises(calibration, selector, untouched, expected["mean_size"])
    uses_ids = rows.ids is not None and selector.randomised
    return FittedRule(
        rows.classes, goal.given, goal.guarantee(selector.rule), expected, selector, uses_ids
    )


def _cut_by_one_row(selector: CutRule, rows: LabelledRows, break_ties: bool) -> Bools:
    """The classes whose cut rests on a single row. One in a tie would stand without that row."""
    thresholds = np.asarray(selector.cut.threshold)
    at_cut = scored(selector.rule, rows, selector.seed).true_scores == thresholds[rows.labels]
    alone = np.bincount(rows.labels[at_cut], minlength=len(thresholds)) == 1
    return np.isfinite(thresholds) & (alone | break_ties)


def _warn_of_surprises(
    calibration: Calibration, selector: CutRule, rows: LabelledRows, mean_size: float
) -> None:
    goal, seed = calibration.goal, calibration.seed
    if goal.costs is not None:
        warn_unless_costs_are_minimised(selector.rule)
    if goal.coverage is not None:
        draws = tie_draws(rows, seed, calibration.break_ties)
        warn_of_large_tie(selector.cut, scores_by_column(selector.rule, rows, seed), draws)
    if selector.randomised and rows.ids is not None and len(set(rows.ids)) < len(rows) / 2:
        warnings.warn(
            f"The {len(rows)} rows have only {len(set(rows.ids))} distinct ids. Rows with one id "
            "share a random draw, so new rows may fare differently. Give each row its own id.",
            InputWarning,
            stacklevel=4,
        )
    if mean_size == 0:
        message = f"At this threshold every set of {selector.name} is empty."
        warnings.warn(message, InputWarning, stacklevel=4)
    if goal.mean_size and not calibration.break_ties and mean_size < 0.95 * goal.mean_size:
        warnings.warn(
            f"Scores tie at the cut, so the mean size is {mean_size:.3g}, not {goal.mean_size:g}. "
            "Breaking ties at random (--break-ties, or break_ties=True) makes up the rest.",
            InputWarning,
            stacklevel=4,
        )
