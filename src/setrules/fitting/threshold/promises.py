"""Testing a promised coverage on later rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.signal import convolve
from scipy.stats import betabinom, binom

from setrules.base.arrays import Floats
from setrules.fitting.monitoring.evidence import Evidence, Promise, tested
from setrules.fitting.selector import Record
from setrules.fitting.strata import Strata, Stratum
from setrules.fitting.threshold.certificate import cut_rank
from setrules.fitting.threshold.cuts import as_fraction
from setrules.inputs.arguments import fraction


@dataclass(frozen=True, kw_only=True)
class PromisedCoverage:
    """A guarantee of coverage, as far as its test needs to know it."""

    level: float
    with_confidence: bool
    per_class: bool
    on_groups: bool
    mixes_ranks: bool

    def miss_chances(self, m: int, n: int | None) -> Floats:
        """The chances of 0 to m misses in m new rows, if a cut from n rows just keeps its promise.

        A guarantee on average lets one rule's own coverage lie below the level: from the k-th of n
        scores it is Beta(k, n + 1 - k). If n is unknown, the fewest rows that allow a cut are
        assumed, whose coverage varies the most.
        """
        misses = np.arange(m + 1)
        if self.with_confidence:
            return binom.pmf(misses, m, 1 - self.level)
        if n is None:
            return betabinom.pmf(misses, m, 1, self.level / (1 - self.level))
        k = self.rank(n)
        if k > n:  # every set holds this class, or all classes
            return (misses == 0).astype(float)
        if k == 0:
            return (misses == m).astype(float)
        return betabinom.pmf(misses, m, n + 1 - k, k)

    def rank(self, n: int) -> int:
        """The k for which the cut covers no less than the k-th largest of n scores would.

        Of an exact cut's two ranks it is the one with less coverage. A cut from n groups falls
        short at most e times as often as one that is a rank higher among n rows (Bentkus 2004).
        """
        k = cut_rank(n, self.level)
        if self.mixes_ranks and n > 0 and (k > n or not self.on_groups):
            k = max(math.floor((n + 1) * as_fraction(self.level)), 1)
        if self.on_groups and k <= n:
            return k - 1
        return k

    @property
    def p_factor(self) -> float:
        """The factor e of `rank`."""
        return math.e if self.on_groups and not self.with_confidence else 1.0


def coverage_promises(
    evidence: Evidence, record: Record, mixes_ranks: bool
) -> list[Promise] | None:
    goal = record.goal
    if "coverage" not in goal or "cv" in goal:  # the promise of cv needs its folds' models
        return None
    promised = PromisedCoverage(
        level=fraction("The rule's coverage", goal["coverage"]),
        with_confidence="confidence" in goal,
        per_class="per_class" in goal,
        on_groups="groups" in goal,
        mixes_ranks=mixes_ranks,
    )
    return list(_tests(promised, evidence, record))


def _tests(promised: PromisedCoverage, evidence: Evidence, record: Record) -> Iterator[Promise]:
    """One test for each stratum, and one for the sum of their misses."""
    rows = evidence.rows
    strata = Strata(rows, promised.per_class)
    laws = []
    for stratum in strata.parts:
        covered = evidence.sets.covered[evidence.independent(stratum.rows)]
        law = promised.miss_chances(len(covered), _calibration_units(record, strata, stratum))
        laws.append(law)
        p = promised.p_factor * float(law[np.count_nonzero(~covered) :].sum())
        promise = tested("coverage", promised.level, covered, p)
        if promised.per_class:
            promise["class"] = rows.classes[stratum.column]
        if rows.by is not None:
            promise["subgroup"] = stratum.subgroup
        yield promise
    if len(laws) > 1 and rows.groups is None:
        # Many small strata can all fall short, though none has the rows to show it.
        misses = np.count_nonzero(~evidence.sets.covered)
        law_of_sum = np.ones(1)
        for law in laws:
            law_of_sum = convolve(law_of_sum, law)[: misses + 1]
        p = max(1 - float(law_of_sum[:misses].sum()), 0.0)
        yield tested("coverage", promised.level, evidence.sets.covered, p)


def _calibration_units(record: Record, strata: Strata, stratum: Stratum) -> int | None:
    """How many rows or groups set the stratum's cut, or None if the rule's file does not say."""
    if not strata.is_divided:
        return record.expected.get("groups", record.expected.get("rows"))
    counts = record.summary.counts.get(stratum.subgroup, []) if record.summary else []
    return counts[stratum.column] if stratum.column < len(counts) else None
