"""Decision problems with performance constraints (Jrad et al. 2008, section 2)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError


@dataclass(frozen=True)
class ConstrainedProblem:
    """Minimise the expected loss while each constraint's expected cost stays within its limit.

    `costs[0, i, j]` is the paper's c_ij, the loss of option i when the class is j. `costs[k]`
    is alpha^(k), whose limit gamma^(k) is `limits[k - 1]`. Build one with `make_problem`.
    """

    costs: Floats  # (1 + K, options, classes)
    limits: Floats  # (K,)
    names: tuple[str, ...]

    def decide(self, joint: Floats, mu: Floats) -> Ints:
        """The option of least Lagrangian cost for each row; a tie goes to the first.

        `joint` (rows, classes) holds P_j p(x|j), or any positive multiple of each row.
        """
        lagrangian = self.costs[0] + self.costs[1:].transpose(1, 2, 0) @ mu  # c_ij + mu . alpha_ij
        return (joint @ lagrangian.T).argmin(axis=1)

    def rates(self, decisions: Ints, masses: Floats) -> Floats:
        """The loss, then the constraint values, of taking these options on these masses."""
        taken = decisions == np.arange(self.costs.shape[1])[:, None]
        return self.costs.reshape(len(self.costs), -1) @ (taken @ masses).ravel()

    def kappa(self, rates: Floats, mu: Floats) -> Floats:
        """Eq. (1) for true rates and mu*, eq. (2) for estimates. `rates` is (..., 1 + K)."""
        return rates[..., 0] + (rates[..., 1:] - self.limits) @ mu


def make_problem(
    loss: ArrayLike, constraints: Mapping[str, tuple[ArrayLike, float]]
) -> ConstrainedProblem:
    """A decision problem with performance constraints, for `solve`.

    Parameters
    ----------
    loss : array of shape (options, classes)
        The cost of taking each option when the true class is each class.
    constraints : dict of name to (costs, limit)
        `costs` has the shape of `loss`. Its expected value must be at most `limit`.

    Examples
    --------
    >>> error = np.array([[0, 1], [1, 0], [0, 0]])  # options: class 1, class 2, reject
    >>> reject = np.array([[0, 0], [0, 0], [1, 1]])
    >>> make_problem(error + reject, {"error": (error, 0.15)}).names
    ('error',)
    """
    losses = _numbers(loss, "The loss")
    if losses.ndim != 2 or losses.size == 0 or not np.isfinite(losses).all():
        raise InputError("The loss must be finite, with a row per option and a column per class.")
    tables = [losses]
    for name, constraint in constraints.items():
        if not (isinstance(constraint, tuple | list) and len(constraint) == 2):
            raise InputError(f"The constraint {name!r} must be a pair (costs, limit).")
        costs, limit = constraint
        table = _numbers(costs, f"The costs of {name!r}")
        if not isinstance(limit, Real):
            raise InputError(f"The limit of {name!r} must be a number, not {limit!r}.")
        if table.shape != losses.shape:
            raise InputError(
                f"The costs of {name!r} have shape {table.shape}, the loss {losses.shape}."
            )
        if not (np.isfinite(table).all() and math.isfinite(limit)):
            raise InputError(f"The costs and the limit of {name!r} must be finite.")
        tables.append(table)
    limits = np.array([limit for _, limit in constraints.values()], dtype=float)
    return ConstrainedProblem(costs=np.array(tables), limits=limits, names=tuple(constraints))


def _numbers(table: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(table, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a table of numbers: {error}") from error


def subsets(classes: int) -> Bools:
    """The non-empty sets of classes, smallest first, as rows of shape (options, classes)."""
    columns = range(classes)
    sets = [subset for size in range(1, classes + 1) for subset in combinations(columns, size)]
    return np.array([[column in subset for column in columns] for subset in sets])


def selective_costs(options: Bools) -> tuple[Floats, Bools, Bools]:
    """The loss P_E + 0.5 P_I + P_R of the paper's section 5, and the costs of P_E and P_I.

    The paper leaves open whether a wrong pair is also indistinct. Here it is only an error, which
    keeps the outcomes disjoint. Beyond its three classes, a flat 0.5 would favour the largest
    partial sets, so a right answer's loss rises evenly from 0 for one class to 1 for all.
    """
    n_classes = options.shape[1]
    sizes = options.sum(axis=1, keepdims=True)
    loss = np.where(options, (sizes - 1) / (n_classes - 1), 1.0)
    is_error = ~options
    is_indistinct = options & (sizes > 1) & (sizes < n_classes)
    return loss, is_error, is_indistinct


def selective_problem(
    options: Bools, max_error: float, max_indistinct: float
) -> ConstrainedProblem:
    """The paper's loss, under its limits on error and indistinctness."""
    loss, error, indistinct = selective_costs(options)
    return make_problem(
        loss, {"error": (error, max_error), "indistinctness": (indistinct, max_indistinct)}
    )
