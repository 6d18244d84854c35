"""Choosing the one lambda of the PE rule."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.exact import Curve
from setrules.curves.ranking import row_blocks, sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows, scores_from_phi
from setrules.rules.equivalence import equivalence

# The paper's range. Coarser steps miss its Letter cell by 2 points.
HINDSIGHT_LAMBDAS = np.arange(-100, 101) / 10
_COARSE_LAMBDAS = (-np.inf, -10.0, -5.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 5.0, 10.0)
_REFINEMENTS = 3


def pe_rows(p: Floats, ranks: Ints, lam: float) -> ScoredRows:
    """PE's scores for sorted posteriors."""
    scores = np.empty(p.shape)
    for rows in row_blocks(p):
        scores[rows] = scores_from_phi(equivalence(p[rows, :-1], p[rows, 1:], lam))
    return ScoredRows.from_ranks(scores, ranks)


def pooled_pe_rows(p: Floats, ranks: Ints, lambdas: Floats) -> tuple[ScoredRows, ScoredRows]:
    """PE's own scores where each row has its fold's lambda, and the same aligned for one curve.

    A threshold means another set size under each lambda, so pooling PE's own scores would handicap
    it. An aligned score is the rank among all rows' scores under the same lambda. That reads no
    label, and keeps the curve if the lambdas agree.
    """
    raw, aligned = np.empty(p.shape), np.empty(p.shape)
    for lam in np.unique(lambdas):
        own = lambdas == lam
        scores = pe_rows(p, ranks, lam).scores
        raw[own] = scores[own]
        ascending = scores.ravel()
        ascending.sort()
        aligned[own] = np.searchsorted(ascending, raw[own], "left")
        aligned[own] += np.searchsorted(ascending, raw[own], "right")
    aligned[:, 0] = np.inf
    return ScoredRows.from_ranks(raw, ranks), ScoredRows.from_ranks(aligned, ranks)


def lambda_sweep(probabilities: Floats, labels: Ints, lambdas: Floats) -> Iterator[Curve]:
    """PE's curve at each lambda."""
    p, ranks = sort_rows(probabilities), true_ranks(probabilities, labels)
    return (Curve(pe_rows(p, ranks, lam), overwrite=True) for lam in lambdas)


def best_lambda(probabilities: Floats, labels: Ints) -> float:
    """The lambda with the largest exact area on these rows, searched from coarse to fine.

    Ties go to the lowest lambda, so rows with no error give -inf, which is Ha's rule.
    """
    p, ranks = sort_rows(probabilities), true_ranks(probabilities, labels)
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
        halfway = ((best + other) / 2 for other in tried[max(place - 1, 0) : place + 2])
        candidates = [lam for lam in halfway if lam not in areas]
    return best
