"""PE*: each row borrows the lambda of its nearest training row (Algorithms 1 and 2).

Eqs. (40) and (41) flip for lambda < 0, and they check only the last two ranks. Instead, let l_i
be the largest lambda with E_i <= t. The lambdas that select exactly r classes are then the
interval from the largest l_i with i < r, exclusive, to l_r.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.curves.points import REFINED_THRESHOLDS
from setrules.curves.ranking import class_order, sort_rows, true_ranks
from setrules.rules.builtin.papers import PAPER
from setrules.rules.equivalence import equivalence
from setrules.rules.learned import ClassRule
from setrules.rules.neighbour_index import Neighbours
from setrules.rules.neighbours import nearest
from setrules.rules.registry import define
from setrules.rules.rows import Rows
from setrules.rules.state import decoded, encoded

LAMBDA_LIMIT = 10.0
_TOLERANCE = 1e-6
_BEYOND_ROUNDING = 1 + 1e-9
_BLOCK_CASES = 1 << 14

# What a row takes if no lambda selects exactly r classes: the least that covers its class, or -10.
Infeasible = Literal["cover", "lowest"]
Space = Literal["features", "posteriors", "mahalanobis"]


@dataclass(frozen=True, eq=False)
class SizeRule(ClassRule):
    """The class gives each row's set size at any threshold, and the sets are not nested.

    A class's score is the least of the `thresholds` at which it is left out. At one threshold
    that gives the class's own sets. At many it makes them nested, as a guarantee needs: a set
    then holds the classes that are selected at its threshold and at every lower one.
    """

    thresholds: tuple[float, ...] = tuple(REFINED_THRESHOLDS.tolist())

    method: ClassVar[str] = "sizes"
    nested: ClassVar[bool] = False

    def at(self, threshold: float) -> Self:
        return replace(self, thresholds=(threshold,))

    def scores(self, rows: Rows) -> Floats:
        grid, (n, c) = np.array(self.thresholds), rows.probabilities.shape
        by_rank = np.full((n, c + 1), np.inf)
        for t, sizes in zip(grid[::-1], self.call("sizes", rows, grid)[::-1], strict=True):
            by_rank[np.arange(n), sizes] = t  # the first class that is left out
        by_rank, scores = np.minimum.accumulate(by_rank[:, :c], axis=1), np.empty((n, c))
        np.put_along_axis(scores, class_order(rows.probabilities), by_rank, axis=1)
        return scores

    @property
    def state(self) -> dict[str, Any]:
        return super().state | {"thresholds": encoded(self.thresholds, self.name)}

    def with_state(self, state: dict[str, Any]) -> Self:
        with self.named_in_errors():
            thresholds = tuple(map(float, decoded(state["thresholds"])))
        return replace(super().with_state(state), thresholds=thresholds)


@define(SizeRule, PAPER, name="pe_star")
class PeStar:
    """PE*: pe with a lambda borrowed from the nearest training row."""

    def __init__(self, neighbours: Space = "features", infeasible: Infeasible = "cover") -> None:
        self.neighbours, self.infeasible = neighbours, infeasible

    def fit(self, probabilities: Floats, labels: Ints) -> Self:
        """A row's lambda depends on the threshold, so Algorithm 1 runs when that is known."""
        self.probabilities_, self.ranks_ = probabilities, true_ranks(probabilities, labels)
        return self

    def sizes(self, probabilities: Floats, thresholds: Floats, neighbours: Neighbours) -> Ints:
        p, lenders = sort_rows(probabilities), self.lenders(probabilities, neighbours)
        return pe_star_sizes(p, *lenders, thresholds, (self.infeasible,))[self.infeasible]

    def lenders(self, probabilities: Floats, neighbours: Neighbours) -> tuple[Floats, Ints]:
        """Each row's nearest training row: its sorted posteriors and its true class's rank."""
        if self.neighbours == "posteriors":
            rows = nearest(probabilities, self.probabilities_, 1)[0][:, 0]
        elif self.neighbours == "mahalanobis" and neighbours.by_mahalanobis:
            rows = neighbours.by_mahalanobis()
        else:
            rows = neighbours.positions[:, 0]
        return sort_rows(self.probabilities_[rows]), self.ranks_[rows]


def largest_lambda(x: Floats, y: Floats, t: Floats, tolerance: float = _TOLERANCE) -> Floats:
    """sup {lambda in [-10, 10]: E(x, y; lambda) <= t}: -inf if none qualifies, +inf if 10 does."""
    result = np.where(equivalence(x, y, LAMBDA_LIMIT) <= t, np.inf, -np.inf)
    inside = (result < 0) & (equivalence(x, y, -LAMBDA_LIMIT) <= t)
    positive = equivalence(x, y, 0.0) <= t
    for half, sign in ((inside & ~positive, -1), (inside & positive, 1)):
        within_threshold = _test_of_lambda(x[half], y[half], t[half], sign)
        low, width = np.full(np.count_nonzero(half), min(sign, 0) * LAMBDA_LIMIT), LAMBDA_LIMIT
        while width > tolerance and low.size:
            width /= 2
            low += width * within_threshold(low + width)
        result[half] = low
    return result


