"""The least-loss rule under constraints, for any costs and options, on a finite set of cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.fitting.constrained.cutting_planes import InfeasibleError, find_saddle_point
from setrules.fitting.constrained.oracle import CellOracle
from setrules.fitting.constrained.problem import ConstrainedProblem

_WARM_RADIUS = 0.1


@dataclass(frozen=True)
class Solution:
    """The optimal rule. No rule within the limits has a loss below `loss - gap`."""

    mu: Floats  # (K,)
    loss: float
    values: Floats  # (K,)
    gap: float
    probabilities: Floats  # (cells, options): where options tie at mu, the rule draws lots


def solve(problem: ConstrainedProblem, masses: ArrayLike) -> Solution:
    """The rule with the least expected loss among those that meet the problem's constraints.

    Parameters
    ----------
    problem : the result of `make_problem`
    masses : array of shape (cells, classes)
        The probability that a pattern lies in each cell and is of each class; they sum to 1.
        For n rows with posteriors p, they are p / n.

    Returns
    -------
    solution
        With the multipliers `mu`, the expected `loss`, the constraints' `values`, each cell's
        `probabilities` of taking each option, and `gap`, by which `loss` can exceed the least.

    Raises
    ------
    InfeasibleError
        If no rule meets the constraints.

    References
    ----------
    Jrad, Grall-Maës and Beauseroy (2008), Supervised learning rule selection for multiclass
    decision with performance constraints, section 2.

    Examples
    --------
    >>> from setrules import make_problem
    >>> error = np.array([[0, 1], [1, 0], [0, 0]])  # options: class 1, class 2, reject
    >>> problem = make_problem([[0, 1], [1, 0], [1, 1]], {"error": (error, 0.15)})
    >>> solve(problem, [[0.45, 0.05], [0.2, 0.3]]).probabilities.round(6).tolist()
    [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5]]
    """
    cells, classes = np.asarray(masses, dtype=float), problem.costs.shape[2]
    if cells.ndim != 2 or cells.shape[1] != classes:
        raise InputError(f"The masses have shape {cells.shape}; expected (cells, {classes}).")
    if not (cells >= 0).all():
        raise InputError("The masses must be numbers, and none may be negative.")
    if abs(cells.sum() - 1) > 1e-6:
        raise InputError(f"The masses must sum to 1, not to {cells.sum():g}.")
    # The solver's tolerances are absolute, so it works in units of each table's largest cost.
    largest = np.abs(problem.costs).max(axis=(1, 2))
    units = np.where(largest > 0, largest, 1.0)
    scaled = ConstrainedProblem(
        problem.costs / units[:, None, None], problem.limits / units[1:], problem.names
    )
    oracle = CellOracle(scaled, cells, radius=np.inf)
    try:
        saddle = find_saddle_point(oracle, scaled.limits, scaled.names, worst_loss=cells.sum())
    except InfeasibleError as error:
        limits = [float(problem.limits[problem.names.index(name)]) for name in error.names]
        raise InfeasibleError(error.names, limits) from None
    probabilities = np.zeros((problem.costs.shape[1], len(cells))).T
    for call, weight in zip(saddle.calls, saddle.weights, strict=True):
        np.add(probabilities, weight, out=probabilities, where=oracle.rule(call))
    return Solution(
        mu=saddle.mu * units[0] / units[1:],
        loss=float(saddle.loss * units[0]),
        values=saddle.values * units[1:],
        gap=float(saddle.gap * units[0]),
        probabilities=probabilities,
    )


def solve_near(problem: ConstrainedProblem, masses: Floats, guess: Floats) -> Floats:
    """The multipliers, searched from `guess`. Costs must be of order 1; masses are not checked."""
    cells = masses.T.compress(masses @ np.ones(masses.shape[1]) > 0, axis=1).T
    oracle = CellOracle(problem, cells, _WARM_RADIUS)
    worst_loss = float(problem.costs[0].max())
    return find_saddle_point(
        oracle, problem.limits, problem.names, worst_loss, start=guess, radius=_WARM_RADIUS
    ).mu
