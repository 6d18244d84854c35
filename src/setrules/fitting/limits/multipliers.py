"""The multipliers at which a sample meets its limits at the least cost.

Each multiplier is raised from zero until its own limit is met, which is the saddle point's
complementary slackness. Cutting planes on the dual do not serve here: rates counted on labels are
not its gradient, there may be 1,000 limits, and weights may differ by 250 orders of magnitude.
"""

import math
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.problem import SLACK, LimitProblem, Rates
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import FLOOR, JITTER, Prices, rejection_surplus

EVERY_CLASS = 2 / FLOOR  # the weight that selects a class even at a posterior of zero
LARGEST_WEIGHT = 1e280  # leaves room above EVERY_CLASS, and sums of gains stay finite
NARROWEST = JITTER / 1000  # a bracket must close to well within the jitter to split a tie

# The rest set the pace and precision of the search. What it finds is checked against the limits.
GROWTH = [2.0**2**power for power in range(10)]  # 2, 4, 16, 256 ... 1e154: few steps span any range
# GROWTH in reverse, roughly. Below 1 a common weight still matters: the lower it is, the more often
# a class weight takes the top class's place, where it would otherwise add a second class.
_FALLING_WEIGHTS = (1e16, 1e4, 16, 1, 1e-2, 1e-6)
_UNUSED_SHARE = 1e-3  # a bisection stops once a rate is within this share of its limit,
_UNUSED_ROWS = 0.999  # or, with labels, once it is less than one whole row below it
# Classes that compete for the same rows could raise their weights in tiny steps without end. So
# after 3 exact rounds, a weight that rises must do so by at least 0.1%, and by half as much again
# each round. By the 40th that is over 1,000-fold, and limits still unmet then count as impossible.
_LEAST_RISES = [0.0] * 3 + [1e-3 * 1.5**round_ for round_ in range(37)]


class _Trial(NamedTuple):
    """A rule and its rates on the sample."""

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
        trial = _move(sample, problem, start, [*rising, EVERY_CLASS], "error")
    elif trial and trial.rates.mean_size > limits.mean_size * SLACK:
        falling = [weight for weight in _FALLING_WEIGHTS if weight < start]
        trial = _move(sample, problem, start, falling, "mean_size")
    elif trial and trial.prices.rejection_price > 0 and start < free_weight(problem):
        # Fewer rejections have freed some of the mean size.
        larger = _settle(sample, problem, free_weight(problem))
        if larger and larger.rates.mean_size > limits.mean_size * SLACK:
            larger = _move(sample, problem, free_weight(problem), [start], "mean_size")
        if larger and not larger.rates.exceed(limits).any():
            trial = larger
    return trial.prices if trial and not trial.rates.exceed(limits).any() else None


def _move(
    sample: CalibrationSample, problem: LimitProblem, bad: float, weights: list[float], rate: str
) -> _Trial | None:
    """Try these common weights until `rate` meets its limit, then bisect back towards `bad`."""
    rate_of = attrgetter(rate)
    limit = rate_of(problem.limits)
    for common in weights:
        meeting = _settle(sample, problem, common)
        if meeting is None:
            return None
        if rate_of(meeting.rates) <= limit * SLACK:
            break
        bad = common
    else:
        return None
    unused = _may_go_unused(sample, limit, len(sample))
    while limit - rate_of(meeting.rates) > unused and abs(bad / common - 1) > NARROWEST:
        middle = math.sqrt(bad) * math.sqrt(common)
        trial = _settle(sample, problem, middle)
        if trial and rate_of(trial.rates) <= limit * SLACK:
            meeting, common = trial, middle
        else:
            bad = middle
    return meeting


def _settle(sample: CalibrationSample, problem: LimitProblem, common: float) -> _Trial | None:
    """From a common weight, raise class weights and the rejection price to meet their limits."""
    limits = problem.limits.class_error
    weights = failing = np.full(len(limits), common, dtype=np.float64)
    for last_rise, least_rise in pairwise([0.0, *_LEAST_RISES]):
        trial = _priced(sample, problem, weights)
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
        if (weights / failing).max() < 1 + NARROWEST:
            break
        middle = np.where(raised, np.sqrt(failing) * np.sqrt(weights), weights)
        trial = _priced(sample, problem, middle)
        if (trial.rates.class_error > limits * SLACK).any():
            failing = middle
        else:
            meeting = trial
    return meeting


def _may_go_unused(sample: CalibrationSample, limit: Floats, rows: Floats | Ints | int) -> Floats:
    return np.maximum(_UNUSED_SHARE * limit, 0 if sample.labels is None else _UNUSED_ROWS / rows)


def _priced(sample: CalibrationSample, problem: LimitProblem, weights: Floats) -> _Trial:
    """The rule with these weights and the least rejection price that meets its limit."""
    limit, size = problem.limits.rejection, problem.rejection_size
    # No row gains as much as the largest weight, so that price forbids every rejection.
    prices = Prices(weights, float(weights.max()) if limit == 0 else 0.0, size)
    rates = sample.rates(prices)
    if rates.rejection > limit * SLACK:
        allowed = int(limit * SLACK * len(sample))
        surplus = rejection_surplus(sample.probabilities * weights, size)
        prices = Prices(weights, float(np.partition(surplus, -1 - allowed)[-1 - allowed]), size)
        rates = sample.rates(prices)
    return _Trial(prices, rates)
