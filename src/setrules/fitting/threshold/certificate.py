"""Cuts with a guarantee of coverage, by split conformal calibration.

The calibration rows must be exchangeable with future rows, and unseen by the classifier and by
whatever tuned the rule. The scores may be those of any nested rule.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.binomial import allowed_count
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.names import some_of
from setrules.base.seeds import derive_seed
from setrules.base.splits import count_groups, group_shares, one_per_group
from setrules.base.wording import stated_percent
from setrules.fitting.strata import NO_SUBGROUP, Strata
from setrules.fitting.threshold.cuts import EVERY_CLASS, Cut, SubgroupCuts, as_fraction

_ROUNDING = 1e-8  # in a sum of shares of groups


def cut_rank(n: int, coverage: float, confidence: float | None = None) -> int:
    """The k for which the k-th largest of n true scores is the cut; n + 1 if n is too small.

    Without `confidence`, k = ceil((n + 1) coverage), in exact arithmetic. With it, k is the least
    for which the cut's coverage, which is at least Beta(k, n + 1 - k), reaches `coverage` with
    that probability. This is the binomial bound P(Binomial(n, coverage) < k) >= confidence.
    """
    check_levels(coverage, confidence)
    if confidence is None:
        return max(1, math.ceil((n + 1) * as_fraction(coverage)))
    miss = float(1 - as_fraction(coverage))
    return n - allowed_count(n, miss, risk=float(1 - as_fraction(confidence)))


@lru_cache(typed=True)  # on a few thousand rows, the search would be a fifth of a fit
def rows_needed(coverage: float, confidence: float | None = None) -> int:
    """The fewest calibration rows that allow the guarantee."""
    return bisect_left(range(2**50), True, key=lambda n: cut_rank(n, coverage, confidence) <= n)


def check_levels(coverage: float, confidence: float | None = None) -> None:
    for name, level in (("coverage", coverage), ("confidence", confidence)):
        if level is not None and not 0 < level < 1:
            hint = f" For {level:g}%, write {level / 100:g}." if 1 < level < 100 else ""
            raise InputError(f"The {name} must be above 0 and below 1, not {level:g}.{hint}")


def describe_level(coverage: float, confidence: float | None = None) -> str:
    level = f"{stated_percent(coverage)} coverage"
    return level if confidence is None else f"{level} with {stated_percent(confidence)} confidence"


def weight_needed(groups: int, coverage: float) -> float:
    """What the rows at or above a cut must weigh, where each group weighs 1."""
    return float((groups + 1) * as_fraction(coverage)) - _ROUNDING


@dataclass(frozen=True)
class TrueScores:
    """The score of each calibration row's true class. With a draw for each row, cuts are exact.

    `extra_rank` moves a cut towards larger sets, for scores that are known to be a little high.
    """

    scores: Floats
    draws: Floats | None = None
    groups: Ints | None = None
    seed: int = 0
    extra_rank: Fraction = Fraction(0)

    def take(self, rows: Ints) -> "TrueScores":
        return TrueScores(
            scores=self.scores[rows],
            draws=None if self.draws is None else self.draws[rows],
            groups=None if self.groups is None else self.groups[rows],
            seed=self.seed,
            extra_rank=self.extra_rank,
        )

    def best_first(self) -> Ints:
        """The rows by falling score, and within a tie by rising draw."""
        draws = np.ones(len(self.scores)) if self.draws is None else self.draws
        return np.lexsort((draws, -self.scores))

    def cut_at(self, k: int) -> Cut:
        """The cut that keeps the first k rows of `best_first`, and without draws all their ties."""
        threshold = float(np.partition(self.scores, -k)[-k])
        if self.draws is None or threshold == np.inf:  # a forced top class is never dropped
            return Cut(threshold, 1.0)
        place_in_tie = k - 1 - np.count_nonzero(self.scores > threshold)
        return Cut(threshold, float(np.sort(self.draws[self.scores == threshold])[place_in_tie]))

    @property
    def count(self) -> int:
        """How many rows or groups there are, for the guarantee."""
        return count_groups(len(self.scores), self.groups)

    @property
    def unit(self) -> str:
        return "rows" if self.groups is None else "groups"


def conformal_cut(true: TrueScores, coverage: float, confidence: float | None = None) -> Cut:
    """The cut that covers a new row with probability `coverage` or more.

    Without draws it is the k-th largest score, and keeps the scores that equal it: dropping them
    would lose the guarantee. With draws it is exact. Ties are then kept in the rows with the lowest
    draws only, and a share k - (n + 1) coverage of the rows use the (k - 1)-th score.

    With groups, the new row is one of a new group, and each group weighs as one row (Lee, Barber
    and Willett 2023). Their weights are too fine to need a second rank, unless k exceeds n.
    """
    if confidence is not None:
        return _cut_with_confidence(true, coverage, confidence)
    n = true.count
    rank = (n + 1) * as_fraction(coverage) + true.extra_rank
    k = math.ceil(rank)
    if k > n + 1:
        return EVERY_CLASS
    if k == n + 1:
        cut = EVERY_CLASS
        higher_rank = len(true.scores)
    elif true.groups is not None:
        return _cut_at_weight(true, true.groups, weight=float(rank) - _ROUNDING)
    else:
        cut = true.cut_at(k)
        higher_rank = max(k - 1, 1)
    if true.draws is None:
        return cut
    higher = true.cut_at(higher_rank)
    if higher == cut:
        return cut
    return replace(
        cut,
        higher_threshold=higher.threshold,
        higher_ties_kept=higher.ties_kept,
        higher_share=float(k - rank),
    )


def _cut_with_confidence(true: TrueScores, coverage: float, confidence: float) -> Cut:
    if true.groups is not None:  # the binomial bound needs independent rows
        true = replace(true.take(one_per_group(true.groups, true.seed)), groups=None)
    k = cut_rank(true.count, coverage, confidence)
    return EVERY_CLASS if k > true.count else true.cut_at(k)


def _cut_at_weight(true: TrueScores, groups: Ints, weight: float) -> Cut:
    """The highest cut whose rows weigh at least so much, where each group weighs 1."""
    weight_so_far = np.cumsum(group_shares(groups)[true.best_first()])
    rows_short_of_it = int(np.searchsorted(weight_so_far[:-1], weight))
    return true.cut_at(rows_short_of_it + 1)


def weighted_cut(true: TrueScores, labels: Ints, weights: Floats, coverage: float) -> Cut:
    """A cut for each class, for new rows whose classes are `weights` times as common.

    Class j is kept at the score s if the rows that score at most s, and a new row of class j,
    weigh more than 1 - coverage of all the rows and that new one (Podkopaev and Ramdas 2021).
    """
    require_rows(true, coverage, None)
    worst_first = true.best_first()[::-1]
    weight_so_far = np.append(0.0, np.cumsum(weights[labels[worst_first]]))
    may_miss = float(1 - as_fraction(coverage)) * (weight_so_far[-1] + weights)
    # For each class, how many of the worst rows its cut leaves out, plus 1. At 0 it has no cut.
    places = np.searchsorted(weight_so_far, may_miss - weights + _ROUNDING, side="right").tolist()
    cut_of_place = {0: EVERY_CLASS}
    for place in set(places) - {0}:
        cut_of_place[place] = true.cut_at(max(len(labels) + 1 - place, 1))
    return Cut.stacked([cut_of_place[place] for place in places])


def require_rows(true: TrueScores, coverage: float, confidence: float | None) -> None:
    check_levels(coverage, confidence)
    needed = rows_needed(coverage, confidence)
    if true.count < needed:
        raise TooFewRows(
            f"Too few {true.unit}: {describe_level(coverage, confidence)} needs at least "
            f"{needed} calibration {true.unit}, and there are {true.count}."
        )


def conformal_thresholds(
    true_scores: Floats, coverages: NDArray[Any], confidence: float | None = None
) -> Floats:
    """The strict thresholds of `conformal_cut` for many levels, from one sort."""
    n = len(true_scores)
    for level in (coverages.min(), coverages.max()):  # raises for a level that cannot be had
        require_rows(TrueScores(true_scores), level, confidence)
    ranks = [cut_rank(n, level, confidence) for level in coverages.flat]
    return np.nextafter(np.sort(true_scores)[n - np.reshape(ranks, coverages.shape)], -np.inf)


def stratified_cut(
    true: TrueScores, strata: Strata, coverage: float, confidence: float | None = None
) -> Cut | SubgroupCuts:
    """A `conformal_cut` from the rows of each stratum. One without rows keeps everything."""
    if not strata.is_divided:
        require_rows(true, coverage, confidence)
    most = max(stratum.units for stratum in strata.parts)
    if most < rows_needed(coverage, confidence):
        raise TooFewRows(
            f"Too few {true.unit}: {_need(strata, coverage, confidence)}, and the commonest "
            f"{_kind(strata)} has {most}."
        )
    offset = 0.0 if true.draws is None else _offset(true.draws, strata.rows.labels)
    cuts = {name: [EVERY_CLASS] * len(units) for name, units in strata.units.items()}
    for stratum in strata.parts:
        of_stratum = true.take(stratum.rows) if strata.is_divided else true
        cut = conformal_cut(of_stratum, coverage, confidence)
        if cut.mixes_ranks:
            cut = replace(cut, offset=offset)
        cuts[stratum.subgroup][stratum.column] = cut
    by_subgroup = {
        name: Cut.stacked(listed) if strata.per_class else listed[0]
        for name, listed in cuts.items()
    }
    if strata.rows.by is None:
        return by_subgroup[NO_SUBGROUP]
    return SubgroupCuts(by_subgroup)


def _offset(draws: Floats, labels: Ints) -> float:
    """A uniform number that follows from the calibration rows, in whatever order they come.

    Equal rows without ids share a draw. Without this offset they would take the same one of the
    two ranks after every calibration, and the coverage could stay below the level.
    """
    keys = (draws * 2**52).astype(np.uint64) * (labels + 1).astype(np.uint64)
    return derive_seed(0, "offset", int(keys.sum())) / 2**32


def warn_of_short_strata(
    strata: Strata, coverage: float, confidence: float | None, mixes_ranks: bool
) -> None:
    """Name the classes or subgroups whose few rows make their sets large."""
    needed = rows_needed(coverage, confidence)
    short = [
        f"{_name(strata, subgroup, column)!r} has {count}"
        for subgroup, counts in strata.units.items()
        for column, count in enumerate(counts)
        if count < needed
    ]
    if not short:
        return
    if strata.per_class:
        sets = "many sets" if mixes_ranks else "every set"
        effect = f"Such a class is put in {sets}."
    else:
        gets = "often gets" if mixes_ranks else "gets"
        effect = f"Such a subgroup {gets} full sets."
    warn(f"{_need(strata, coverage, confidence)}, and {some_of(short)}. {effect}")


def _need(strata: Strata, coverage: float, confidence: float | None) -> str:
    unit = "rows" if strata.rows.groups is None else "groups"
    return (
        f"{describe_level(coverage, confidence)} needs at least "
        f"{rows_needed(coverage, confidence)} {unit} of each {_kind(strata)}"
    )


def _kind(strata: Strata) -> str:
    if not strata.per_class:
        return "subgroup"
    return "class" if strata.rows.by is None else "class in a subgroup"


def _name(strata: Strata, subgroup: str, column: int) -> Hashable:
    if not strata.per_class:
        return subgroup
    name = strata.rows.classes[column]
    return name if strata.rows.by is None else (subgroup, name)
