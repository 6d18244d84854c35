"""Exact two-class SVMs that share a kernel, each solved on a small working set of rows.

A row outside the margin has no weight in the solution. So if the solution on a working set leaves
every other row outside its margin, it meets the optimality conditions of the whole problem.
"""

import logging
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from setrules.base.arrays import Bools, Floats, Ints
from setrules.study.classifiers.kernel import Kernel

logger = logging.getLogger(__name__)

# These decide the time taken, not the solution.
_FIRST_ROWS = 200  # of each sign
_NEAR = 1.1  # rows with a margin below this may soon be support vectors
_LARGEST_SQUARE = 8000  # rows; their kernel matrix takes 0.5 GB

# On the gap between the two worst violations. At LIBSVM's usual 1e-3, where the solver stops
# depends on its path, and so on the processor.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Machines:
    """f(x) = weights @ K(training rows, x) + offsets, and `values` = f on the training rows."""

    weights: Floats
    offsets: Floats
    values: Floats


def solve_machines(
    kernel: Kernel, positive: Bools, rows: Ints, cost: float, guess: Floats | None = None
) -> Machines:
    """Solve one SVM on the training rows `rows` for each row of `positive` (machines, n).

    `guess` holds the values of similar machines, whose margins then make the first working sets.
    """
    signs = np.where(positive, 1.0, -1.0)
    allowed = np.isin(np.arange(signs.shape[1]), rows)
    working = np.array([_spread_rows(allowed, members) for members in positive])
    if guess is not None:
        working |= allowed & (signs * guess < _NEAR)
    dropped = np.zeros_like(working)
    machines = Machines(np.zeros(signs.shape), np.zeros((len(signs), 1)), np.zeros(signs.shape))
    unsolved = np.arange(len(signs))
    while len(unsolved):
        # On noisy data most rows are support vectors, and one whole solve beats several near it.
        working[working.sum(axis=1) > len(rows) / 2] = allowed
        largest = working[unsolved].sum(axis=1).max()
        logger.info("Machines left to solve: %d, on up to %d rows each", len(unsolved), largest)
        for k in unsolved:
            machines.weights[k], machines.offsets[k] = _solve(kernel, signs[k], working[k], cost)
        sums = kernel.on_training_rows(machines.weights[unsolved])
        machines.values[unsolved] = sums + machines.offsets[unsolved]
        margins = np.where(allowed, signs * machines.values, np.inf)
        violated = (margins < 1 - _TOLERANCE / 2) & ~working
        unsolved = np.flatnonzero(violated.any(axis=1))
        for k in unsolved:
            _revise(working[k], dropped[k], margins[k], machines.weights[k] != 0)
    return machines


def _spread_rows(allowed: Bools, positive: Bools) -> Bools:
    """Some evenly spaced rows of each sign."""
    chosen = np.zeros_like(allowed)
    for side in (positive, ~positive):
        rows = np.flatnonzero(allowed & side)
        chosen[rows[:: 1 + len(rows) // _FIRST_ROWS]] = True
    return chosen


def _revise(working: Bools, dropped: Bools, margins: Floats, support: Bools) -> None:
    """Drop rows far outside the margin and add those in or near it, the worst first.

    No row is dropped twice, and a violating row is always added, so the rounds end.
    """
    near = np.flatnonzero((margins < _NEAR) & ~working)
    far = working & ~support & ~dropped & (margins >= _NEAR)
    dropped |= far
    working &= ~far
    room = max(2 * _FIRST_ROWS, 2 * np.count_nonzero(working))
    working[near[np.argsort(margins[near], kind="stable")[:room]]] = True


def _solve(kernel: Kernel, signs: Floats, working: Bools, cost: float) -> tuple[Floats, float]:
    rows = np.flatnonzero(working)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if len(rows) <= _LARGEST_SQUARE:
            machine = SVC(C=cost, kernel="precomputed", tol=_TOLERANCE)
            machine.fit(kernel.square(rows), signs[rows])
        else:
            # The same kernel, computed by LIBSVM a row at a time in bounded memory.
            machine = SVC(C=cost, gamma=0.5, tol=_TOLERANCE, cache_size=700)
            machine.fit(kernel.points(rows), signs[rows])
    weights = np.zeros(len(signs))
    weights[rows[machine.support_]] = machine.dual_coef_[0]
    return weights, machine.intercept_[0]
