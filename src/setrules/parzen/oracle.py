"""The best rule at given multipliers, on a finite set of cells."""

from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.parzen.problem import ConstrainedProblem

_FEW_CELLS = 400  # with fewer open cells, another screen costs more than it saves
_WIDE = 1.0  # with costs of order 1, a wider box settles next to nothing


class _Screen(NamedTuple):
    """The cells whose best option may still change while mu stays in a box."""

    centre: list[float]
    radius: float
    masses: Floats  # (classes, open cells)
    settled_rates: Floats  # of all cells settled here or in a parent
    parent: "_Screen | None" = None
    open_cells: Ints | None = None  # positions among the parent's open cells
    # (options, the parent's open cells): where each is best throughout the box
    settled: Bools = np.empty((0, 0), dtype=bool)


class CellOracle:
    """mu -> the loss and the constraint values of the best rule, exactly.

    Successive mu lie ever closer, and in most cells one option is best for all of them. Those
    cells are summed once, so that a call touches only the cells near a boundary.
    """

    def __init__(self, problem: ConstrainedProblem, masses: Floats, radius: float) -> None:
        self._shape = problem.costs.shape[1:]
        self._costs = problem.costs.reshape(len(problem.costs), -1)
        self._spread = np.abs(problem.costs[1:]).sum(axis=0)
        self._options = np.arange(self._shape[0])[:, None]
        self._first_step = radius
        origin, nothing = [0.0] * len(problem.limits), np.zeros(len(problem.costs))
        self._screen = _Screen(origin, np.inf, np.ascontiguousarray(masses.T), nothing)
        self._answers: list[tuple[list[float], _Screen, Bools]] = []

    def __call__(self, mu: Floats) -> tuple[float, Floats]:
        point, screen = mu.tolist(), self._screen
        while screen.parent is not None and _distance(point, screen.centre) > screen.radius:
            screen = screen.parent
        costs = np.dot([1.0, *point], self._costs).reshape(self._shape)
        if screen.masses.shape[1] > _FEW_CELLS:
            step = _distance(point, self._answers[-1][0]) if self._answers else self._first_step
            if 3 * step < min(screen.radius, _WIDE):
                screen = self._narrow(screen, point, costs, 1.5 * step)

        taken = screen.masses.T.dot(costs.T).argmin(axis=1) == self._options
        rates = screen.settled_rates + self._rates(taken, screen.masses)
        self._screen = screen
        self._answers.append((point, screen, taken))
        return float(rates[0]), rates[1:]

    def rule(self, call: int) -> Bools:
        """The rule behind an earlier answer, as (cells, options).

        It is remembered, not derived again: near the optimum options tie, and rounding decides.
        """
        _, screen, taken = self._answers[call]
        while screen.parent is not None:
            wider = screen.settled.copy()
            wider[:, screen.open_cells] = taken
            screen, taken = screen.parent, wider
        return taken.T

    def _rates(self, taken: Bools, masses: Floats) -> Floats:
        return self._costs.dot(taken.astype(float).dot(masses.T).ravel())

    def _narrow(
        self, parent: _Screen, centre: list[float], costs: Floats, radius: float
    ) -> _Screen:
        """Settle the cells in which one option has the least cost for every mu in the box."""
        if parent.parent is not None:  # the parent's sums hold only inside the parent's box
            radius = min(radius, parent.radius - _distance(centre, parent.centre))
        dearest = ((costs + radius * self._spread) @ parent.masses).min(axis=0)
        contends = (costs - radius * self._spread) @ parent.masses <= dearest
        is_open = contends.sum(axis=0, dtype=np.int32) != 1
        settled = contends & ~is_open
        open_cells = np.flatnonzero(is_open)
        masses = parent.masses.take(open_cells, axis=1)
        rates = parent.settled_rates + self._rates(settled, parent.masses)
        return _Screen(centre, radius, masses, rates, parent, open_cells, settled)


def _distance(a: list[float], b: list[float]) -> float:
    return max((abs(x - y) for x, y in zip(a, b, strict=True)), default=0.0)
