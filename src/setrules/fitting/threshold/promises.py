"""Testing a promised coverage on later rows."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.signal import convolve
from scipy.stats import betabinom, binom

from setrules.base.arrays import Floats
from setrules.fitting.monitoring.betting import Account, gains_on_errors
from setrules.fitting.monitoring.evidence import Evidence, Promise
from setrules.fitting.selector import Record
from setrules.fitting.strata import Strata, Stratum
from setrules.fitting.threshold.certificate import cut_rank
from setrules.fitting.threshold.cuts import as_fraction
from setrules.inputs.arguments import fraction


class ErrorLaw(NamedTuple):
    """Beta(misses, hits): how the error of a cut that keeps its promise varies from fit to fit."""

    misses: float
    hits: float


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """A guarantee of coverage, as far as its test needs to know it."""

    level: float
    with_confidence: bool
    per_class: bool
    on_groups: bool
    mixes_ranks: bool

    def error_law(self, n: int | None) -> ErrorLaw | None:
        """The law for a cut from n rows, or None if the level binds every fit.

        A guarantee on average lets one rule's own coverage lie below the level: from the k-th of n
        scores it is Beta(k, n + 1 - k). If n is unknown, the fewest rows that allow a cut are
        assumed, whose coverage varies the most.
        """
        if self.with_confidence:
            return None
        if n is None:
            return ErrorLaw(misses=1, hits=self.level / (1 - self.level))
        k = self.rank(n)
        return ErrorLaw(misses=n + 1 - k, hits=k)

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


@dataclass(frozen=True, kw_only=True)
class CutCoverage(Promise):
    """The coverage of one cut. The values mark the covered rows."""

    error_law: ErrorLaw | None
    p_factor: float

    @cached_property
    def miss_chances(self) -> Floats:
        """The chances of 0 to m misses in these m rows, if the cut just keeps its promise."""
        m = len(self.values)
        misses = np.arange(m + 1)
        law = self.error_law
        if law is None:
            return binom.pmf(misses, m, 1 - self.level)
        if law.misses == 0:  # every set holds this class, or all classes
            return (misses == 0).astype(float)
        if law.hits == 0:
            return (misses == m).astype(float)
        return betabinom.pmf(misses, m, law.misses, law.hits)

    def p_value(self) -> float:
        misses = np.count_nonzero(~self.values)
        return self.p_factor * float(self.miss_chances[misses:].sum())

    def log_gains(self, accounts: Mapping[str, Account], seed: int) -> Floats:
        """The bets are against the error to expect of this cut, given all rows before.

        An unlucky calibration is no fault, and so raises that expectation as it shows.
        """
        missed = self.shuffled_values(seed) == 0
        promised = 1 - self.level
        law = self.error_law
        if law is None:
            return gains_on_errors(missed, promised)
        misses_before = np.cumsum(missed) - missed
        rows_before = np.arange(len(missed))
        if self.key in accounts:
            earlier = accounts[self.key]
            misses_before += earlier.rows - earlier.total
            rows_before += earlier.rows
        expected = (law.misses + misses_before) / (law.misses + law.hits + rows_before)
        return gains_on_errors(missed, np.maximum(expected, promised))


@dataclass(frozen=True, kw_only=True)
class JointCoverage(Promise):
    """The misses of all strata. Many small ones can fall short, though none has rows to show it."""

    parts: Sequence[CutCoverage]

    @property
    def repeats_another(self) -> bool:
        return len(self.parts) == 1

    def p_value(self) -> float:
        misses = np.count_nonzero(~self.values)
        law_of_sum = np.ones(1)
        for part in self.parts:
            law_of_sum = convolve(law_of_sum, part.miss_chances)[: misses + 1]
        return max(1 - float(law_of_sum[:misses].sum()), 0.0)

    def log_gains(self, accounts: Mapping[str, Account], seed: int) -> Floats:
        """One capital takes the bets of all strata, which advance side by side."""
        gains = np.hstack([part.log_gains(accounts, seed) for part in self.parts])
        progress = [np.linspace(0, 1, len(part.values), endpoint=False) for part in self.parts]
        return gains[:, np.argsort(np.concatenate(progress), kind="stable")]


def coverage_promises(
    evidence: Evidence, record: Record, mixes_ranks: bool
) -> list[Promise] | None:
    goal = record.goal
    if "coverage" not in goal or "cv" in goal:  # the promise of cv needs its folds' models
        return None
    # These cuts lie at no one rank, so they get the benefit of the doubt as an exact cut does.
    is_between_ranks = "cross_fit" in goal or "class_mix" in goal
    guarantee = Guarantee(
        level=fraction("The rule's coverage", goal["coverage"]),
        with_confidence="confidence" in goal,
        per_class="per_class" in goal,
        on_groups="groups" in goal,
        mixes_ranks=mixes_ranks or is_between_ranks,
    )
    return list(_promises(guarantee, evidence, record))


def _promises(guarantee: Guarantee, evidence: Evidence, record: Record) -> Iterator[Promise]:
    """One for each stratum and, without groups, one for all together that takes half of alpha."""
    rows = evidence.rows
    strata = Strata(rows, guarantee.per_class)
    joint_share = 0.5 if strata.is_divided and not guarantee.on_groups else 0.0
    share = (1 - joint_share) / _n_cuts(record, strata) / guarantee.p_factor
    parts = [
        CutCoverage(
            measure="coverage",
            level=guarantee.level,
            values=evidence.sets.covered[evidence.independent(stratum.rows)],
            share_of_alpha=share,
            place=_place(strata, stratum),
            error_law=guarantee.error_law(_calibration_units(record, strata, stratum)),
            p_factor=guarantee.p_factor,
        )
        for stratum in strata.parts
        if stratum.column < len(rows.classes)  # a class that the rule lacks has no cut of its own
    ]
    yield from parts
    if joint_share and rows.groups is None:
        yield JointCoverage(
            measure="coverage",
            level=guarantee.level,
            values=np.concatenate([part.values for part in parts]),
            share_of_alpha=joint_share,
            parts=parts,
        )


def _place(strata: Strata, stratum: Stratum) -> dict[str, Hashable]:
    place: dict[str, Hashable] = {}
    if strata.per_class:
        place["class"] = strata.rows.classes[stratum.column]
    if strata.rows.by is not None:
        place["subgroup"] = stratum.subgroup
    return place


def _n_cuts(record: Record, strata: Strata) -> int:
    """How many cuts the rule has, whichever of them these rows meet."""
    n_subgroups = max(len(record.summary.counts), 1) if record.summary else 1
    return n_subgroups * len(strata.rows.classes) if strata.per_class else n_subgroups


def _calibration_units(record: Record, strata: Strata, stratum: Stratum) -> int | None:
    """How many rows or groups set the stratum's cut, or None if the rule's file does not say."""
    expected = record.expected
    if not strata.is_divided:
        if "effective_rows" in expected and record.summary:
            # If the misses lie in the class of most weight, the rows count as few as the summary's.
            return min(math.floor(expected["effective_rows"]), record.summary.rows)
        return expected.get("groups", expected.get("rows"))
    counts = record.summary.counts.get(stratum.subgroup, []) if record.summary else []
    return counts[stratum.column] if stratum.column < len(counts) else None
