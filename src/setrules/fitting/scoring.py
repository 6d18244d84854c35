"""A rule's scores for its calibration rows, computed once and only as far as a fit needs them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats, count_per_row
from setrules.curves.metrics import Sets
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.cut_rule import tie_draws
from setrules.fitting.cuts import Cut, SubgroupCuts
from setrules.rules.ranked import RankRule
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class Scoring:
    """Unless there is a cut `per_class`, a row's scores may stand in any order."""

    rule: Rule
    rows: LabelledRows
    per_class: bool
    break_ties: bool

    @cached_property
    def table(self) -> ScoredRows:
        if not self.per_class:
            return self.rule.scored(self.rows)
        scores = self.rule.scores(self.rows)
        return ScoredRows.from_columns(scores, self.rows.labels, self.rows.correct)

    @cached_property
    def true_scores(self) -> Floats:
        rule = self._needs_no_table
        return rule.true_scores(self.rows) if rule else self.table.true_scores

    @cached_property
    def draws(self) -> Floats | None:
        return tie_draws(self.rule, self.rows, self.break_ties)

    def kept(self, cut: Cut) -> Bools:
        """Mark the scores (n, c) that the cut keeps."""
        lowest, rule = cut.lowest(self.draws), self._needs_no_table
        return rule.selected(self.rows, lowest) if rule else self.table.scores >= lowest

    def sets(self, cuts: Cut | SubgroupCuts) -> Sets:
        cut, labels = cuts.for_rows(self.rows.by), self.rows.labels
        covered = self.true_scores >= self.of_true_class(cut.lowest(self.draws))
        return Sets(count_per_row(self.kept(cut)), covered, labels)

    def of_true_class(self, values: float | Floats) -> Floats:
        """Each row's entry for its true class, in a table that broadcasts to (n, c)."""
        table = np.broadcast_to(values, self.rows.probabilities.shape)
        return table[np.arange(len(table)), self.rows.labels]

    @property
    def _needs_no_table(self) -> RankRule | None:
        """The rule, if its scores are the posteriors themselves."""
        return self.rule if isinstance(self.rule, RankRule) and self.rule.own_posterior else None
