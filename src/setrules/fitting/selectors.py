"""All that is needed to give a new row its set: a rule at a fixed cut, or a rule under limits."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.fitting.cuts import Cut
from setrules.fitting.limits.rule import LimitRule
from setrules.rules.rows import Rows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class CutSelector:
    """`sample` holds a few calibration rows, on which a saved copy is checked."""

    rule: Rule
    cut: Cut
    sample: Rows | None = None

    @property
    def name(self) -> str:
        return self.rule.name

    @property
    def threshold(self) -> float | Floats | None:
        return self.cut.threshold if self.rule.has_threshold else None

    @property
    def parameters(self) -> dict[str, Any]:
        return self.rule.parameters

    @property
    def needs_features(self) -> bool:
        return self.rule.needs_features

    @property
    def randomised(self) -> bool:
        return "draws" in self.rule.needs or self._breaks_ties

    def select(self, rows: Rows) -> Bools:
        sets = np.empty(rows.probabilities.shape, dtype=bool)
        for span in self.rule.blocks(rows):
            block = rows.take(span)
            draws = tie_draws(self.rule, block, self._breaks_ties)
            sets[span] = self.cut.keeps(self.rule.scores(block), draws)
        return sets

    @property
    def _breaks_ties(self) -> bool:
        return not np.isin(self.cut.ties_kept, (0, 1)).all()


@dataclass(frozen=True)
class LimitSelector:
    rule: LimitRule
    parameters: dict[str, Any] = field(default_factory=dict)
    name, threshold, needs_features = "limits", None, False

    def select(self, rows: Rows) -> Bools:
        return self.rule.predict(rows.probabilities, rows.ids)


Selector = CutSelector | LimitSelector


def tie_draws(rule: Rule, rows: Rows, break_ties: bool) -> Floats | None:
    return rule.draws.of(rows.probabilities, rows.ids, "ties") if break_ties else None
