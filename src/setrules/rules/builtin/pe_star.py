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
        n, c = rows.probabilities.shape
        thresholds = np.array(self.thresholds)
        sizes = self.call("sizes", rows, thresholds)
        # A set of size k leaves out the class at position k first. Lower thresholds overwrite.
        first_left_out_at = np.full((n, c + 1), np.inf)
        for step in reversed(range(len(thresholds))):
            first_left_out_at[np.arange(n), sizes[step]] = thresholds[step]
        by_rank = np.minimum.accumulate(first_left_out_at[:, :c], axis=1)
        scores = np.empty((n, c))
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
        self.neighbours = neighbours
        self.infeasible = infeasible

    def fit(self, probabilities: Floats, labels: Ints) -> Self:
        """A row's lambda depends on the threshold, so Algorithm 1 runs when that is known."""
        self.probabilities_ = probabilities
        self.ranks_ = true_ranks(probabilities, labels)
        return self

    def sizes(self, probabilities: Floats, thresholds: Floats, neighbours: Neighbours) -> Ints:
        neighbour_p, neighbour_ranks = self.lenders(probabilities, neighbours)
        by_policy = pe_star_sizes(
            sort_rows(probabilities), neighbour_p, neighbour_ranks, thresholds, (self.infeasible,)
        )
        return by_policy[self.infeasible]

    def lenders(self, probabilities: Floats, neighbours: Neighbours) -> tuple[Floats, Ints]:
        """Each row's nearest training row: its sorted posteriors and its true class's rank."""
        if self.neighbours == "posteriors":
            positions, _ = nearest(probabilities, self.probabilities_, k=1)
            rows = positions[:, 0]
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
        # Bisect [-10, 0] or [0, 10].
        low = np.full(np.count_nonzero(half), -LAMBDA_LIMIT if sign < 0 else 0.0)
        width = LAMBDA_LIMIT
        while width > tolerance and low.size:
            width /= 2
            middle = low + width
            low = np.where(within_threshold(middle), middle, low)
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
        log_y = np.log(y)
        lesser = np.log(np.minimum(x, t))
        greater = np.log(np.maximum(x, t))
    if sign > 0:
        return lambda lam: np.exp(lam * log_y) - np.expm1(lam * greater) <= np.exp(lam * lesser)
    inverse = -log_y  # from here on, the logarithms are of values divided by y
    lesser = lesser - log_y
    greater = greater - log_y
    return lambda lam: np.exp(lam * inverse) - np.expm1(lam * lesser) >= np.exp(lam * greater)


def lambda_interval(p: Floats, ranks: Ints, t: Floats) -> tuple[Floats, Floats]:
    """Ends of the interval of lambdas that select exactly `ranks` classes, for each row's t."""
    c = p.shape[1]
    rows, columns = np.nonzero(np.arange(c - 1) < ranks[:, None])
    limits = largest_lambda(p[rows, columns], p[rows, columns + 1], t[rows])
    at_rank = columns + 1 == ranks[rows]
    lower = np.full(len(p), -np.inf)
    upper = np.full(len(p), np.inf)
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
    """Eq. (42), with a lambda and a threshold for each row. `rows` picks the rows of `p`.

    A large set grows by a stride of several classes at once, if the posteriors at the stride's two
    ends are equivalent, for then so are all neighbours between. If not, the stride is halved.
    """
    n_classes = p.shape[1]
    if rows is None:
        rows = np.arange(len(p))
    sizes = np.ones(len(rows), dtype=np.intp)
    growing = np.arange(len(rows))
    strides = np.ones(len(rows), dtype=np.intp)
    while growing.size:
        row = rows[growing]
        size = sizes[growing]
        ambiguity = equivalence(p[row, size - 1], p[row, size - 1 + strides], lam[growing])
        grows = ambiguity > t[growing] * np.where(strides > 1, _BEYOND_ROUNDING, 1)
        size = np.where(grows, size + strides, size)
        sizes[growing] = size
        longest = np.minimum(1 + size // 8, n_classes - size)
        strides = np.where(grows, np.minimum(2 * strides, longest), strides // 2)
        goes_on = strides > 0
        growing = growing[goes_on]
        strides = strides[goes_on]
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
    may_grow = equivalence(p[:, 0], p[:, 1], highest) > thresholds[:, None]
    all_steps, all_rows = np.nonzero(may_grow)
    dtype = np.min_scalar_type(p.shape[1])
    sizes = {policy: np.ones(may_grow.shape, dtype=dtype) for policy in policies}
    for start in range(0, len(all_rows), _BLOCK_CASES):
        steps = all_steps[start : start + _BLOCK_CASES]
        rows = all_rows[start : start + _BLOCK_CASES]
        ranks = neighbour_ranks[rows]
        t = thresholds[steps]
        lower, upper = lambda_interval(neighbour_p[rows, : ranks.max() + 1], ranks, t)
        for policy in policies:
            lam = choose_lambda(lower, upper, policy)
            sizes[policy][steps, rows] = set_sizes(p, lam, t, rows)
    return sizes
