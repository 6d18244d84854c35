"""The multipliers at which a sample meets its limits at the least cost.

Each multiplier is raised from zero until its own limit is met, which is the saddle point's
complementary slackness. Cutting planes on the dual do not serve here: rates counted on labels are
not its gradient, there may be 1,000 limits, and weights may differ by 250 orders of magnitude.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.problem import ERROR, MEAN_SIZE, SLACK, LimitProblem, Rates
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import FLOOR, JITTER, Prices, rejection_surplus

EVERY_CLASS = 2 / FLOOR  # the weight that selects a class even at a posterior of zero
LARGEST_WEIGHT = 1e280  # leaves room above EVERY_CLASS, and sums of gains stay finite
GROWTH = [2.0**2**power for power in range(10)]  # 2, 4, 16, 256 ... 1e154: few steps span any range
# Below 1 a common weight still matters: the lower it is, the more often a class weight takes the
# top class's place, where it would otherwise add a second class.
_FALLING_WEIGHTS = (1e16, 1e4, 16, 1, 1e-2, 1e-6)
_NARROWEST = JITTER / 1000  # a bracket must close to well within the jitter to split a tie
_UNUSED_SHARE = 1e-3  # a bisection stops once a rate is this close to its limit

# Classes that compete for the same rows could raise their weights in tiny steps without end. So
# after a few exact rounds, a weight that rises must do so by a least share, which grows by half
# each round. The last is above 1,000, and limits that are still unmet then count as impossible.
_LEAST_RISES = [0.0] * 3 + [1e-3 * 1.5**round_ for round_ in range(37)]


class _Trial(NamedTuple):
    """A rule, the weight of its classes without a weight of their own, and its rates."""

    common: float
    prices: Prices
    rates: Rates


def free_weight(problem: LimitProblem) -> float:
    """The weight of every class when no limit binds."""
    return 1 / max(problem.class_cost, 1 / EVERY_CLASS)


def solve(sample: CalibrationSample, problem: LimitProblem) -> Prices | None:
    """The cheapest rule that meets the limits on the sample, or None if none is found."""
    limits, start = problem.limits, free_weight(problem)
    if not limits.limits_classes:
        # With one weight for all classes, error and mean size each bound it by an order statistic.
        least = sample.error_entries.least_weight(limits.error * len(sample))
        greatest = sample.greatest_weight(limits.mean_size)
        if least > greatest:
            return None
        start = min(max(start, least), greatest)
        if math.isinf(limits.rejection):
            return Prices(np.full(len(problem.classes), start), 0.0, problem.rejection_size)
    trial = _settle(sample, problem, start)
    if trial and trial.rates.error > limits.error * SLACK:
        rising = [start * factor for factor in GROWTH if start * factor < EVERY_CLASS]
        trial = _move(sample, problem, trial, [*rising, EVERY_CLASS], ERROR)
    elif trial and trial.rates.mean_size > limits.mean_size * SLACK:
        falling = [weight for weight in _FALLING_WEIGHTS if weight < start]
        trial = _move(sample, problem, trial, falling, MEAN_SIZE)
    elif trial and trial.prices.rejection_price > 0 and start < free_weight(problem):
        # Fewer rejections have freed some of the mean size.
        larger = _settle(sample, problem, free_weight(problem))
        if larger and larger.rates.mean_size > limits.mean_size * SLACK:
            larger = _move(sample, problem, larger, [start], MEAN_SIZE)
        if larger and not larger.rates.exceed(limits).any():
            trial = larger
    return trial.prices if trial and not trial.rates.exceed(limits).any() else None


def _move(
    sample: CalibrationSample,
    problem: LimitProblem,
    failing: _Trial,
    weights: list[float],
    rate: int,
) -> _Trial | None:
    """Try these common weights until the rate at index `rate` meets its limit, then bisect back."""
    limit = problem.limits[rate]
    for common in weights:
        meeting = _settle(sample, problem, common)
        if meeting is None:
            return None
        if meeting.rates[rate] <= limit * SLACK:
            break
        failing = meeting
    else:
        return None
    bad = failing.common
    unused = _may_go_unused(sample, limit, len(sample))
    while limit - meeting.rates[rate] > unused and abs(bad / meeting.common - 1) > _NARROWEST:
        middle = math.sqrt(bad) * math.sqrt(meeting.common)
        trial = _settle(sample, problem, middle)
        if trial and trial.rates[rate] <= limit * SLACK:
            meeting = trial
        else:
            bad = middle
    return meeting


def _settle(sample: CalibrationSample, problem: LimitProblem, common: float) -> _Trial | None:
    """From a common weight, raise class weights and the rejection price to meet their limits."""
    limits = problem.limits.class_error
    weights = failing = np.full(len(limits), common, dtype=np.float64)
    for last_rise, least_rise in pairwise([0.0, *_LEAST_RISES]):
        trial = _priced(sample, problem, common, weights)
        broken = np.flatnonzero(trial.rates.class_error > limits * SLACK)
        if not broken.size:
            return _take_back(sample, problem, trial, failing) if last_rise else trial
        entry = trial.prices.entry_gains(sample.probabilities)
        failing, weights = weights, weights.copy()
        for column in broken.tolist():
            allowed = limits[column] * sample.class_totals[column]
            needed = sample.class_entries(column, entry).least_weight(allowed)
            weights[column] = max(needed, weights[column] * (1 + least_rise))
        if weights.max() > LARGEST_WEIGHT:
            break
    return None


def _take_back(
    sample: CalibrationSample, problem: LimitProblem, meeting: _Trial, failing: Floats
) -> _Trial:
    """Bisect the last rise of the class weights, which may have brought in a whole tie."""
    limits, raised = problem.limits.class_error, meeting.prices.weights > failing
    unused = _may_go_unused(sample, limits[raised], sample.class_totals[raised])
    while ((limits - meeting.rates.class_error)[raised] > unused).all():
        weights = meeting.prices.weights
        if (weights / failing).max() < 1 + _NARROWEST:
            break
        middle = np.where(raised, np.sqrt(failing) * np.sqrt(weights), weights)
        trial = _priced(sample, problem, meeting.common, middle)
        if (trial.rates.class_error > limits * SLACK).any():
            failing = middle
        else:
            meeting = trial
    return meeting


def _may_go_unused(
    sample: CalibrationSample, limit: Floats | float, rows: Floats | Ints | int
) -> Floats:
    """A small share of a limit, or just less than one labelled row."""
    return np.maximum(_UNUSED_SHARE * limit, 0 if sample.labels is None else 0.999 / rows)


def _priced(
    sample: CalibrationSample, problem: LimitProblem, common: float, weights: Floats
) -> _Trial:
    """The rule with these weights and the least rejection price that meets its limit."""
    prices = Prices(weights, 0.0, problem.rejection_size)
    rates = sample.rates(prices)
    if rates.rejection > problem.limits.rejection * SLACK or problem.limits.rejection == 0:
        prices = Prices(weights, _rejection_price(sample, problem, weights), problem.rejection_size)
        rates = sample.rates(prices)
    return _Trial(common, prices, rates)


def _rejection_price(sample: CalibrationSample, problem: LimitProblem, weights: Floats) -> float:
    allowed = int(problem.limits.rejection * SLACK * len(sample))
    if problem.limits.rejection == 0:
        return float(weights.max())  # more than any row could gain
    surplus = rejection_surplus(sample.probabilities * weights, problem.rejection_size)
    return float(np.partition(surplus, -1 - allowed)[-1 - allowed])
