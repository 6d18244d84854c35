"""Rules that are one function of a row's posteriors p (n, c), sorted downwards in each row."""

import inspect
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.curves.outcomes import Nested
from setrules.curves.ranking import class_order, row_blocks, sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows, scores_from_phi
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

    def blocks(self, rows: Rows) -> Iterable[slice]:
        return row_blocks(rows.probabilities)

    def scores(self, rows: Rows) -> Floats:
        if self.own_posterior:
            scores = rows.probabilities.astype(np.float64, order="C")
            if self.by_rank(np.array([[1.0, 0.0]]))[0, 0] == np.inf:  # the top class is forced
                scores[np.arange(len(rows)), scores.argmax(axis=1)] = np.inf
            return scores
        scores = np.empty(rows.probabilities.shape)
        for span, by_rank in self._by_block(rows):
            order = class_order(rows.probabilities[span])
            scores[span][np.arange(len(order))[:, None], order] = by_rank
        return scores

    def scored(self, rows: LabelledRows) -> ScoredRows:
        return super().scored(rows) if self.own_posterior else self.outcome(rows).rows

    def outcome(self, rows: LabelledRows) -> Nested:
        scores, ranks = np.empty(rows.probabilities.shape), np.empty(len(rows), dtype=np.intp)
        for span, by_rank in self._by_block(rows):
            scores[span] = by_rank
            ranks[span] = true_ranks(rows.probabilities[span], rows.labels[span])
        return Nested(ScoredRows.from_ranks(scores, ranks), rows.probabilities)

    def same_as(self, other: Rule) -> bool:
        mine, theirs = ((type(r), r.source, r.keep_top) for r in (self, other))
        return mine == theirs and self.parameters == other.parameters

    def _by_block(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        randomised = "draws" in self.needs
        for span in self.blocks(rows):
            block = rows.take(span)
            u = self.draws.of(block.probabilities, block.ids)[:, None] if randomised else None
            yield span, self.by_rank(sort_rows(block.probabilities), u)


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
