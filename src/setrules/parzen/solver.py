"""The least-loss rule under constraints, for any costs and options, on a finite set of cells."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.parzen.cutting_planes import (
    InfeasibleError,
    SaddlePoint,
    find_saddle_point,
)
from setrules.parzen.oracle import CellOracle
from setrules.parzen.problem import ConstrainedProblem

_WARM_RADIUS = 0.1
_MASS_TOLERANCE = 1e-6
_WORST_LOSS = 1 + _MASS_TOLERANCE  # the largest cost on all the mass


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
    cells = np.asarray(masses, dtype=float)
    _, options, classes = problem.costs.shape
    if cells.ndim != 2 or cells.shape[1] != classes:
        raise InputError(f"The masses have shape {cells.shape}; expected (cells, {classes}).")
    if not (cells >= 0).all():
        raise InputError("The masses must be numbers, and none may be negative.")
    if abs(cells.sum() - 1) > _MASS_TOLERANCE:
        raise InputError(f"The masses must sum to 1, not to {cells.sum():g}.")
    saddle, oracle = _saddle_point(
        problem, cells, guess=np.zeros(len(problem.limits)), radius=np.inf
    )
    probabilities = np.zeros((options, len(cells))).T
    for call, weight in zip(saddle.calls, saddle.weights, strict=True):
        np.add(probabilities, weight, out=probabilities, where=oracle.rule(call))
    return Solution(
        mu=saddle.mu,
        loss=saddle.loss,
        values=saddle.values,
        gap=saddle.gap,
        probabilities=probabilities,
    )


def solve_near(problem: ConstrainedProblem, masses: Floats, guess: Floats) -> Floats:
    """The multipliers alone, searched from `guess`. The masses are not checked."""
    has_mass = masses @ np.ones(masses.shape[1]) > 0
    cells = masses.T.compress(has_mass, axis=1).T  # in the memory order that the oracle wants
    saddle, _ = _saddle_point(problem, cells, guess, radius=_WARM_RADIUS)
    return saddle.mu


def _saddle_point(
    problem: ConstrainedProblem, cells: Floats, guess: Floats, radius: float
) -> tuple[SaddlePoint, CellOracle]:
    """The saddle point and its oracle. `radius` is the likely error of the guess, or infinite."""
    # The solver's tolerances are absolute, so it works in units of each table's largest cost.
    largest = np.abs(problem.costs).max(axis=(1, 2))
    units = np.where(largest > 0, largest, 1.0)
    loss_unit = units[0]
    value_units = units[1:]
    mu_units = loss_unit / value_units
    scaled = replace(
        problem, costs=problem.costs / units[:, None, None], limits=problem.limits / value_units
    )
    oracle = CellOracle(scaled, cells, radius)
    try:
        found = find_saddle_point(
            oracle,
            limits=scaled.limits,
            names=scaled.names,
            worst_loss=_WORST_LOSS,
            start=guess / mu_units,
            radius=min(radius, 1.0),
        )
    except InfeasibleError as error:
        given = [float(problem.limits[problem.names.index(name)]) for name in error.names]
        raise InfeasibleError(error.names, given) from None
    in_given_units = replace(
        found,
        mu=found.mu * mu_units,
        loss=float(found.loss * loss_unit),
        values=found.values * value_units,
        gap=float(found.gap * loss_unit),
    )
    return in_given_units, oracle
