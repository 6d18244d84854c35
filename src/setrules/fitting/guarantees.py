"""Cuts with a guarantee of coverage, by split conformal calibration.

The calibration rows must be exchangeable with future rows, and unseen by the classifier and by
whatever tuned the rule. The scores may be those of any nested rule.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import betainc

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.names import some_of
from setrules.base.wording import stated_percent
from setrules.fitting.cuts import EVERY_CLASS, Cut, SubgroupCuts, as_fraction
from setrules.fitting.splits import count_groups, group_shares, one_per_group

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
    return 1 + bisect_left(range(1, n + 1), confidence, key=lambda k: betainc(n + 1 - k, k, miss))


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
    """The score of each calibration row's true class, with the rows' tie draws and groups."""

    scores: Floats
    tie_draws: Floats | None = None
    groups: Ints | None = None
    seed: int = 0

    def take(self, rows: Ints) -> "TrueScores":
        per_row: dict[str, Any] = {k: x[rows] for k, x in vars(self).items() if np.ndim(x)}
        return replace(self, **per_row)

    @property
    def count(self) -> int:
        """How many rows or groups there are, for the guarantee."""
        return count_groups(len(self.scores), self.groups)

    @property
    def unit(self) -> str:
        return "rows" if self.groups is None else "groups"


def conformal_cut(true: TrueScores, coverage: float, confidence: float | None = None) -> Cut:
    """The cut that covers a new row with probability `coverage` or more.

    Scores equal to the cut are kept: dropping them loses the guarantee. With tie draws, they are
    kept in the rows with the lowest draws only, which makes the coverage tight. With groups, the
    new row is one of a new group, and each group weighs as one row (Lee, Barber and Willett 2023).
    """
    n, k = true.count, _reachable_rank(true, coverage, confidence)
    if true.groups is not None and confidence is not None:  # the binomial needs independent rows
        true = replace(true.take(one_per_group(true.groups, true.seed)), groups=None)
    draws = np.ones(len(true.scores)) if true.tie_draws is None else true.tie_draws
    order = np.lexsort((draws, -true.scores))
    if true.groups is not None:
        weights = np.cumsum(group_shares(true.groups)[order])
        k = 1 + int(np.searchsorted(weights[:-1], weight_needed(n, coverage)))
    threshold = float(true.scores[order[k - 1]])
    # A forced top class is never dropped.
    return Cut(threshold, 1.0 if threshold == np.inf else float(draws[order[k - 1]]))


def _reachable_rank(true: TrueScores, coverage: float, confidence: float | None) -> int:
    n = true.count
    if (k := cut_rank(n, coverage, confidence)) > n:
        raise TooFewRows(
            f"Too few {true.unit}: {describe_level(coverage, confidence)} needs at least "
            f"{rows_needed(coverage, confidence)} calibration {true.unit}, and there are {n}."
        )
    return k


def conformal_thresholds(
    true_scores: Floats, coverages: Floats, confidence: float | None = None
) -> Floats:
    """The strict thresholds of `conformal_cut` for many levels, from one sort."""
    n = len(true_scores)
    for level in (coverages.min(), coverages.max()):  # raises for a level that cannot be had
        _reachable_rank(TrueScores(true_scores), level, confidence)
    products = (n + 1) * coverages.astype(np.float64)
    ranks = np.ceil(products).astype(int)
    # Floating point decides wrongly only where the product is all but whole.
    slack = n * max(1e-9, float(np.finfo(coverages.dtype).resolution))
    delicate = (np.abs(products - np.rint(products)) < slack) | (confidence is not None)
    ranks[delicate] = [cut_rank(n, level, confidence) for level in coverages[delicate]]
    return np.nextafter(np.sort(true_scores)[n - ranks], -np.inf)


def stratified_cut(
    true: TrueScores,
    coverage: float,
    confidence: float | None,
    classes: Mapping[Hashable, Ints] | None,
    subgroups: Mapping[str, Ints] | None,
) -> Cut | SubgroupCuts:
    """A cut from the rows of each class, of each subgroup, or of each class in each subgroup."""

    def cuts_of(parts: Mapping[Any, Ints], kind: str, effect: str) -> dict[Any, Cut]:
        needed, samples = rows_needed(coverage, confidence), {x: true.take(parts[x]) for x in parts}
        counts = {name: sample.count for name, sample in samples.items()}
        need = f"{describe_level(coverage, confidence)} needs at least {needed} {true.unit}"
        if (most := max(counts.values())) < needed:
            raise TooFewRows(
                f"Too few {true.unit}: {need} of each {kind}, and the commonest {kind} has {most}."
            )
        if short := [f"{name!r} has {n}" for name, n in counts.items() if n < needed]:
            message = f"{need} of each {kind}, and {some_of(short)}. {effect}"
            warn(message)
        enough = (name for name, n in counts.items() if n >= needed)
        return {name: conformal_cut(samples[name], coverage, confidence) for name in enough}

    def by_class(cuts: Mapping[Any, Cut], names: Iterable[Any]) -> Cut:
        own = [cuts.get(name, EVERY_CLASS) for name in names]
        return Cut(np.array([x.threshold for x in own]), np.array([x.ties_kept for x in own]))

    if classes is None:
        assert subgroups is not None
        return SubgroupCuts(cuts_of(subgroups, "subgroup", "Such a subgroup gets full sets."))
    if subgroups is None:
        return by_class(cuts_of(classes, "class", "Such a class is put in every set."), classes)
    pairs = {(s, c): np.intersect1d(subgroups[s], classes[c]) for s in subgroups for c in classes}
    cuts = cuts_of(pairs, "class in a subgroup", "Such a class is put in every set there.")
    return SubgroupCuts({s: by_class(cuts, ((s, c) for c in classes)) for s in subgroups})
