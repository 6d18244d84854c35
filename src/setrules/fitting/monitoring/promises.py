"""What a rule promised, with a p-value for each promise against labelled rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import convolve
from scipy.special import bdtrc, logsumexp
from scipy.stats import betabinom, binom

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.splits import one_per_group, rows_by_value
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.limits.rule import LimitRule
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.certificate import cut_rank
from setrules.fitting.threshold.cuts import as_fraction
from setrules.fitting.triage.rule import ANSWER, SHORTLIST
from setrules.rules.rows import LabelledRows

_STAKES = 0.5 ** np.arange(1, 13)  # shares of the most that a bettor could stake

Promise = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    """Labelled rows and their sets. Each test takes one random row of each group."""

    rows: LabelledRows
    sets: Sets
    seed: int

    def independent(self, own: Ints | None = None) -> Ints:
        own = np.arange(len(self.rows)) if own is None else own
        groups = self.rows.groups
        return own if groups is None else own[one_per_group(groups[own], self.seed)]


def coverage_promises(
    evidence: Evidence,
    goal: Mapping[str, Any],
    count: int,
    reference: CalibrationSummary | None,
    exact: bool,
) -> Iterator[Promise]:
    """One for all rows, or for each class or subgroup. `count` rows or groups set a single cut."""
    rows, level, per_class = evidence.rows, goal["coverage"], "per_class" in goal
    factor = math.e if "groups" in goal and "confidence" not in goal else 1  # see `_miss_chances`
    laws = []
    for subgroup, column, own, _ in Strata(rows, per_class).parts:
        covered = evidence.sets.covered[evidence.independent(own)]
        n: int | None = count
        if per_class or rows.by is not None:
            counts = reference.counts.get(subgroup, []) if reference else []
            n = counts[column] if column < len(counts) else None
        laws.append(_miss_chances(len(covered), goal, n, exact))
        p = factor * float(laws[-1][np.count_nonzero(~covered) :].sum())
        where = {"class": rows.classes[column]} if per_class else {}
        where |= {} if rows.by is None else {"subgroup": subgroup}
        yield _promise("coverage", level, covered, p) | where
    if len(laws) > 1 and rows.groups is None:
        # Many small strata can all fall short, though none has the rows to show it.
        misses, fewer = np.count_nonzero(~evidence.sets.covered), np.ones(1)
        for law in laws:
            fewer = convolve(fewer, law)[: misses + 1]
        p = max(1 - float(fewer[:misses].sum()), 0.0)
        yield _promise("coverage", level, evidence.sets.covered, p)


def limit_promises(evidence: Evidence, rule: LimitRule) -> Iterator[Promise]:
    own, limits = evidence.independent(), rule.limits
    sizes, missed = evidence.sets.sizes[own], ~evidence.sets.covered[own]
    for measure, events in (("error", missed), ("rejection", sizes >= rule.rejection_size)):
        if measure in limits:
            yield _limit(measure, limits[measure], events)
    if "mean_size" in limits:
        limit = limits["mean_size"]
        yield _promise("mean_size", limit, sizes, _too_large(sizes, limit))
    class_limits = rule.problem().limits.class_error
    for column, part in rows_by_value(evidence.rows.labels[own]).items():
        if math.isfinite(limit := float(class_limits[column])):
            yield _limit("error", limit, missed[part]) | {"class": evidence.rows.classes[column]}


def triage_promises(
    evidence: Evidence, goal: Mapping[str, Any], actions: Ints
) -> Iterator[Promise]:
    own = evidence.independent()
    for measure, action in (("answer_error", ANSWER), ("list_error", SHORTLIST)):
        if measure in goal and len(taken := own[actions[own] == action]):
            yield _limit(measure, goal[measure], ~evidence.sets.covered[taken])


def _promise(measure: str, level: float, values: Bools | Ints, p: float) -> Promise:
    observed = float(values.mean())
    return {"measure": measure, "level": level, "observed": observed, "rows": len(values), "p": p}


def _limit(measure: str, limit: float, events: Bools) -> Promise:
    return _promise(measure, limit, events, _too_many(events, limit))


def _too_many(events: Bools, limit: float) -> float:
    """The exact binomial test that the events' share is at most the limit."""
    return float(bdtrc(int(events.sum()) - 1, len(events), limit))


def _miss_chances(m: int, goal: Mapping[str, Any], n: int | None, exact: bool) -> Floats:
    """The chances of 0 to m misses in m new rows, if a cut from n rows just keeps its promise.

    A guarantee on average lets one rule's own coverage lie below the level: from the k-th of n
    scores it is Beta(k, n + 1 - k). A cut from n groups falls short at most e times as often as
    one from the (k - 1)-th of n rows (Bentkus 2004). If n is unknown, the fewest rows that allow a
    cut are assumed, whose coverage varies the most. An `exact` cut is tested as its higher rank.
    """
    level, misses = goal["coverage"], np.arange(m + 1)
    if "confidence" in goal:
        return binom.pmf(misses, m, 1 - level)
    if n is None:
        return betabinom.pmf(misses, m, 1, level / (1 - level))
    k = cut_rank(n, level)
    if exact and n and (k > n or "groups" not in goal):
        k = max(math.floor((n + 1) * as_fraction(level)), 1)
    if k > n:  # every set holds this class, or all classes
        return (misses == 0).astype(float)
    k -= "groups" in goal
    return betabinom.pmf(misses, m, n + 1 - k, k) if k else (misses == m).astype(float)


def _too_large(sizes: Ints, limit: float) -> float:
    """Test a mean of sizes of 1 or more by betting that they exceed the limit.

    If they do not, the capital has an expectation of at most 1 at any stake, and so has its mean
    over the stakes. By Markov's inequality, its inverse is a p-value.
    """
    if limit <= 1:
        return float((sizes <= limit).all())
    values, counts = np.unique(sizes, return_counts=True)
    capitals = np.log1p(np.outer(_STAKES, (values - limit) / (limit - 1))) @ counts
    return math.exp(min(0.0, math.log(len(_STAKES)) - logsumexp(capitals)))
