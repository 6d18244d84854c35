"""A rule's mean set size at a coverage, and how much of that is chance.

The size is itself a mean over rows, taken at a cut that is a quantile of the rows. A row thus acts
in two ways: by its own set, and by moving the cut along the curve, whose slope is taken across the
95% interval of the coverage (Woodruff 1952).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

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
    """A mean set size, and what a test of it needs.

    Attributes
    ----------
    influences : (n,) how much the size's logarithm moves with each row's weight, times n.
    missed : the rows, or groups, that the sets miss.
    beyond : the fewest rows, or groups, that any one cut may miss.
    least : the least that the size could be.
    """

    size: float
    influences: Floats
    missed: int
    beyond: int
    least: float = 0.0


class _Stratum(NamedTuple):
    """The rows that one cut serves, their scores that it cuts, and the rows that set it."""

    served: Ints | slice
    scores: Floats
    setting: Ints


def level_of(target: Target) -> float:
    """The coverage of a target that has one, as all targets of a comparison do."""
    assert target.coverage is not None
    return target.coverage


def size_at_coverage(
    outcome: Nested, rows: LabelledRows, target: Target, exact: bool = True
) -> SizeAtCoverage:
    """The size at the `exact` cut, or at one that keeps whole ties. Each group counts as a row."""
    n_rows = len(rows)
    level = level_of(target)
    groups = np.arange(n_rows) if rows.groups is None else rows.groups
    weights = _weights(groups)
    sizes = np.zeros(n_rows)
    effects_through_cut = np.zeros(n_rows)
    missed = np.zeros(n_rows, dtype=bool)
    beyond = n_rows
    for served, scores, setting in _strata(outcome, rows, target.per_class):
        true_scores = outcome.rows.true_scores[setting]
        n_units = count_groups(len(setting), groups[setting])
        if n_units < target.rows_needed:
            # With so few rows, a row is cut at the lowest true score or else keeps every class.
            at_lowest = _chance_of_lowest_cut(target, n_units, exact)
            lowest = true_scores.min(initial=np.inf)
            sizes[served] += at_lowest * np.count_nonzero(scores >= lowest, axis=1)
            sizes[served] += (1 - at_lowest) * scores.shape[1]
            continue
        share = _share_to_cover(target, n_units, exact, has_subgroups=rows.by is not None)
        beyond = min(beyond, int(n_units * (1 - share + _ROUNDING)))
        cuts = _Quantiles(true_scores, _weights(groups[setting]))
        sizes[served] += cuts.kept(scores, share, whole_ties=not exact)
        covered = cuts.kept(true_scores[:, None], share)
        missed[setting] = covered < 1

        half_width = -ndtri(TAIL) * np.sqrt(level * (1 - level) / n_units)
        low = max(share - half_width, 0)
        high = min(share + half_width, 1)
        rise = weights[served] @ (cuts.kept(scores, high) - cuts.kept(scores, low))
        slope = rise / (high - low)
        mean_covered = cuts.weights @ covered
        effects_through_cut[setting] = slope * cuts.weights * (mean_covered - covered)

    size = float(weights @ sizes)
    effects_through_set = weights * (sizes - size)
    always_keeps_top = np.isposinf(outcome.rows.scores[:, 0]).all()
    return SizeAtCoverage(
        size=size,
        influences=n_rows * (effects_through_set + effects_through_cut) / size,
        missed=len(np.unique(groups[missed])),
        beyond=beyond,
        least=1.0 if always_keeps_top else 0.0,
    )


def _share_to_cover(target: Target, n_units: int, exact: bool, has_subgroups: bool) -> float:
    """The share of its own rows that a cut covers.

    For a plain coverage it is the level. A confidence, or a cut for each class or subgroup, gets
    the higher share that its guarantee takes.
    """
    level = level_of(target)
    if target.confidence is None and not target.per_class and not has_subgroups:
        return level
    if target.confidence is None and exact:
        return min((n_units + 1) * level / n_units, 1)
    return cut_rank(n_units, level, target.confidence) / n_units


def _chance_of_lowest_cut(target: Target, n_units: int, exact: bool) -> float:
    """For a stratum with too few rows for a whole rank: how often a row is cut at all."""
    if exact and target.confidence is None and n_units > 0:
        return (n_units + 1) * (1 - level_of(target))
    return 0.0


def _weights(groups: Ints) -> Floats:
    """Weights of rows that add up to 1, with as much for each group."""
    shares = group_shares(groups)
    return shares / shares.sum()


def _strata(outcome: Nested, rows: LabelledRows, per_class: bool) -> Iterator[_Stratum]:
    subgroups = [slice(None)] if rows.by is None else list(rows_by_value(rows.by).values())
    for served in subgroups:
        members = np.arange(len(rows))[served]
        if not per_class:
            yield _Stratum(served, scores=outcome.rows.scores[served], setting=members)
            continue
        for column, scores in enumerate(outcome.by_column[served].T):
            of_class = members[rows.labels[members] == column]
            yield _Stratum(served, scores=scores[:, None], setting=of_class)


class _Quantiles:
    """The cuts that cover exact shares of some rows, whose weights add up to 1."""

    def __init__(self, true_scores: Floats, weights: Floats) -> None:
        self.weights = weights
        self._true_scores = true_scores
        rising, position_of_row = np.unique(true_scores, return_inverse=True)
        self._cuts = rising[::-1]
        weight_at_cut = np.bincount(position_of_row, weights)[::-1]
        self._covered_above = np.r_[0, np.cumsum(weight_at_cut)]

    def kept(self, scores: Floats, share: float, whole_ties: bool = False) -> Floats:
        """How many of each row's scores the cut keeps, on average over the breaking of ties."""
        position = int(np.searchsorted(self._covered_above[1:-1], share - _ROUNDING))
        cut = self._cuts[position]
        without_ties = self._covered_above[position]
        with_ties = self._covered_above[position + 1]
        keeps_all_ties = (
            cut == np.inf  # a forced top class is never dropped
            or share + _ROUNDING >= with_ties
            or (whole_ties and np.count_nonzero(self._true_scores == cut) > 1)
        )
        ties_kept = 1.0
        if not keeps_all_ties:
            ties_kept = (share - without_ties) / (with_ties - without_ties)
        above = np.count_nonzero(scores > cut, axis=1)
        tied = np.count_nonzero(scores == cut, axis=1)
        return above + ties_kept * tied
