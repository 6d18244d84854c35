"""Rules that are one function of a row's posteriors p (n, c), sorted downwards in each row."""

import inspect
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from setrules.base.arrays import Bools, Floats, count_per_row
from setrules.base.errors import InputError
from setrules.curves.outcomes import Nested
from setrules.curves.ranking import (
    LARGE_BLOCK,
    class_order,
    likeliest,
    row_blocks,
    sort_rows,
    true_ranks,
)
from setrules.curves.scored_rows import ScoredRows, scores_from_phi
from setrules.rules.precision import in_single_precision, lowest_single
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule


@dataclass(frozen=True, eq=False)
class RankRule(Rule):
    """Gives the class at each rank a score that does not rise with the rank.

    Where the score of a class is its `own_posterior`, rows need no sorting.
    """

    own_posterior: bool = False

    @abstractmethod
    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        """Scores (n, c) for sorted posteriors."""

    @property
    def reads_single(self) -> bool:
        return not self.learns

    def blocks(self, rows: Rows) -> Iterable[slice]:
        return row_blocks(rows.probabilities, LARGE_BLOCK)

    def scores(self, rows: Rows) -> Floats:
        if self.own_posterior:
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
        if self.own_posterior:
            sets = p >= (lowest_single(lowest) if rows.rounding_deferred else lowest)
            if self._forces_top:
                tops = np.arange(len(p)), rows.tops
                sets[tops] = np.broadcast_to(lowest <= np.inf, p.shape)[tops]
            return sets
        if lowest.shape[1] > 1:  # with a cut per class, a set may skip a likelier class
            return super().selected(rows, lowest)
        sets = np.empty(p.shape, dtype=bool)
        for span, ordered, by_rank in self._by_block(rows):
            kept = by_rank >= (lowest[span] if len(lowest) > 1 else lowest)
            sets[span] = likeliest(p[span], ordered, count_per_row(kept))
        return sets

    def true_scores(self, rows: LabelledRows) -> Floats:
        """The scores of the true classes, for a rule that scores its `own_posterior`."""
        own = rows.probabilities[np.arange(len(rows)), rows.labels, None]
        scores = _widened(own, rows.rounding_deferred)[:, 0]
        return np.where(rows.correct, np.inf, scores) if self._forces_top else scores

    def scored(self, rows: LabelledRows) -> ScoredRows:
        return super().scored(rows) if self.own_posterior else self.outcome(rows).rows

    def outcome(self, rows: LabelledRows) -> Nested:
        scores, ranks = np.empty(rows.probabilities.shape), np.empty(len(rows), dtype=np.intp)
        for span, _, by_rank in self._by_block(rows):
            scores[span] = by_rank
            ranks[span] = true_ranks(rows.probabilities[span], rows.labels[span])
        return Nested(ScoredRows.from_ranks(scores, ranks), rows.probabilities)

    def same_as(self, other: Rule) -> bool:
        mine, theirs = ((type(r), r.source, r.keep_top) for r in (self, other))
        return mine == theirs and self.parameters == other.parameters

    @cached_property
    def _forces_top(self) -> bool:
        return bool(self.by_rank(np.array([[1.0, 0.0]]))[0, 0] == np.inf)

    def _by_block(self, rows: Rows) -> Iterator[tuple[slice, Floats, Floats]]:
        """Each block's rows, their sorted posteriors and their scores by rank."""
        p = rows.probabilities
        u = self.draws.of(p, rows.ids)[:, None] if "draws" in self.needs else None
        for span in row_blocks(p):
            ordered, own = sort_rows(p[span], p.dtype), None if u is None else u[span]
            yield span, ordered, self.by_rank(_widened(ordered, rows.rounding_deferred), own)


def _widened(p: Floats, single: bool, copy: bool = False) -> Floats:
    return in_single_precision(p) if single else p.astype(np.float64, order="C", copy=copy)


class PhiRule(RankRule):
    """The function returns phi_1 ... phi_(c-1) of Le Capitaine 2014, eq. (24).

    The set holds the first i classes, for the least i with phi_i <= t.
    """

    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        frozen = p.view()
        frozen.flags.writeable = False  # other rules may share these rows
        with self.named_in_errors():
            values = np.asarray(self.source(frozen, **self.given), dtype=np.float64)
        if values.shape != (expected := (len(p), p.shape[1] - 1)):
            raise InputError(
                f"The rule {self.name} returned shape {values.shape}. For sorted posteriors of "
                f"shape {p.shape} it must return phi_1 ... phi_(c-1), of shape {expected}."
            )
        if not np.isfinite(values).all():
            row = p[np.flatnonzero(~np.isfinite(values).all(axis=1))[0]]
            raise InputError(f"The rule {self.name} returned NaN or infinity for the row {row}.")
        return scores_from_phi(values)


class ScoreRule(RankRule):
    """The function returns the score at every rank, the first too, so a set can be empty.

    If it has an argument u (n, 1), that is one uniform draw per row.
    """

    @property
    def needs(self) -> set[str]:
        return {"draws"} if self._takes_u else set()

    @cached_property
    def _takes_u(self) -> bool:
        return "u" in inspect.signature(self.source).parameters

    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        scores = self.source(*([p, u] if self._takes_u else [p]), **self.given)
        if self.keep_top:
            scores = np.array(scores)
            scores[:, 0] = np.inf
        return scores


class UtilityRule(RankRule):
    """The function returns g(s), what a set of s classes earns if it holds the true class.

    The one set has the least s that maximises g(s)(p_1 + ... + p_s). Its classes score +inf and
    the others -inf.
    """

    has_threshold: ClassVar[bool] = False

    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        sizes = np.arange(1, p.shape[1] + 1)
        best = np.argmax(self.source(sizes, **self.given) * np.cumsum(p, axis=1), axis=1) + 1
        return np.where(sizes <= best[:, None], np.inf, -np.inf)
