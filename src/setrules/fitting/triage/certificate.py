"""The levels of a triage rule, by Learn then Test (Angelopoulos et al. 2022).

The error among the rows that reach a level need not fall as the level rises. So some rows plan a
path of levels, and the others test them in that order. docs/triage.md has the proof.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.binomial import allowed_count, rows_needed
from setrules.fitting.triage.refusal import Refusal
from setrules.fitting.triage.rule import Leaders, TriageRule

_TESTED_PER_PLANNING = 9
_STEPS = 100  # on a path, so that each adds 1% of the rows
_FLOORS = 20
_SPARE_ROWS = 1.5  # the first start has this many times the fewest rows that could pass


@dataclass(frozen=True)
class _Path:
    """Falling levels down to 0. Tests start at the first, and again at `second_start`."""

    levels: Floats
    second_start: int


@dataclass(frozen=True)
class Outcome:
    """The last level that passed, the risk of its test, and the lowest level that was tested."""

    level: float | None
    risk: float
    lowest_tested: float


@dataclass(frozen=True)
class ActionTest:
    """Each row's score, whether the action would be wrong, and whether it is a planning row."""

    scores: Floats
    wrong: Bools
    plans: Bools
    limit: float
    risk: float

    @cached_property
    def path(self) -> _Path:
        """The second start is where the planning rows most favour a pass.

        They are few and may flatter it, so the first start takes only the surer half of its rows.
        """
        scores = self.scores[self.plans]
        if len(scores) == 0:
            return _Path(levels=np.zeros(1), second_start=0)
        quantiles = np.quantile(scores, np.arange(1, _STEPS) / _STEPS, method="higher")
        rising = np.append(0.0, np.unique(quantiles[quantiles > scores.min()]))
        rows, errors = counts_from(rising, scores, self.wrong[self.plans])
        second = int(self._prospects(rows, errors).argmax())

        fewest = _SPARE_ROWS * rows_needed(self.limit, self.risk) / _TESTED_PER_PLANNING
        large_enough = np.count_nonzero(rows >= max(rows[second] / 2, fewest))
        first = max(int(large_enough) - 1, second)
        return _Path(levels=rising[first::-1], second_start=first - second)

    def _prospects(self, rows: Ints, errors: Ints) -> Floats:
        """About how many standard errors each level's planning rows lie below a failure."""
        to_test = rows * _TESTED_PER_PLANNING
        allowed = np.array([allowed_count(n, self.limit, self.risk) for n in to_test.tolist()])
        # On the scale of its square root, a small share varies as 1 / sqrt(rows).
        room = np.sqrt((allowed + 1) / to_test) - np.sqrt((errors + 1) / (rows + 2))
        return np.where(allowed >= 0, room * np.sqrt(rows), -np.inf)

    @cached_property
    def counts(self) -> list[tuple[int, int]]:
        """The tested rows, and their errors, at each level of the path."""
        tested = ~self.plans
        rows, errors = counts_from(self.path.levels, self.scores[tested], self.wrong[tested])
        return list(zip(rows.tolist(), errors.tolist(), strict=True))

    def run(self) -> Outcome:
        """Each start has half of the risk. A pass hands its risk on, and a failure loses it."""
        second_start = self.path.second_start
        passed_level = None
        passed_risk = 0.0
        risk = self.risk / 2
        for step, level in enumerate(self.path.levels.tolist()):
            if step == second_start:
                risk += self.risk / 2
            if risk == 0:
                continue
            rows, errors = self.counts[step]
            if errors <= allowed_count(rows, self.limit, risk):
                passed_level = level
                passed_risk = risk
            elif step < second_start:
                risk = 0.0
            else:
                break
        return Outcome(level=passed_level, risk=passed_risk, lowest_tested=level)

    def refusal(self) -> Refusal:
        """Where no level passed, the start that came nearest to it."""
        second_start = self.path.second_start
        risk = self.risk if second_start == 0 else self.risk / 2
        at_starts = [self.counts[0], self.counts[second_start]]
        refusals = [Refusal(rows, errors, self.limit, risk) for rows, errors in at_starts]
        return min(refusals, key=lambda refusal: refusal.growth)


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
    risk = 1 - float(confidence)  # a float32 would make the binomial tests float32 too
    if list_error is not None:
        risk /= 2
    refusals = {}

    wrong = leaders.columns[:, 0] != labels
    answer_test = ActionTest(leaders.top, wrong, plans, limit=float(answer_error), risk=risk)
    answers = answer_test.run()
    if answers.level is None:
        refusals["answer"] = answer_test.refusal()

    list_from = None
    list_floor = 0.0
    if list_error is not None and answers.level != 0:
        left = np.full(len(labels), True)
        if answers.level is not None:
            left = leaders.top < answers.level
        failed_answers = wrong & ~plans & (leaders.top >= answers.lowest_tested)
        rest = _Unanswered(leaders.take(left), labels[left], plans[left], failed_answers[left])
        list_test = rest.list_test(limit=float(list_error), risk=risk)
        lists = list_test.run()
        list_from = lists.level
        if list_from is None:
            refusals["shortlist"] = list_test.refusal()
        elif list_from == 0:
            list_floor = rest.highest_floor(limit=list_test.limit, risk=lists.risk)

    rule = TriageRule(
        answer_from=answers.level,
        list_from=list_from,
        list_floor=list_floor,
        max_size=leaders.columns.shape[1],
    )
    return rule, refusals


@dataclass(frozen=True)
class _Unanswered:
    """The rows left for the lists. `failed_answers` were errors in the answers' failed tests."""

    leaders: Leaders
    labels: Ints
    plans: Bools
    failed_answers: Bools

    def _counted(self, missed: Bools) -> Bools:
        """A row that helped to stop the answers may count against the lists, but not for them.

        The stop makes such rows too common among those that are left. Without them, it can only
        have made the lists look worse than they are.
        """
        return missed | ~self.failed_answers

    def list_test(self, limit: float, risk: float) -> ActionTest:
        missed = self.leaders.miss(self.labels, floor=0)
        counted = self._counted(missed)
        return ActionTest(
            scores=self.leaders.mass[counted],
            wrong=missed[counted],
            plans=self.plans[counted],
            limit=limit,
            risk=risk,
        )

    def highest_floor(self, limit: float, risk: float) -> float:
        """Once every row that is left gets a list, the path goes on to shorter lists."""
        optional = self.leaders.values[self.plans, 2:]
        if optional.size == 0:
            return 0.0
        floors = np.quantile(optional, np.arange(1, _FLOORS + 1) / _FLOORS, method="lower")
        highest = 0.0
        for floor in floors.tolist():
            missed = self.leaders.miss(self.labels, floor)
            tested = self._counted(missed) & ~self.plans
            if missed[tested].sum() > allowed_count(int(tested.sum()), limit, risk):
                break
            highest = floor
        return highest


def counts_from(levels: Floats, scores: Floats, wrong: Bools) -> tuple[Ints, Ints]:
    """How many rows, and how many wrong ones, have a score of at least each level."""
    rows = len(scores) - np.searchsorted(np.sort(scores), levels)
    errors = np.count_nonzero(wrong) - np.searchsorted(np.sort(scores[wrong]), levels)
    return rows, errors
