"""A rule at a fixed cut: all that is needed to give a new row its set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.fitting.cuts import Cut, SubgroupCuts
from setrules.rules.rows import Rows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class CutRule:
    """`sample` holds a few calibration rows, on which a saved copy is checked."""

    rule: Rule
    cut: Cut | SubgroupCuts
    sample: Rows | None = None

    @property
    def randomised(self) -> bool:
        return "draws" in self.rule.needs or self._breaks_ties

    def select(self, rows: Rows) -> Bools:
        sets = np.empty(rows.probabilities.shape, dtype=bool)
        for span in self.rule.blocks(rows):
            block = rows.take(span)
            draws = tie_draws(self.rule, block, self._breaks_ties)
            sets[span] = self.rule.selected(block, self.cut.for_rows(block.by).lowest(draws))
        return sets

    @cached_property
    def _breaks_ties(self) -> bool:
        cuts = self.cut.cuts.values() if isinstance(self.cut, SubgroupCuts) else [self.cut]
        return not all(np.isin(cut.ties_kept, (0, 1)).all() for cut in cuts)


def tie_draws(rule: Rule, rows: Rows, break_ties: bool) -> Floats | None:
    return rule.draws.of(rows.probabilities, rows.ids, "ties") if break_ties else None
