"""The three calibrations, and what to offer when one of them finds no rule."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, TooFewRows
from setrules.base.names import some_of
from setrules.fitting.limits.certificate import certify
from setrules.fitting.limits.multipliers import solve
from setrules.fitting.limits.problem import MEAN_SIZE, REJECTION, LimitProblem, Rates, in_words
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import Prices

CALIBRATIONS = ("plugin", "empirical", "certified")

# Gives a rule, or None if it finds none. Too few rows raise TooFewRows.
Fit = Callable[[LimitProblem], Prices | None]


class UnmetLimits(InputError):
    """No rule meets the limits. `nearest` holds limits that can be met, as keyword arguments."""

    nearest: list[dict[str, object]]


def calibrator(
    probabilities: Floats, labels: Ints, calibration: str, confidence: float, seed: int
) -> Fit:
    """A calibration on posteriors without ties."""
    if calibration == "plugin":
        return partial(solve, CalibrationSample(probabilities, None))
    if calibration == "certified":
        return partial(certify, probabilities, labels, 1 - confidence, seed)
    return partial(_solve_on_labels, CalibrationSample(probabilities, labels))


def _solve_on_labels(sample: CalibrationSample, problem: LimitProblem) -> Prices | None:
    unseen = np.flatnonzero(np.isfinite(problem.limits.class_error) & (sample.class_totals == 0))
    if unseen.size:
        names = some_of(repr(problem.classes[column]) for column in unseen)
        raise TooFewRows(
            f"A limit on a class's error needs at least 1 row of it, and there is none of {names}."
        )
    return solve(sample, problem)


def refusal(problem: LimitProblem, fit: Fit, verb: str) -> UnmetLimits:
    """The error for limits at which `fit` fails: it offers looser sizes, or looser errors."""
    on_sizes = np.isin(np.arange(3 + len(problem.classes)), (MEAN_SIZE, REJECTION))
    offers = [found for side in (on_sizes, ~on_sizes) if (found := _loosen(problem, fit, side))]
    if not offers and (found := _loosen(problem, fit, np.ones_like(on_sizes))):
        offers = [found]
    message = (
        f"These limits cannot be {verb} together: {in_words(problem.limits, problem.classes)}."
    )
    if offers:
        options = "; or ".join(in_words(limits, problem.classes) for limits in offers)
        message += f" The nearest that can: {options}."
    else:
        message += " No looser limits can either: add rows."
    error = UnmetLimits(message)
    error.nearest = [limits.by_name(problem.classes) for limits in offers]
    return error


def _loosen(problem: LimitProblem, fit: Fit, side: Bools) -> Rates | None:
    """Move one side's limits towards their ceilings, by the least share at which `fit` works."""
    asked = problem.limits.as_array()
    ceilings = np.full(len(asked), 0.999)
    ceilings[MEAN_SIZE] = len(problem.classes)
    moving = side & (asked < ceilings)

    def attempt(share: float) -> Rates | None:
        values = asked.copy()
        moved = asked[moving] + share * (ceilings[moving] - asked[moving])
        values[moving] = [float(f"{value:.3g}") for value in moved]  # what is printed is tried
        limits = Rates.from_array(np.maximum(values, asked))
        if np.array_equal(limits.as_array(), asked):
            return None
        return limits if fit(replace(problem, limits=limits)) else None

    low, high, nearest = 1e-6, 1.0, attempt(1.0)
    while nearest and high / low > 1.01:
        middle = math.sqrt(low * high)
        if found := attempt(middle):
            high, nearest = middle, found
        else:
            low = middle
    return nearest
