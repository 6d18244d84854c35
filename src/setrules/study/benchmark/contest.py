"""One split of one model's rows, on which every method is fitted and judged.

It takes the steps of `fit_rule` and `predict_set` one by one, so that the methods share the maps,
and the levels share a rule's scores. The sets are those that the two functions would give.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import TooFewRows
from setrules.base.seeds import derive_seed
from setrules.curves.metrics import EVEN_COVERAGE, METRICS, Sets
from setrules.fitting.division import divide
from setrules.fitting.goal import Division
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.target import Target
from setrules.inputs.reader import RowReader
from setrules.rules.draws import Draws
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.recalibration.maps import NO_MAP
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.study.benchmark.methods import Method
from setrules.study.benchmark.names import (
    CROSS_FITTED,
    MOST_GIVEN_ROWS,
    MOST_JUDGED_ROWS,
    PLAIN,
    RECALIBRATION,
    REFERENCE,
)

MEASURES = {name: METRICS[name] for name in ("mean_size", "coverage", "empty", "single")}
MEASURES |= EVEN_COVERAGE
_BY_CHANCE = "perfect_coverage_gap"


def halves(n: int, seed: int) -> tuple[Ints, Ints]:
    """The rows that a method is given, and those that judge it. No label has a say."""
    given, judged = np.split(np.random.default_rng(seed).permutation(n), [n // 2])
    return given[:MOST_GIVEN_ROWS], judged[:MOST_JUDGED_ROWS]


@dataclass(frozen=True)
class DrawsByRow(Draws):
    """Draws that depend on the row's number alone, which is its id, and on no probability."""

    rows: int = 0
    _by_purpose: dict[str, Floats] = field(default_factory=dict, compare=False)

    def of(self, probabilities: Floats, ids: Any, purpose: str = "rule") -> Floats:
        if purpose not in self._by_purpose:
            random = np.random.default_rng(derive_seed(self.seed, purpose))
            self._by_purpose[purpose] = random.random(self.rows)
        return self._by_purpose[purpose][ids]


class Outcome(NamedTuple):
    """What a method gave on the judged rows at one level."""

    level: float
    sets: Sets
    map: str
    exact_cut: bool


class Contest:
    """It computes nothing until a method is measured."""

    def __init__(self, probabilities: Floats, labels: Ints, seed: int) -> None:
        self.seed = seed
        self._probabilities = probabilities
        self._labels = labels
        self._draws = DrawsByRow(seed, rows=len(labels))
        self._rule_that_learns_nothing = resolve_rule(REFERENCE, seed=seed)
        self._recalibrator = Recalibrator(RECALIBRATION)
        self._divisions: dict[Any, Division] = {}
        self._judged_by_map: dict[int, LabelledRows] = {}
        self._gaps_by_chance: dict[float, float] = {}

    def outcomes(self, method: Method, levels: Sequence[float]) -> Iterator[Outcome]:
        """A level for which the method has too few rows is passed over."""
        rule = replace(method.resolved, draws=self._draws)
        cross_fit = method.form == CROSS_FITTED
        scored_for = None
        for level in levels:
            goal = ThresholdGoal(rule=rule, target=Target(coverage=level), cross_fit=cross_fit)
            try:
                division = self._division(goal, method.form)
                # Under the same map, and with as many rows set aside, the scores are the same.
                inputs = (id(division.map), len(division.cutting))
                if inputs != scored_for or "coverage" in rule.needs:
                    given = goal.scoring(division)
                    judged = Scoring(given.rule, self._judged_after(division), per_class=False)
                    scored_for = inputs
                cut, _ = goal.cut(given, division)
            except TooFewRows:
                continue
            sets = replace(judged.sets(cut), top=self._top, level=level)
            yield Outcome(level, sets, (division.map or NO_MAP).name, cut.is_random)

    def measures(self, sets: Sets) -> list[float]:
        """The values of `MEASURES`. The slowest is the same for all methods."""
        if sets.level not in self._gaps_by_chance:
            self._gaps_by_chance[sets.level] = MEASURES[_BY_CHANCE].measure(sets)
        gap = self._gaps_by_chance[sets.level]
        return [gap if name == _BY_CHANCE else x.measure(sets) for name, x in MEASURES.items()]

    @cached_property
    def _halves(self) -> tuple[LabelledRows, LabelledRows]:
        """The given and the judged rows, in the precision in which a fitted rule reads them."""
        rows = LabelledRows(
            self._probabilities,
            ids=np.arange(len(self._labels)),
            labels=self._labels,
            classes=tuple(range(self._probabilities.shape[1])),
        )
        given, judged = map(rows.take, halves(len(rows), self.seed))
        reader = RowReader.for_calibration(given, softmax=False, rescale=False)
        return reader.rounded(given), reader.rounded(judged)

    @cached_property
    def _top(self) -> Floats:
        """The top posterior of each judged row, as the model gave it."""
        return self._halves[1].probabilities.max(axis=1)

    def _division(self, goal: ThresholdGoal, form: str) -> Division:
        """Rules that need the same of the rows share one division, since mapping rows is slow."""
        given = self._halves[0]
        key: tuple[Any, ...] = (form, goal.target.coverage)
        if goal.learner and not goal.cross_fit:
            for_map = self._division(replace(goal, rule=self._rule_that_learns_nothing), form)
            if len(for_map.cutting) < len(given):
                # The rule learns from the map's rows, so levels that agree on those share it too.
                key = (form, id(for_map.map), len(for_map.cutting))
            wanted = min(goal.learner.enough_rows(len(given.classes)), len(given))
            key += (wanted, goal.learner.fallback is None)
        if key not in self._divisions:
            recalibrator = None if form == PLAIN else self._recalibrator
            self._divisions[key] = divide(goal, given, recalibrator)
        return self._divisions[key]

    def _judged_after(self, division: Division) -> LabelledRows:
        """The judged rows after the division's map."""
        if id(division.map) not in self._judged_by_map:
            self._judged_by_map[id(division.map)] = division.mapped(self._halves[1])
        return self._judged_by_map[id(division.map)]
