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


class _Answer(NamedTuple):
    """What a call found: the option that is `taken` in each of the screen's open cells."""

    mu: list[float]
    screen: _Screen
    taken: Bools  # (options, open cells)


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
        self._screen = _Screen(
            centre=[0.0] * len(problem.limits),
            radius=np.inf,
            masses=np.ascontiguousarray(masses.T),
            settled_rates=np.zeros(len(problem.costs)),
        )
        self._answers: list[_Answer] = []

    def __call__(self, mu: Floats) -> tuple[float, Floats]:
        point = mu.tolist()
        screen = self._screen
        while screen.parent is not None and _distance(point, screen.centre) > screen.radius:
            screen = screen.parent
        costs = np.dot([1.0, *point], self._costs).reshape(self._shape)
        if screen.masses.shape[1] > _FEW_CELLS:
            step = self._first_step
            if self._answers:
                step = _distance(point, self._answers[-1].mu)
            if 3 * step < min(screen.radius, _WIDE):
                screen = self._narrow(screen, centre=point, costs=costs, radius=1.5 * step)

        cheapest = screen.masses.T.dot(costs.T).argmin(axis=1)
        taken = cheapest == self._options
        rates = screen.settled_rates + self._rates(taken, screen.masses)
        self._screen = screen
        self._answers.append(_Answer(point, screen, taken))
        return float(rates[0]), rates[1:]

    def rule(self, call: int) -> Bools:
        """The rule behind an earlier answer, as (cells, options).

        It is remembered, not derived again: near the optimum options tie, and rounding decides.
        """
        _, screen, taken = self._answers[call]
        while screen.parent is not None:
            wider = screen.settled.copy()
            wider[:, screen.open_cells] = taken
            taken = wider
            screen = screen.parent
        return taken.T

    def _rates(self, taken: Bools, masses: Floats) -> Floats:
        return self._costs.dot(taken.astype(float).dot(masses.T).ravel())

    def _narrow(
        self, parent: _Screen, centre: list[float], costs: Floats, radius: float
    ) -> _Screen:
        """Settle the cells in which one option has the least cost for every mu in the box."""
        if parent.parent is not None:  # the parent's sums hold only inside the parent's box
            radius = min(radius, parent.radius - _distance(centre, parent.centre))
        # An option contends if at its cheapest it is no dearer than every option at its dearest.
        least_dearest = ((costs + radius * self._spread) @ parent.masses).min(axis=0)
        contends = (costs - radius * self._spread) @ parent.masses <= least_dearest
        is_open = contends.sum(axis=0, dtype=np.int32) != 1
        settled = contends & ~is_open
        open_cells = np.flatnonzero(is_open)
        return _Screen(
            centre=centre,
            radius=radius,
            masses=parent.masses.take(open_cells, axis=1),
            settled_rates=parent.settled_rates + self._rates(settled, parent.masses),
            parent=parent,
            open_cells=open_cells,
            settled=settled,
        )


def _distance(one: list[float], other: list[float]) -> float:
    """The largest difference in any multiplier. For so few, lists are quicker than arrays."""
    return max((abs(a - b) for a, b in zip(one, other, strict=True)), default=0.0)
