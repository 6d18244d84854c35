"""A rule's mean set size at a coverage, and how much of that is chance.

The size is itself a mean over rows, taken at a cut that is a quantile of the rows. A row thus acts
in two ways: by its own set, and by moving the cut along the curve, whose slope is taken across the
95% interval of the coverage (Woodruff 1952).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Floats, Ints
from setrules.base.intervals import TAIL
from setrules.base.splits import count_groups, group_shares, rows_by_value
from setrules.curves.outcomes import Nested
from setrules.fitting.threshold.certificate import cut_rank
from setrules.fitting.threshold.target import Target
from setrules.rules.rows import LabelledRows

_ROUNDING = 1e-12  # in a sum of weights


@dataclass(frozen=True)
class SizeAtCoverage:
    """A mean size, with each row's influence on its logarithm, and the `least` it could be.

    `missed` counts the rows that the sets miss, and `beyond` is the fewest that a cut may miss.
    Where there are groups, both count groups.
    """

    size: float
    influences: Floats
    missed: int
    beyond: int
    least: float = 0.0


def size_at_coverage(
    outcome: Nested, rows: LabelledRows, target: Target, exact: bool = True
) -> SizeAtCoverage:
    """The size at the `exact` cut or at one that keeps whole ties. Each group counts as one row.

    For a plain coverage the cut covers exactly that share of these rows. A confidence, or a cut for
    each class or subgroup, gets the higher share that its guarantee takes.
    """
    n, level = len(rows), target.coverage or 0.0
    groups = np.arange(n) if rows.groups is None else rows.groups
    shares = _weights(groups)
    sizes, moves, missed = np.zeros(n), np.zeros(n), np.zeros(n, dtype=bool)
    beyond = n
    plain = target.confidence is None and not target.per_class and rows.by is None
    for served, scores, own in _strata(outcome, rows, target.per_class):
        count = count_groups(len(own), groups[own])
        mixes_ranks = exact and target.confidence is None
        if count < target.rows_needed:
            at_lowest = (count + 1) * (1 - level) if mixes_ranks and count else 0.0
            lowest = outcome.rows.true_scores[own].min(initial=np.inf)
            sizes[served] += at_lowest * np.count_nonzero(scores >= lowest, axis=1)
            sizes[served] += (1 - at_lowest) * scores.shape[1]
            continue
        if plain:
            share = level
        elif mixes_ranks:
            share = min((count + 1) * level / count, 1)
        else:
            share = cut_rank(count, level, target.confidence) / count
        beyond = min(beyond, int(count * (1 - share + _ROUNDING)))
        cuts = _Quantiles(outcome.rows.true_scores[own], _weights(groups[own]))
        sizes[served] += cuts.kept(scores, share, whole_ties=not exact)
        covered = cuts.kept(cuts.true_scores[:, None], share)
        missed[own] = covered < 1
        half = -ndtri(TAIL) * np.sqrt(level * (1 - level) / count)
        low, high = max(share - half, 0), min(share + half, 1)
        rise = shares[served] @ (cuts.kept(scores, high) - cuts.kept(scores, low))
        moves[own] = rise / (high - low) * cuts.weights * (cuts.weights @ covered - covered)
    size = float(shares @ sizes)
    influences = n * (shares * (sizes - size) + moves) / size
    least = float(np.isposinf(outcome.rows.scores[:, 0]).all())  # 1 if the top class is forced
    return SizeAtCoverage(size, influences, len(np.unique(groups[missed])), beyond, least)


def _weights(groups: Ints) -> Floats:
    shares = group_shares(groups)
    return shares / shares.sum()


def _strata(
    outcome: Nested, rows: LabelledRows, per_class: bool
) -> Iterator[tuple[Ints | slice, Floats, Ints]]:
    """For each cut: the rows that it serves, the scores that it cuts, and the rows that set it."""
    parts = [slice(None)] if rows.by is None else list(rows_by_value(rows.by).values())
    for served in parts:
        members = np.arange(len(rows))[served]
        if per_class:
            for j, scores in enumerate(outcome.by_column[served].T):
                yield served, scores[:, None], members[rows.labels[members] == j]
        else:
            yield served, outcome.rows.scores[served], members


class _Quantiles:
    """The cuts that cover exact shares of some rows, whose weights add up to 1."""

    def __init__(self, true_scores: Floats, weights: Floats) -> None:
        self.true_scores, self.weights = true_scores, weights
        rising, place = np.unique(true_scores, return_inverse=True)
        self._levels = rising[::-1]
        self._reached = np.r_[0, np.cumsum(np.bincount(place, weights)[::-1])]

    def kept(self, scores: Floats, share: float, whole_ties: bool = False) -> Floats:
        """How many of each row's scores the cut keeps, on average over the breaking of ties."""
        k = int(np.searchsorted(self._reached[1:-1], share - _ROUNDING))
        cut, (before, after) = self._levels[k], self._reached[k : k + 2]
        whole = cut == np.inf or share + _ROUNDING >= after  # a forced top class is never dropped
        if whole_ties and np.count_nonzero(self.true_scores == cut) > 1:
            whole = True
        ties = 1.0 if whole else (share - before) / (after - before)
        above, at = (np.count_nonzero(x(scores, cut), axis=1) for x in (np.greater, np.equal))
        return above + ties * at
