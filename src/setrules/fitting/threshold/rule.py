"""A rule at a fixed cut: all that is needed to give a new row its set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.fitting.threshold.cuts import Cut, SubgroupCuts
from setrules.rules.recalibration.rule import Recalibrated
from setrules.rules.rows import Rows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class ThresholdRule:
    """`sample` holds a few calibration rows, on which a saved copy is checked."""

    rule: Rule
    cut: Cut | SubgroupCuts
    sample: Rows | None = None

    @property
    def randomised(self) -> bool:
        return "draws" in self.rule.needs or self._breaks_ties

    def select(self, rows: Rows, mapped: Floats | None = None) -> Bools:
        """`mapped` are the rows' posteriors after the rule's recalibration, if they are at hand."""
        rule, draws = self.rule, tie_draws(self.rule, rows, self._breaks_ties)
        if mapped is not None and isinstance(rule, Recalibrated):
            rule, rows = rule.inner, replace(rows, probabilities=mapped)
        if len(rows) == 1:  # as in serving, where every microsecond counts
            return rule.selected(rows, self._lowest(rows, draws))
        sets = np.empty(rows.probabilities.shape, dtype=bool)
        for span in rule.blocks(rows):
            block, own = rows.take(span), None if draws is None else draws[span]
            sets[span] = rule.selected(block, self._lowest(block, own))
        return sets

    def _lowest(self, rows: Rows, draws: Floats | None) -> Floats:
        return self.cut.for_rows(rows.by).lowest(draws)

    @cached_property
    def _breaks_ties(self) -> bool:
        return self.cut.is_random


def tie_draws(rule: Rule, rows: Rows, break_ties: bool) -> Floats | None:
    return rule.draws.of(rows.probabilities, rows.ids, "ties") if break_ties else None
