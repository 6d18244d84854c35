"""The rule that selects every class, which keeps any promise of coverage."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setrules.curves.metrics import Sets
from setrules.fitting.expectation import expectation
from setrules.fitting.goal import Division, Goal, Solution
from setrules.fitting.threshold.cuts import EVERY_CLASS, SubgroupCuts
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.inputs.reader import Needs
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True, kw_only=True)
class FullSets(Goal):
    """Stands in for a goal that was `asked` of too few rows."""

    asked: Mapping[str, Any]
    guarantee: str = "Every set holds every class."
    seed: int = 0

    @property
    def needs(self) -> Needs:
        return Needs()

    def check_rows(self, rows: LabelledRows) -> None:
        """Any rows will do."""

    def fit(self, division: Division) -> Solution:
        rows = division.cutting
        cut = EVERY_CLASS if rows.by is None else SubgroupCuts({})
        sets = Sets.from_mask(np.ones(rows.probabilities.shape, dtype=bool), rows.labels)
        return Solution(
            selector=ThresholdRule(resolve_rule("ha"), cut),
            goal=dict(self.asked),
            guarantee=self.guarantee,
            expected=expectation(sets, replace(rows, by=None)),
        )
