"""What to expect of new rows, given that a cut flatters the rows that set it."""

import numpy as np

from setrules.base.arrays import Bools, Floats, count_per_row
from setrules.base.errors import InputError
from setrules.base.splits import count_groups, fold_masks
from setrules.curves.metrics import Sets
from setrules.fitting.expectation import chances_of_new_rows, effective_count
from setrules.fitting.threshold.cuts import Cut, SubgroupCuts, best_tradeoff_cut
from setrules.fitting.threshold.scoring import Scoring


def chances_of_coverage(sets: Sets, cuts: Cut | SubgroupCuts, scoring: Scoring) -> Floats:
    """`chances_of_new_rows` for the cut that these scores gave for a coverage."""
    if scoring.class_weights is None:
        return chances_of_new_rows(sets, scoring.strata, _rests_on_a_row(cuts, scoring))
    effective_rows = effective_count(np.array(scoring.class_weights)[scoring.rows.labels])
    return np.where(sets.covered, effective_rows / (effective_rows + 1), 0.0)


def _rests_on_a_row(cuts: Cut | SubgroupCuts, scoring: Scoring) -> Floats:
    """For each calibration row, the chance that its cut is the score of a single row.

    A cut in a tie would stand without any one row, and so would one that keeps everything.
    """
    cut = cuts.for_rows(scoring.rows.by)
    draws = scoring.draws_for(cuts)
    true_scores = scoring.true_scores
    stratum_of_row = scoring.strata.of_row

    def is_one_row(threshold: float | Floats, ties_kept: float | Floats) -> Bools:
        """For each row, whether exactly one row of its stratum lies at this cut."""
        at_cut = np.isfinite(true_scores) & (true_scores == scoring.of_true_class(threshold))
        if draws is not None:
            at_cut &= draws == scoring.of_true_class(ties_kept)
        rows_at_cut = np.bincount(stratum_of_row, weights=at_cut)
        return rows_at_cut[stratum_of_row] == 1

    # An exact cut is one of two, and each may rest on a row.
    higher_share = scoring.of_true_class(cut.higher_share)
    of_lower = np.where(is_one_row(cut.threshold, cut.ties_kept), 1 - higher_share, 0)
    of_higher = np.where(is_one_row(cut.higher_threshold, cut.higher_ties_kept), higher_share, 0)
    return of_lower + of_higher


def tradeoff_sets_out_of_fold(scoring: Scoring) -> Sets:
    """Each row's set at the best trade-off of other rows, since its own would flatter it."""
    rows = scoring.rows
    scored = scoring.table
    if count_groups(len(rows), rows.groups) < 2:
        raise InputError("The best trade-off needs at least 2 rows, and with groups 2 groups.")
    sizes = np.empty(len(rows), dtype=np.intp)
    covered = np.empty(len(rows), dtype=bool)
    for held in fold_masks(len(rows), scoring.rule.draws.seed, rows.groups):
        cut = best_tradeoff_cut(scored.take(~held))
        sizes[held] = count_per_row(cut.keeps(scored.scores[held]))
        covered[held] = cut.keeps(scored.true_scores[held, None])[:, 0]
    return Sets(sizes, covered, rows.labels)
