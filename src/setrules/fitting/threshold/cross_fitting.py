"""Cross-fitting: every row teaches the map and the rule, and out of fold also sets the cut.

The cut then rests on scores from fits on two thirds of the rows, and is applied to the fit on all.
Nothing proves that this keeps the coverage, so it is never a default.
"""

from fractions import Fraction

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import TooFewRows
from setrules.base.wording import stated_percent
from setrules.curves.pooling import pooled_scores
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.goal import Division
from setrules.fitting.threshold.scoring import Scoring
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS, Rule
from setrules.rules.scorer import scorer

# A map that won a comparison on these rows scores them a little too well.
_RANK_FOR_A_CHOICE = Fraction(1, 2)


def cross_fitted_scoring(rule: Rule, division: Division, per_class: bool) -> Scoring:
    """The rule as all rows teach it, with each row's scores from a fit on the other folds."""
    rows = division.cutting
    extra_rank = _RANK_FOR_A_CHOICE if division.map_was_chosen else Fraction(0)
    if rule.learns and rule.fallback and len(rows) < FEWEST_TUNING_ROWS:
        rule = rule.fallback
    if not rule.learns:
        return Scoring(rule, rows, per_class, extra_rank=extra_rank)
    enough = rule.enough_rows(len(rows.classes))
    whole = rule.fit(rows.at_most(enough))
    scores = _out_of_fold_scores(rule, whole, rows, enough)
    known = ScoredRows.from_columns(scores, rows.labels, rows.correct)
    return Scoring(whole, rows, per_class, known=known, extra_rank=extra_rank)


def _out_of_fold_scores(rule: Rule, whole: Rule, rows: LabelledRows, enough: int) -> Floats:
    assert rows.folds is not None
    masks = [rows.folds == fold for fold in np.unique(rows.folds)]
    if len(masks) < 2:
        raise TooFewRows(f"Too few rows: {rule.name} needs some to learn from and some to score.")
    fits = [(rule.fit(rows.take(~mask).at_most(enough)), mask) for mask in masks]
    if rule.needs_features:  # it may know its own rows again, whose scores then give no scale
        scores = np.empty(rows.probabilities.shape)
        for fit, mask in fits:
            scores[mask] = scorer(fit).scores(rows.take(mask))
        return scores
    # What a rule learns changes the scale of its scores. So each gives way to the score that has
    # the same rank, among all rows' scores, under the whole fit.
    tables = ((scorer(fit).scores(rows), mask) for fit, mask in fits)
    _, twice_ranks = pooled_scores(tables, rows.probabilities.shape)
    score_of_rank = np.sort(scorer(whole).scores(rows), axis=None)
    is_finite = np.isfinite(twice_ranks)
    ranks = twice_ranks[is_finite].astype(np.intp) // 2
    twice_ranks[is_finite] = score_of_rank[ranks]  # in place, which keeps the infinite scores
    return twice_ranks


def guarantee_without_proof(coverage: float, promise_of_a_split: str) -> str:
    """The proven guarantee of a split, with what cross-fitting can say of its first sentence."""
    level = stated_percent(coverage)
    promise, _, assumptions = promise_of_a_split.partition(". ")
    return (
        f"{promise.replace(f'at least {level}', f'about {level}')}. This has no proof, because the "
        "rule was cross-fitted. In the benchmark's trials, the mean coverage of cross-fitted rules "
        f"was at most 0.2 points below the level. {assumptions}"
    )
