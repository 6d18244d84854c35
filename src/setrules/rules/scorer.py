"""What fits and evaluators ask of a rule's scores, and the fast ways to answer.

`Scorer` gives every answer from `Rule.scores`. `FastScorer` gives the same ones for a `RankRule`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from setrules.base.arrays import Bools, Floats, count_per_row
from setrules.curves.outcomes import Nested
from setrules.curves.ranking import (
    LARGE_BLOCK,
    class_order,
    likeliest,
    row_blocks,
    sort_rows,
    true_ranks,
)
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.precision import in_single_precision, lowest_single
from setrules.rules.ranked import RankRule
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule

_ROWS_ON_A_GRID = 1 << 14  # sets that are not nested are found at many thresholds at once


def scorer(rule: Rule) -> "Scorer":
    return FastScorer(rule) if isinstance(rule, RankRule) else Scorer(rule)


@dataclass(frozen=True)
class Scorer:
    rule: Rule

    defers_rounding: ClassVar[bool] = False  # it takes rows whose rounding is deferred

    @property
    def needs_table(self) -> bool:
        """False if `true_scores` and `selected` are so quick that no scores need be kept."""
        return True

    def blocks(self, rows: Rows) -> Iterable[slice]:
        """The parts in which many rows are best scored."""
        if self.rule.nested:
            return [slice(None)]
        starts = range(0, len(rows), _ROWS_ON_A_GRID)
        return (slice(start, start + _ROWS_ON_A_GRID) for start in starts)

    def scores(self, rows: Rows) -> Floats:
        """Scores (n, c) in the order of the columns."""
        return self.rule.scores(rows)

    def selected(self, rows: Rows, lowest: Floats) -> Bools:
        """The classes (n, c) that score `lowest` or more, which may differ by row and by class."""
        return self.scores(rows) >= lowest

    def true_scores(self, rows: LabelledRows) -> Floats:
        return self.scored(rows).true_scores

    def scored(self, rows: LabelledRows) -> ScoredRows:
        """Scores in any order within a row, which will do for a curve or a cut."""
        return ScoredRows.from_columns(self.scores(rows), rows.labels, rows.correct)

    def outcome(self, rows: LabelledRows) -> Nested:
        """What the rule gives on labelled rows, at every threshold."""
        return Nested.from_columns(self.scores(rows), rows.labels, rows.correct)


@dataclass(frozen=True)
class FastScorer(Scorer):
    """Three shortcuts, which together make `lac` on a large table many times faster.

    Float32 rows are widened block by block, and never as a whole. Rows are sorted, but their
    columns' order is found only if it is asked for. Where a class's score is its `own_posterior`,
    they are not sorted at all.
    """

    rule: RankRule

    defers_rounding: ClassVar[bool] = True

    @property
    def needs_table(self) -> bool:
        return not self.rule.own_posterior

    def blocks(self, rows: Rows) -> Iterable[slice]:
        return row_blocks(rows.probabilities, LARGE_BLOCK)

    def scores(self, rows: Rows) -> Floats:
        if self.rule.own_posterior:
            scores = _widened(rows.probabilities, rows.rounding_deferred, copy=True)
            if self._forces_top:
                scores[np.arange(len(rows)), scores.argmax(axis=1)] = np.inf
            return scores
        scores = np.empty(rows.probabilities.shape)
        for span, _, by_rank in self._by_block(rows):
            order = class_order(rows.probabilities[span])
            scores[span][np.arange(len(order))[:, None], order] = by_rank
        return scores

    def selected(self, rows: Rows, lowest: Floats) -> Bools:
        p = rows.probabilities
        if self.rule.own_posterior:
            sets = p >= (lowest_single(lowest) if rows.rounding_deferred else lowest)
            if self._forces_top:
                top_cells = (np.arange(len(p)), rows.tops)
                keeps_infinity = lowest <= np.inf  # false only for NaN, which keeps nothing
                sets[top_cells] = np.broadcast_to(keeps_infinity, p.shape)[top_cells]
            return sets
        if lowest.shape[1] > 1:  # with a cut per class, a set may skip a likelier class
            return super().selected(rows, lowest)
        sets = np.empty(p.shape, dtype=bool)
        for span, ordered, by_rank in self._by_block(rows):
            kept = by_rank >= (lowest[span] if len(lowest) > 1 else lowest)
            sets[span] = likeliest(p[span], ordered, count_per_row(kept))
        return sets

    def true_scores(self, rows: LabelledRows) -> Floats:
        if not self.rule.own_posterior:
            return super().true_scores(rows)
        posteriors = rows.probabilities[np.arange(len(rows)), rows.labels, None]
        scores = _widened(posteriors, rows.rounding_deferred)[:, 0]
        return np.where(rows.correct, np.inf, scores) if self._forces_top else scores

    def scored(self, rows: LabelledRows) -> ScoredRows:
        return super().scored(rows) if self.rule.own_posterior else self.outcome(rows).rows

    def outcome(self, rows: LabelledRows) -> Nested:
        scores = np.empty(rows.probabilities.shape)
        ranks = np.empty(len(rows), dtype=np.intp)
        for span, _, by_rank in self._by_block(rows):
            scores[span] = by_rank
            ranks[span] = true_ranks(rows.probabilities[span], rows.labels[span])
        return Nested(ScoredRows.from_ranks(scores, ranks), rows.probabilities)

    @cached_property
    def _forces_top(self) -> bool:
        return bool(self.rule.by_rank(np.array([[1.0, 0.0]]))[0, 0] == np.inf)

    def _by_block(self, rows: Rows) -> Iterator[tuple[slice, Floats, Floats]]:
        """Each block's rows, their sorted posteriors and their scores by rank."""
        p = rows.probabilities
        draws = self.rule.row_draws(rows)
        for span in row_blocks(p):
            ordered = sort_rows(p[span], p.dtype)
            widened = _widened(ordered, rows.rounding_deferred)
            block_draws = None if draws is None else draws[span]
            yield span, ordered, self.rule.by_rank(widened, block_draws)


def _widened(p: Floats, to_round: bool, copy: bool = False) -> Floats:
    """The posteriors as float64, by way of `in_single_precision` if they are still to round."""
    return in_single_precision(p) if to_round else p.astype(np.float64, order="C", copy=copy)
