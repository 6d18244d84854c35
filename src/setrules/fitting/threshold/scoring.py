"""A rule's scores for its calibration rows, computed once and only as far as a fit needs them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats, count_per_row
from setrules.curves.metrics import Sets
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.cuts import Cut, SubgroupCuts
from setrules.fitting.threshold.rule import cut_draws
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import Scorer, scorer


@dataclass(frozen=True)
class Scoring:
    """A rule and its calibration rows.

    A row's scores are in the order of the classes if there is a cut `per_class`, and else in any.
    `known` holds the scores, if they were computed before. `extra_rank` is that of `TrueScores`.
    With `class_weights`, each row counts as much as its class's weight.
    """

    rule: Rule
    rows: LabelledRows
    per_class: bool
    known: ScoredRows | None = None
    extra_rank: Fraction = Fraction(0)
    class_weights: tuple[float, ...] | None = None

    @cached_property
    def strata(self) -> Strata:
        return Strata(self.rows, self.per_class)

    @cached_property
    def table(self) -> ScoredRows:
        if self.known:
            return self.known
        if not self.per_class:
            return self._scorer.scored(self.rows)
        scores = self._scorer.scores(self.rows)
        return ScoredRows.from_columns(scores, self.rows.labels, self.rows.correct)

    @cached_property
    def true_scores(self) -> Floats:
        if self._uses_table:
            return self.table.true_scores
        return self._scorer.true_scores(self.rows)

    @cached_property
    def draws(self) -> Floats:
        """The rows' draws for a random cut."""
        return cut_draws(self.rule, self.rows)

    def draws_for(self, cuts: Cut | SubgroupCuts) -> Floats | None:
        return self.draws if cuts.is_random else None

    def kept(self, cuts: Cut | SubgroupCuts) -> Bools:
        """Mark the scores (n, c) that the cut keeps."""
        return self._reaching(self._lowest(cuts))

    def sets(self, cuts: Cut | SubgroupCuts) -> Sets:
        lowest = self._lowest(cuts)
        of_true_class = self.of_true_class(lowest) if lowest.shape[1] > 1 else lowest[:, 0]
        sizes = count_per_row(self._reaching(lowest))
        return Sets(sizes, self.true_scores >= of_true_class, self.rows.labels)

    def of_true_class(self, values: float | Floats) -> Floats:
        """Each row's entry for its true class, in a table that broadcasts to (n, c)."""
        table = np.broadcast_to(values, self.rows.probabilities.shape)
        return table[np.arange(len(table)), self.rows.labels]

    def _reaching(self, lowest: Floats) -> Bools:
        if self._uses_table:
            return self.table.scores >= lowest
        return self._scorer.selected(self.rows, lowest)

    def _lowest(self, cuts: Cut | SubgroupCuts) -> Floats:
        return cuts.for_rows(self.rows.by).lowest(self.draws_for(cuts))

    @cached_property
    def _scorer(self) -> Scorer:
        return scorer(self.rule)

    @property
    def _uses_table(self) -> bool:
        return self.known is not None or self._scorer.needs_table
