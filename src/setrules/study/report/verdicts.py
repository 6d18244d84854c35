"""A claim of a paper, and how a run's tables decide it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

# A run's tables by the stem of their CSV file. A study that did not run has none.
Tables = Mapping[str, pd.DataFrame]


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    NOT_TESTABLE = "not testable in this run"


@dataclass(frozen=True)
class Finding:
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

    def row(self, tables: Tables) -> dict[str, str]:
        """Its row of claims.csv."""
        finding = self.decide(tables)
        return {
            "paper": self.paper,
            "claim": self.text,
            "verdict": finding.verdict.value,
            "evidence": finding.evidence,
            "criterion": self.criterion,
            "where": self.where,
        }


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


def verdict(reproduced: bool, partly: bool = False) -> Verdict:
    if reproduced:
        return Verdict.REPRODUCED
    return Verdict.PARTLY if partly else Verdict.NOT_REPRODUCED


def graded(share: float, reproduced: float = 1.0, partly: float = 0.5) -> Verdict:
    """The verdict for a claim that holds in `share` of its cases."""
    return verdict(share >= reproduced, share >= partly)
