"""PE, the rule of probabilistic equivalence (Le Capitaine 2014), and the choice of its lambda."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.exact import Curve
from setrules.curves.ranking import row_blocks, sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows, scores_from_phi
from setrules.rules.aim import Aim
from setrules.rules.builtin.papers import PAPER
from setrules.rules.equivalence import equivalence
from setrules.rules.parameters import Between
from setrules.rules.ranked import PhiRule
from setrules.rules.registry import define
from setrules.rules.rows import LabelledRows

_COARSE_LAMBDAS = (-np.inf, -10.0, -5.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 5.0, 10.0)
_REFINEMENTS = 3
# One number is being chosen: beyond both of these, more rows cost time and change little.
_ENOUGH_ROWS = 1_000
_ENOUGH_CELLS = 200_000


class TunedPe(PhiRule):
    """Learns its lambda unless that is given."""

    @property
    def needs(self) -> set[str]:
        return set() if "lam" in self.given else {"labels"}

    def with_parameters(self, /, **values: Any) -> Self:
        rule = super().with_parameters(**values)
        is_ha = rule.given.get("lam") == -np.inf
        return replace(rule, minimises="classes" if is_ha else None)

    def aimed_at(self, aim: Aim) -> Self:
        if aim.by_costs and self.learns:  # Ha's rule has the least cost, which no tuning can beat
            return replace(self.fallback, aim=aim)
        return replace(self, aim=aim)

    def fit(self, training: LabelledRows) -> Self:
        return self.with_parameters(lam=best_lambda(training.probabilities, training.labels))

    @property
    def fallback(self) -> Self:
        return self.with_parameters(lam=-np.inf)  # which is Ha's rule (Prop. 4)

    def enough_rows(self, n_classes: int) -> int:
        return max(_ENOUGH_ROWS, _ENOUGH_CELLS // n_classes)


@define(TunedPe, PAPER)
def pe(p: Floats, lam: Annotated[Any, Between()] = None) -> Floats:
    """Probabilistic equivalence: its lambda runs from ha through lc to horiuchi (eq. 34)."""
    return equivalence(p[:, :-1], p[:, 1:], lam)


def pe_rows(p: Floats, ranks: Ints, lam: float) -> ScoredRows:
    """PE's scores for sorted posteriors."""
    scores = np.empty(p.shape)
    for rows in row_blocks(p):
        scores[rows] = scores_from_phi(pe(p[rows], lam))
    return ScoredRows.from_ranks(scores, ranks)


def best_lambda(probabilities: Floats, labels: Ints) -> float:
    """The lambda with the largest exact area on these rows, searched from coarse to fine.

    Ties go to the lowest lambda, so rows with no error give -inf, which is Ha's rule.
    """
    p = sort_rows(probabilities)
    ranks = true_ranks(probabilities, labels)
    if (ranks == 1).all():
        return -np.inf
    areas: dict[float, float] = {}
    candidates = list(_COARSE_LAMBDAS)
    for _ in range(1 + _REFINEMENTS):
        for lam in candidates:
            areas[lam] = round(Curve(pe_rows(p, ranks, lam), overwrite=True).nauc, 12)
        tried = sorted(areas)
        best = max(tried, key=areas.__getitem__)
        place = tried.index(best)
        around_best = tried[max(place - 1, 0) : place + 2]
        halfway = [(best + other) / 2 for other in around_best]
        candidates = [lam for lam in halfway if lam not in areas]
    return best