def _test_of_lambda(x: Floats, y: Floats, t: Floats, sign: int) -> Callable[[Floats], Bools]:
    """E <= t for lambdas of one sign, in three exponentials, which is much cheaper than E.

    For lambda > 0 it is y^lambda + 1 <= x^lambda + t^lambda. For lambda < 0 the inequality flips,
    and is divided by y^lambda so that no term exceeds 1. Taking the larger of the right-hand
    terms from the 1 first keeps the small terms' digits.
    """
    t = np.maximum(t, np.finfo(np.float64).smallest_subnormal)  # below this, E rounds to 0
    with np.errstate(divide="ignore"):
        own, lesser, greater = np.log([y, np.minimum(x, t), np.maximum(x, t)])
    if sign > 0:
        return lambda lam: np.exp(lam * own) - np.expm1(lam * greater) <= np.exp(lam * lesser)
    own, lesser, greater = -own, lesser - own, greater - own
    return lambda lam: np.exp(lam * own) - np.expm1(lam * lesser) >= np.exp(lam * greater)


def lambda_interval(p: Floats, ranks: Ints, t: Floats) -> tuple[Floats, Floats]:
    """Ends of the interval of lambdas that select exactly `ranks` classes, for each row's t."""
    c = p.shape[1]
    rows, columns = np.nonzero(np.arange(c - 1) < ranks[:, None])
    limits = largest_lambda(p[rows, columns], p[rows, columns + 1], t[rows])
    at_rank = columns + 1 == ranks[rows]
    lower, upper = np.full(len(p), -np.inf), np.full(len(p), np.inf)
    np.maximum.at(lower, rows[~at_rank], limits[~at_rank])
    upper[rows[at_rank]] = limits[at_rank]
    return lower, upper


def choose_lambda(lower: Floats, upper: Floats, infeasible: Infeasible) -> Floats:
    """Algorithm 1, line 5: the middle of the interval, where there is one."""
    low, high = np.clip([lower, upper], -LAMBDA_LIMIT, LAMBDA_LIMIT)
    covering = np.clip(lower + 2 * _TOLERANCE, -LAMBDA_LIMIT, LAMBDA_LIMIT)
    fallback = covering if infeasible == "cover" else -LAMBDA_LIMIT
    return np.where(lower < upper, (low + high) / 2, fallback)


def set_sizes(p: Floats, lam: Floats, t: Floats, rows: Ints | None = None) -> Ints:
    """Eq. (42), for each row's own lambda and threshold. `rows` picks the rows of `p`.

    A large set grows in strides: no neighbours within one are less equivalent than its two ends.
    """
    rows, c = np.arange(len(p)) if rows is None else rows, p.shape[1]
    sizes, growing = np.ones(len(rows), dtype=np.intp), np.arange(len(rows))
    strides = sizes.copy()
    while growing.size:
        row, size = rows[growing], sizes[growing]
        ambiguity = equivalence(p[row, size - 1], p[row, size - 1 + strides], lam[growing])
        grows = ambiguity > t[growing] * np.where(strides > 1, _BEYOND_ROUNDING, 1)
        sizes[growing] = size = size + strides * grows
        longer = np.minimum(2 * strides, np.minimum(1 + size // 8, c - size))
        strides = np.where(grows, longer, strides // 2)
        growing, strides = growing[strides > 0], strides[strides > 0]
    return sizes


def pe_star_sizes(
    p: Floats,
    neighbour_p: Floats,
    neighbour_ranks: Ints,
    thresholds: Floats,
    policies: tuple[Infeasible, ...] = ("cover",),
) -> dict[Infeasible, Ints]:
    """Algorithm 2: set sizes (thresholds, n) under each policy for infeasible rows.

    `p` and `neighbour_p` are the sorted posteriors of the rows and of their neighbours.
    """
    # A correct neighbour's lambda is at most 0, so many rows keep one class without any solving.
    highest = np.where(neighbour_ranks == 1, 0.0, LAMBDA_LIMIT)
    steps, rows = np.nonzero(equivalence(p[:, 0], p[:, 1], highest) > thresholds[:, None])
    shape, dtype = (len(thresholds), len(p)), np.min_scalar_type(p.shape[1])
    sizes = {policy: np.ones(shape, dtype=dtype) for policy in policies}
    for start in range(0, len(rows), _BLOCK_CASES):
        step, row = steps[start : start + _BLOCK_CASES], rows[start : start + _BLOCK_CASES]
        t = thresholds[step]
        ranks = neighbour_ranks[row]
        lower, upper = lambda_interval(neighbour_p[row, : ranks.max() + 1], ranks, t)
        for policy in policies:
            sizes[policy][step, row] = set_sizes(p, choose_lambda(lower, upper, policy), t, row)
    return sizes
