"""The simulated problem of Jrad et al. (2008, section 5): Gaussian classes, and two limits."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.seeds import derive_seed
from setrules.parzen.problem import ConstrainedProblem, selective_problem, subsets
from setrules.parzen.solver import solve
from setrules.study.simulation.grid import Grid

THEORY_GRID = 500  # on the default problem, this gives kappa to 1e-5 and mu to 2e-3
_REACH = 5  # standard deviations around each mean that the grid covers


class LabelledPoints(NamedTuple):
    points: Floats  # (rows, 2)
    labels: Ints  # (rows,)


class TheoreticalRule(NamedTuple):
    """The best rule under the true densities."""

    mu: Floats  # the paper's mu*
    rates: Floats  # the loss, P_E and P_I
    rejection: float  # P_R


@dataclass(frozen=True)
class Scenario:
    """Equally likely Gaussian classes in two dimensions, and the limits on P_E and P_I."""

    means: list[list[float]]
    covariances: list[list[list[float]]]
    max_error: float
    max_indistinct: float

    @cached_property
    def priors(self) -> Floats:
        return np.full(len(self.means), 1 / len(self.means))

    @cached_property
    def options(self) -> Bools:
        return subsets(len(self.means))

    @cached_property
    def problem(self) -> ConstrainedProblem:
        return selective_problem(self.options, self.max_error, self.max_indistinct)

    @cached_property
    def deviations(self) -> Floats:
        """(classes, 2): the standard deviations along the axes."""
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))

    @cached_property
    def bounds(self) -> Floats:
        """(2, 2): the ends of each axis. They are round numbers, and make a square."""
        unit = 2.0 ** round(math.log2(self.deviations.max()))
        centre = np.round(np.mean(self.means, axis=0) / unit) * unit
        reach = (np.abs(self.means - centre) + _REACH * self.deviations).max()
        return centre[:, None] + np.array([-1, 1]) * math.ceil(reach / unit) * unit

    def sample(self, seed: int, draw: int, rows_per_class: int) -> LabelledPoints:
        rng = np.random.default_rng(derive_seed(seed, "simulation", draw, "sample"))
        labels = np.repeat(np.arange(len(self.means)), rows_per_class)
        factors = np.linalg.cholesky(self.covariances)[labels]
        noise = (factors * rng.standard_normal((len(labels), 1, 2))).sum(axis=2)
        return LabelledPoints(np.array(self.means)[labels] + noise, labels)

    def grid(self, cells_per_axis: int) -> Grid:
        steps = (np.arange(cells_per_axis) + 0.5) / cells_per_axis
        x, y = (low + (high - low) * steps for low, high in self.bounds)
        return x, y

    def log_densities(self, grid: Grid) -> Floats:
        """ln p(x|j) at the cells' centres, of shape (cells, classes)."""
        x, y = (axis[:, None] - np.array(self.means)[:, d] for d, axis in enumerate(grid))
        (xx, xy), (_, yy) = np.linalg.inv(self.covariances).transpose(1, 2, 0)
        squares = xx * x[:, None] ** 2 + 2 * xy * x[:, None] * y + yy * y**2
        scales = np.log(2 * np.pi * np.sqrt(np.linalg.det(self.covariances)))
        return -0.5 * squares.reshape(-1, len(self.means)) - scales

    def masses(self, grid: Grid) -> Floats:
        """P_j p(x|j) times the cell's area, of shape (cells, classes)."""
        densities = np.exp(self.log_densities(grid))
        return self.priors * densities / densities.sum(axis=0)

    def theoretical_rule(self) -> TheoreticalRule:
        masses = self.masses(self.grid(THEORY_GRID))
        solution = solve(self.problem, masses)
        rejection = float(solution.probabilities[:, -1] @ masses.sum(axis=1))
        return TheoreticalRule(solution.mu, np.append(solution.loss, solution.values), rejection)


# The paper gives its limits but not its Gaussians. These were fitted to its kappa_theo, to the mu*
# that its Table 1 implies and to its best sigma, so agreement on those is no evidence.
DEFAULT = Scenario(
    means=[[-1.75, 0.0], [1.75, 0.0], [0.1, 2.831]],
    covariances=[[[1.4, 0.0], [0.0, 1.1]], [[1.1, 0.0], [0.0, 1.3]], [[0.75, 0.0], [0.0, 1.0]]],
    max_error=0.05,
    max_indistinct=0.08,
)
