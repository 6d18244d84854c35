"""Rules that are one function of a row's posteriors p (n, c), sorted downwards in each row."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.curves.ranking import (
    class_order,
    sort_rows,
)
from setrules.curves.scored_rows import scores_from_phi
from setrules.rules.parameters import argument_names
from setrules.rules.rows import Rows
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

    def scores(self, rows: Rows) -> Floats:
        draws = self.row_draws(rows)
        by_rank = self.by_rank(sort_rows(rows.probabilities), draws)
        scores = np.empty(by_rank.shape)
        np.put_along_axis(scores, class_order(rows.probabilities), by_rank, axis=1)
        return scores

    def row_draws(self, rows: Rows) -> Floats | None:
        """The u (n, 1) of `by_rank`, if the rule draws."""
        if "draws" not in self.needs:
            return None
        return self.draws.of(rows.probabilities, rows.ids)[:, None]


class PhiRule(RankRule):
    """The function returns phi_1 ... phi_(c-1) of Le Capitaine 2014, eq. (24).

    The set holds the first i classes, for the least i with phi_i <= t. If the function names
    `draws` or `coverage`, it gets each row's draw (n,) or the level aimed at.
    """

    @property
    def needs(self) -> set[str]:
        by_name = {"draws", "coverage"} & argument_names(self.source)
        if not by_name:  # the usual case, for which the signature is too slow to read
            return set()
        return by_name - self.signature.keys()

    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        frozen = p.view()
        frozen.flags.writeable = False  # other rules may share these rows
        offered = {"draws": None if u is None else u[:, 0], "coverage": self.aim.coverage}
        asked = {name: offered[name] for name in self.needs}
        with self.named_in_errors():
            values = np.asarray(self.source(frozen, **asked, **self.given), dtype=np.float64)
        expected = (len(p), p.shape[1] - 1)
        if values.shape != expected:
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

    @property
    def _takes_u(self) -> bool:
        return "u" in argument_names(self.source)

    def by_rank(self, p: Floats, u: Floats | None = None) -> Floats:
        arguments = (p, u) if self._takes_u else (p,)
        scores = self.source(*arguments, **self.given)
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
        utilities = self.source(sizes, **self.given) * np.cumsum(p, axis=1)
        best_size = sizes[utilities.argmax(axis=1)]
        return np.where(sizes <= best_size[:, None], np.inf, -np.inf)
