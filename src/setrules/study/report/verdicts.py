"""A claim of a paper, and how a run's tables decide it.

A measured condition holds (True), fails (False) or is open (None), which it is when its 95%
interval straddles the criterion. A verdict that depends on an open condition is inconclusive.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from setrules.base.wording import listed

# A run's tables by the stem of their CSV file. A study that did not run has none.
Tables = Mapping[str, pd.DataFrame]
Holds = bool | None
_FALSE_TO_TRUE = (False, None, True)


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable in this run"


class Finding(NamedTuple):
    """A verdict, with one or two sentences on what was measured."""

    verdict: Verdict
    evidence: str


Test = Callable[[Tables], Finding]


@dataclass(frozen=True)
class Claim:
    """`text` is the claim in our words, `where` its place in the paper, `needs` its tables."""

    paper: str
    where: str
    text: str
    criterion: str
    needs: tuple[str, ...]
    test: Test

    def decide(self, tables: Tables) -> Finding:
        if any(name not in tables for name in self.needs):
            return Finding(Verdict.NOT_TESTABLE, "Its study is not part of this run.")
        try:
            return self.test(tables)
        except NotTestable as obstacle:
            return Finding(Verdict.NOT_TESTABLE, str(obstacle))


class Claims(list[Claim]):
    """One paper's claims. `@claims.add(...)` states a claim above the function that tests it."""

    def __init__(self, paper: str, needs: tuple[str, ...] = ()) -> None:
        self.paper, self.needs = paper, needs

    def add(self, where: str, text: str, criterion: str, *needs: str) -> Callable[[Test], Test]:
        def added(test: Test) -> Test:
            self.append(Claim(self.paper, where, text, criterion, self.needs + needs, test))
            return test

        return added


class NotTestable(Exception):
    """The run lacks what a claim needs. The message says what."""


def require(condition: object, needed: str) -> None:
    if not condition:
        raise NotTestable(f"This needs {needed}.")


def above(interval: Sequence[float], bound: float = 0.0) -> Holds:
    """Whether a quantity exceeds `bound`. The interval's ends are its last two items, or NaN."""
    *_, low, high = interval
    if low > bound:
        return True
    return False if high <= bound else None


def below(interval: Sequence[float], bound: float = 0.0) -> Holds:
    *_, low, high = interval
    return above((-high, -low), -bound)


def within(interval: Sequence[float], bound: float) -> Holds:
    """Whether a quantity is less than `bound` from 0."""
    return all_of([above(interval, -bound), below(interval, bound)])


def all_of(conditions: Iterable[Holds]) -> Holds:
    return min(conditions, key=_FALSE_TO_TRUE.index, default=True)


def any_of(conditions: Iterable[Holds]) -> Holds:
    return max(conditions, key=_FALSE_TO_TRUE.index, default=False)


def verdict(reproduced: Holds, partly: Holds = False) -> Verdict:
    if reproduced:
        return Verdict.REPRODUCED
    if reproduced is None or partly is None:
        return Verdict.INCONCLUSIVE
    return Verdict.PARTLY if partly else Verdict.NOT_REPRODUCED


def by_cases(cases: Iterable[Holds], reproduced: float = 1.0, partly: float = 0.5) -> Verdict:
    """The verdict by the share of cases that hold, unless the open ones could change it."""
    cases = list(cases)
    least, most = cases.count(True) / len(cases), (len(cases) - cases.count(False)) / len(cases)
    worst, best = (graded(share, reproduced, partly) for share in (least, most))
    return worst if worst == best else Verdict.INCONCLUSIVE


def tally(cases: Iterable[Holds]) -> str:
    """The cases counted, for a claim's evidence."""
    cases = list(cases)
    ways = {True: "for", False: "against", None: "open"}
    counts = listed(f"{cases.count(way)} {word}" for way, word in ways.items() if way in cases)
    return f"Cases by their 95% intervals: {counts}."


def graded(share: float, reproduced: float = 1.0, partly: float = 0.5) -> Verdict:
    """The verdict for a claim that holds in exactly `share` of its cases."""
    return verdict(share >= reproduced, share >= partly)
