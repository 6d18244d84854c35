"""The simulated problem of Jrad et al. (2008, section 5), with substitute Gaussians.

The paper does not give its own. These were fitted to its kappa_theo, to the mu* that its Table 1
implies and to its best sigma, so agreement on those three is no evidence of reproduction.
"""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.seeds import derive_seed
from setrules.fitting.constrained.problem import selective_problem, subsets
from setrules.fitting.constrained.solver import solve
from setrules.study.simulation.grid import Grid

MEANS = np.array([[-1.75, 0.0], [1.75, 0.0], [0.1, 2.831]])
VARIANCES = np.array([[1.4, 1.1], [1.1, 1.3], [0.75, 1.0]])
PRIORS = np.full(3, 1 / 3)
BOUNDS = ((-8.0, 8.0), (-7.0, 9.0))
OPTIONS = subsets(3)
PROBLEM = selective_problem(OPTIONS, max_error=0.05, max_indistinct=0.08)
THEORY_GRID = 500  # gives kappa to 1e-5 and mu to 2e-3


def draw_sample(seed: int, draw: int, rows_per_class: int) -> tuple[Floats, Ints]:
    """The points (rows, 2) and their labels."""
    rng = np.random.default_rng(derive_seed(seed, "simulation", draw, "sample"))
    labels = np.repeat(np.arange(len(PRIORS)), rows_per_class)
    return rng.normal(MEANS[labels], np.sqrt(VARIANCES[labels])), labels


def make_grid(cells_per_axis: int) -> Grid:
    steps = (np.arange(cells_per_axis) + 0.5) / cells_per_axis
    x, y = (low + (high - low) * steps for low, high in BOUNDS)
    return x, y


def true_masses(grid: Grid) -> Floats:
    """P_j p(x|j) times the cell's area, of shape (cells, classes)."""
    along_x, along_y = (
        np.exp(-((axis[:, None] - MEANS[:, d]) ** 2) / (2 * VARIANCES[:, d]))
        for d, axis in enumerate(grid)
    )
    densities = (along_x[:, None] * along_y).reshape(-1, len(PRIORS))
    return PRIORS * densities / densities.sum(axis=0)


def theoretical_rule() -> tuple[Floats, Floats]:
    """mu*, and the loss, P_E and P_I of the best rule under the true densities."""
    solution = solve(PROBLEM, true_masses(make_grid(THEORY_GRID)))
    return solution.mu, np.append(solution.loss, solution.values)
