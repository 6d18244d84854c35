"""Warnings about fits that are valid, but are probably not what the user expects."""

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import warn
from setrules.curves.metrics import Sets
from setrules.fitting.threshold.certificate import TrueScores, conformal_cut, warn_of_short_strata
from setrules.fitting.threshold.cuts import Cut, SubgroupCuts
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.target import Target

# A tie is large if it spans this many rows and adds this much to the mean set size.
_LARGE_TIE_ROWS = 3
_LARGE_TIE_SIZE = 0.05
# A class is small if it has under this many times the fewest rows that allow it a cut.
_SMALL_CLASS = 5


def warn_of_surprises(
    selector: ThresholdRule, target: Target, scoring: Scoring, sets: Sets, break_ties: bool | None
) -> None:
    mean_size = sets.sizes.mean()
    if target.coverage is not None:
        cuts = selector.cut
        warn_of_short_strata(scoring.strata, target.coverage, target.confidence, cuts.mixes_ranks)
        if break_ties is not None or cuts.is_random:  # else the tie was found to cost little
            cut = cuts.for_rows(scoring.rows.by)
            warn_of_large_tie(cut, scoring.table.scores, scoring.draws_for(cuts))
        if target.per_class:
            _warn_of_small_classes(cuts, target, scoring)
    if mean_size == 0:
        warn(f"At this threshold every set of {selector.rule.name} is empty.")
    if target.mean_size and not break_ties and mean_size < 0.95 * target.mean_size:
        warn(
            f"Scores tie at the cut, so the mean size is {mean_size:.3g}, not "
            f"{target.mean_size:g}. Breaking ties at random (--break-ties, or break_ties=True) "
            "makes up the rest."
        )


def _warn_of_small_classes(cut: Cut | SubgroupCuts, target: Target, scoring: Scoring) -> None:
    """Warn if the cuts of small classes alone double the sets that one cut for all would give."""
    rows = scoring.rows
    true = TrueScores(scoring.true_scores, scoring.draws_for(cut), rows.groups)
    one_cut = conformal_cut(true, target.coverage or 0.0, target.confidence)
    # For each class, the share of sets that hold it. Their sum is the mean size.
    with_class_cuts = scoring.kept(cut).mean(axis=0)
    with_one_cut = scoring.kept(one_cut).mean(axis=0)
    enough = _SMALL_CLASS * target.rows_needed
    is_small = np.bincount(rows.labels, minlength=len(rows.classes)) < enough
    added_by_small = (with_class_cuts - with_one_cut)[is_small].sum()
    if added_by_small >= max(with_one_cut.sum(), 1):
        warn(
            f"A cut per class gives sets of {with_class_cuts.sum():.3g} classes, where one cut for "
            f"all gives {with_one_cut.sum():.3g}. "
            f"{is_small.sum()} of the {len(is_small)} classes have fewer than "
            f"{enough} calibration rows, so their cuts rest on their lowest few scores. Add rows, "
            "or use one cut. With one cut, the rule prevalence favours rare classes, but nothing "
            "is promised for a single class."
        )


def warn_of_large_tie(cut: Cut, scores: Floats, tie_draws: Floats | None = None) -> None:
    """Warn if keeping the calibration scores (n, c) that equal the cut inflates the sets."""
    tied = (scores == cut.threshold) & np.isfinite(cut.threshold)
    if tie_draws is not None:
        tied &= tie_draws[:, None] == cut.ties_kept
    if np.ndim(cut.threshold):  # each of many cuts lies on one row, which is no tie
        cells = np.nonzero(tied)
        _, cut_of_cell, counts = np.unique(scores[cells], return_inverse=True, return_counts=True)
        tied[cells] = counts[cut_of_cell] >= _LARGE_TIE_ROWS
    rows = np.count_nonzero(tied.any(axis=1))
    added = np.count_nonzero(tied) / len(scores)
    if rows < _LARGE_TIE_ROWS or added < _LARGE_TIE_SIZE:
        return
    if tie_draws is None:
        remedy = (
            "Breaking ties at random (--break-ties, or break_ties=True) makes the coverage tight."
        )
    else:
        remedy = "Equal rows share their random draw: give each row an id to tell them apart."
    warn(
        f"The cut falls in a large tie, of {rows} rows in {len(scores)}. The guarantee holds, but "
        f"the tied classes add {added:.2f} to the mean set size. {remedy}"
    )
