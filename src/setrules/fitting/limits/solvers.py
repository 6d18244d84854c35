"""The three ways to calibrate a rule: plug-in, empirical and certified."""

from collections.abc import Callable
from functools import partial

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import TooFewRows
from setrules.base.names import some_of
from setrules.fitting.limits.certificate import certify
from setrules.fitting.limits.multipliers import solve
from setrules.fitting.limits.problem import LimitProblem
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import Prices

# Gives a rule, or None if it finds none. Too few rows raise TooFewRows.
Fit = Callable[[LimitProblem], Prices | None]


def calibrator(
    probabilities: Floats, labels: Ints, calibration: str, confidence: float, seed: int
) -> Fit:
    """The function that solves problems on these rows, whose posteriors must have no ties."""
    if calibration == "plugin":
        return partial(solve, CalibrationSample(probabilities, labels=None))
    if calibration == "certified":
        return partial(certify, probabilities, labels, 1 - confidence, seed)
    return partial(_solve_on_labels, CalibrationSample(probabilities, labels))


def _solve_on_labels(sample: CalibrationSample, problem: LimitProblem) -> Prices | None:
    is_limited = np.isfinite(problem.limits.class_error)
    unseen = np.flatnonzero(is_limited & (sample.class_totals == 0))
    if unseen.size:
        names = some_of(repr(problem.classes[column]) for column in unseen)
        raise TooFewRows(
            f"A limit on a class's error needs at least 1 row of it, and there is none of {names}."
        )
    return solve(sample, problem)
