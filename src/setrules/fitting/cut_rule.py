"""A rule at a fixed cut: all that is needed to give a new row its set."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from setrules.api.rows import Rows
from setrules.base.arrays import Bools, Floats
from setrules.curves.ranking import row_blocks
from setrules.fitting.cuts import Cut
from setrules.rules.named_rules import importable_name, scores_by_column
from setrules.rules.registry import Rule


@dataclass(frozen=True)
class CutRule:
    rule: Rule
    cut: Cut
    keep_top: bool
    seed: int

    @property
    def name(self) -> str:
        return self.rule.name

    @property
    def threshold(self) -> float | Floats | None:
        return None if self.rule.kind == "utility" else self.cut.threshold

    @property
    def parameters(self) -> dict[str, float]:
        return {**self.rule.defaults, **self.rule.parameters}

    @property
    def randomised(self) -> bool:
        return self.rule.randomised or self._breaks_ties

    def select(self, rows: Rows) -> Bools:
        sets = np.empty(rows.probabilities.shape, dtype=bool)
        for span in row_blocks(rows.probabilities):
            block = Rows(rows.probabilities[span], None if rows.ids is None else rows.ids[span])
            scores = scores_by_column(self.rule, block, self.seed)
            sets[span] = self.cut.keeps(scores, tie_draws(block, self.seed, self._breaks_ties))
        return sets

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": importable_name(self.rule),
            "parameters": self.parameters,
            "keep_top": self.keep_top,
            "threshold": self.cut.threshold,
            "ties_kept": self.cut.ties_kept,
            "seed": self.seed,
        }

    @property
    def _breaks_ties(self) -> bool:
        return not np.isin(self.cut.ties_kept, (0, 1)).all()


def tie_draws(rows: Rows, seed: int, break_ties: bool) -> Floats | None:
    return rows.draws(seed, "ties") if break_ties else None
