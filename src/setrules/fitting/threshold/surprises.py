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
_LARGE_TIE_ROWS, _LARGE_TIE_SIZE = 3, 0.05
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
    own, shared = (scoring.kept(x).mean(axis=0) for x in (cut, one_cut))
    enough = _SMALL_CLASS * target.rows_needed
    small = np.bincount(rows.labels, minlength=len(rows.classes)) < enough
    if (own - shared)[small].sum() >= max(shared.sum(), 1):
        warn(
            f"A cut per class gives sets of {own.sum():.3g} classes, where one cut for all gives "
            f"{shared.sum():.3g}. {small.sum()} of the {len(small)} classes have fewer than "
            f"{enough} calibration rows, so their cuts rest on their lowest few scores. Add rows, "
            "or use one cut. With one cut, the rule prevalence favours rare classes, but nothing "
            "is promised for a single class."
        )


def warn_of_large_tie(cut: Cut, scores: Floats, tie_draws: Floats | None = None) -> None:
    """Warn if keeping the calibration scores (n, c) that equal the cut inflates the sets."""
    tied = (scores == cut.threshold) & np.isfinite(cut.threshold)
    if tie_draws is not None:
        tied &= tie_draws[:, None] == cut.ties_kept
    if np.ndim(cut.threshold):  # each cut has one row of its own, which is no tie
        _, cut_of, counts = np.unique(scores[tied], return_inverse=True, return_counts=True)
        tied[tied.copy()] = counts[cut_of] >= _LARGE_TIE_ROWS
    rows, added = np.count_nonzero(tied.any(axis=1)), np.count_nonzero(tied) / len(scores)
    if rows < _LARGE_TIE_ROWS or added < _LARGE_TIE_SIZE:
        return
    remedy = (
        "Breaking ties at random (--break-ties, or break_ties=True) makes the coverage tight."
        if tie_draws is None
        else "Equal rows share their random draw: give each row an id to tell them apart."
    )
    warn(
        f"The cut falls in a large tie, of {rows} rows in {len(scores)}. The guarantee holds, but "
        f"the tied classes add {added:.2f} to the mean set size. {remedy}"
    )
