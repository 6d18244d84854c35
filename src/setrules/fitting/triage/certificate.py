"""The levels of a triage rule, by Learn then Test (Angelopoulos et al. 2022).

The error among the rows that reach a level need not fall as the level rises. So some rows plan a
path of levels, the others test them in that order, and the last before the first failure is taken.
A wrong level is then taken only if the first wrong one on the path passes its one test.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.binomial import allowed_count, rows_needed
from setrules.fitting.triage.rule import Leaders, TriageRule

_TESTED_PER_PLANNING = 4
_STEPS = 100  # on a path, so that each adds 1% of the rows
_FLOORS = 20
_NEIGHBOURS = 30  # planning rows on each side of a step, which help to forecast its errors


class Refusal(NamedTuple):
    """Why an action is never taken: its first test met `errors` in `rows`, and needs `needed`."""

    errors: int
    rows: int
    needed: int


@dataclass(frozen=True)
class _Tier:
    """For the rows that may get an action: a score to reach, who would err, and who plans."""

    scores: Floats
    wrong: Bools
    plans: Bools
    limit: float
    risk: float

    @cached_property
    def path(self) -> Floats:
        """Falling levels down to 0, from the one whose test the planning rows most favour."""
        if not len(planning := self.scores[self.plans]):
            return np.zeros(1)
        quantiles = np.quantile(planning, np.arange(1, _STEPS) / _STEPS, method="higher")
        levels = np.append(0.0, np.unique(quantiles[quantiles > planning.min()]))
        rows, errors = counts_from(levels, planning, self.wrong[self.plans])
        to_come = rows * _TESTED_PER_PLANNING
        allowed = self._allowed(to_come)
        # On the scale of its square root, a small share varies as 1 / sqrt(rows).
        room = np.sqrt((allowed + 1) / to_come) - np.sqrt((errors + 1) / (rows + 2))
        promise = np.where(allowed >= 0, room * np.sqrt(rows), -np.inf)
        return levels[promise.argmax() :: -1]

    @cached_property
    def tested(self) -> tuple[Ints, Ints]:
        """The other rows, and their errors, at each level of the path."""
        return counts_from(self.path, self.scores[~self.plans], self.wrong[~self.plans])

    @cached_property
    def passed(self) -> int:
        return self.passes(*self.tested)

    def passes(self, rows: Ints, errors: Iterable[int]) -> int:
        """How many exact binomial tests pass before the first that fails."""
        results = (k <= most for k, most in zip(errors, self._allowed(rows).tolist(), strict=True))
        return int(sum(takewhile(bool, results)))

    @property
    def level(self) -> float | None:
        return float(self.path[self.passed - 1]) if self.passed else None

    @property
    def refusal(self) -> Refusal:
        rows, errors = self.tested
        return Refusal(int(errors[0]), int(rows[0]), rows_needed(self.limit, self.risk))

    def share_of_stop(self) -> float:
        """The share of the next tier's risk that it may spend, now that this one stopped here.

        The test that failed saw rows of the next tier, so given the failure they are no longer a
        fair sample. They were one just before it. So before each test, a share of the risk that
        is left is set aside for a stop there. Any share is valid, and the best is the chance of
        that stop, which is forecast from the planning rows and the tests that have passed.
        """
        scores = self.scores[self.plans]
        wrong = self.wrong[self.plans][np.argsort(-scores, kind="stable")]
        so_far = np.append(0, np.cumsum(wrong))
        edges = np.append(0, counts_from(self.path, scores, self.wrong[self.plans])[0])
        first = np.maximum(edges[:-1] - _NEIGHBOURS, 0)
        last = np.minimum(edges[1:] + _NEIGHBOURS, len(wrong))
        rates = (so_far[last] - so_far[first] + 0.5) / (last - first + 1)
        added = np.diff(edges) * _TESTED_PER_PLANNING
        rows, errors = (np.append(0, x[:-1]) for x in self.tested)
        slack = np.clip(self._allowed(rows + added) - errors, -1, added)
        chances = np.clip(bdtrc(slack, added, rates), 0.1 / len(self.path), 0.8)
        return float(chances[self.passed] * np.prod(1 - chances[: self.passed]))

    def _allowed(self, rows: Ints) -> Ints:
        limit, risk = float(self.limit), float(self.risk)  # a float32 would make the test one too
        return np.array([allowed_count(n, limit, risk) for n in rows.tolist()])


def planning_rows(n: int) -> int:
    return n // (_TESTED_PER_PLANNING + 1)


def certified_rule(
    leaders: Leaders,
    labels: Ints,
    plans: Bools,
    answer_error: float,
    list_error: float | None,
    confidence: float,
) -> tuple[TriageRule, dict[str, Refusal]]:
    """The rule that answers, and then lists, the most rows. `plans` marks the planning rows."""
    risk = (1 - confidence) / (1 if list_error is None else 2)
    answers = _Tier(leaders.top, leaders.columns[:, 0] != labels, plans, answer_error, risk)
    tiers, list_from, floor = {"answer": answers}, None, 0.0
    if list_error is not None and answers.level != 0:
        left = leaders.top < (answers.level or np.inf)
        leaders, labels, risk = leaders.take(left), labels[left], risk * answers.share_of_stop()
        missed = leaders.miss(labels, 0)
        tiers["shortlist"] = lists = _Tier(leaders.mass, missed, plans[left], list_error, risk)
        if (list_from := lists.level) == 0:
            floor = _highest_floor(lists, leaders, labels)
    size = leaders.columns.shape[1]
    rule = TriageRule(
        answer_from=answers.level, list_from=list_from, list_floor=floor, max_size=size
    )
    return rule, {action: tier.refusal for action, tier in tiers.items() if not tier.passed}


def _highest_floor(lists: _Tier, leaders: Leaders, labels: Ints) -> float:
    """Once every row that is left gets a list, the path goes on to shorter lists."""
    optional, tested = leaders.values[lists.plans, 2:], ~lists.plans
    if not optional.size:
        return 0.0
    floors = np.quantile(optional, np.arange(1, _FLOORS + 1) / _FLOORS, method="lower")
    errors = (leaders.miss(labels, floor)[tested].sum() for floor in floors)
    passed = lists.passes(np.full(_FLOORS, tested.sum()), errors)
    return float(floors[passed - 1]) if passed else 0.0


def counts_from(levels: Floats, scores: Floats, wrong: Bools) -> tuple[Ints, Ints]:
    """How many rows, and how many wrong ones, have a score of at least each level."""
    rows, errors = (len(x) - np.searchsorted(np.sort(x), levels) for x in (scores, scores[wrong]))
    return rows, errors
