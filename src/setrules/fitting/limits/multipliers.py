"""The multipliers at which a sample meets its limits at the least cost.

Each multiplier is raised from zero until its own limit is met, which is the saddle point's
complementary slackness. Cutting planes on the dual do not serve here: rates counted on labels are
not its gradient, there may be 1,000 limits, and weights may differ by 250 orders of magnitude.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.problem import SLACK, Problem, Rates
from setrules.fitting.limits.sample import Sample
from setrules.fitting.limits.subsets import FLOOR, JITTER, Prices, rejection_surplus

EVERY_CLASS = 2 / FLOOR  # the weight that selects a class even at a posterior of zero
LARGEST_WEIGHT = 1e280
_ROUNDS = 40
_NARROWEST = JITTER / 1000  # a bracket must close to well within the jitter to split a tie


class _Trial(NamedTuple):
    common: float
    prices: Prices
    rates: Rates


def free_weight(problem: Problem) -> float:
    """The weight of every class when no limit binds."""
    return 1 / max(problem.class_cost, 1 / EVERY_CLASS)


def solve(sample: Sample, problem: Problem) -> Prices | None:
    """The cheapest rule that meets the limits on the sample, or None if none is found."""
    limits, start = problem.limits, free_weight(problem)
    if not limits.limits_classes:
        # With one weight for all classes, error and mean size each bound it by an order statistic.
        least = sample.error_demands.least_weight(limits.error * len(sample))
        greatest = sample.greatest_weight(limits.mean_size)
        if least > greatest:
            return None
        start = min(max(start, least), greatest)
        if math.isinf(limits.rejection):
            return Prices(np.full(len(problem.classes), start), 0.0, problem.rejection_size)
    trial = _settle(sample, problem, start)
    if trial and trial.rates.error > limits.error * SLACK:
        steps = [start * 2.0**2**power for power in range(10)]
        ladder = [step for step in steps if step < EVERY_CLASS] + [EVERY_CLASS]
        trial = _move(sample, problem, trial, ladder, lambda rates: rates.error, limits.error)
    elif trial and trial.rates.mean_size > limits.mean_size * SLACK:
        ladder = [step for step in (1e16, 1e4, 16, 1, 1e-2, 1e-6) if step < start]
        trial = _move(
            sample, problem, trial, ladder, lambda rates: rates.mean_size, limits.mean_size
        )
    elif trial and trial.prices.rejection_price > 0 and start < free_weight(problem):
        # Fewer rejections have freed some of the mean size.
        limit, dearest = limits.mean_size, _settle(sample, problem, free_weight(problem))
        if dearest and dearest.rates.mean_size > limit * SLACK:
            dearest = _move(sample, problem, dearest, [start], lambda rates: rates.mean_size, limit)
        if dearest and not dearest.rates.exceed(limits).any():
            trial = dearest
    return trial.prices if trial and not trial.rates.exceed(limits).any() else None


def _move(
    sample: Sample,
    problem: Problem,
    failing: _Trial,
    ladder: list[float],
    rate: Callable[[Rates], float],
    limit: float,
) -> _Trial | None:
    """Move the common weight along the ladder until `rate` meets `limit`, then bisect back."""
    for common in ladder:
        meeting = _settle(sample, problem, common)
        if meeting is None:
            return None
        if rate(meeting.rates) <= limit * SLACK:
            break
        failing = meeting
    else:
        return None
    bad = failing.common
    unused = _may_go_unused(sample, limit, len(sample))
    while limit - rate(meeting.rates) > unused and abs(bad / meeting.common - 1) > _NARROWEST:
        middle = math.sqrt(bad) * math.sqrt(meeting.common)
        trial = _settle(sample, problem, middle)
        if trial and rate(trial.rates) <= limit * SLACK:
            meeting = trial
        else:
            bad = middle
    return meeting


def _settle(sample: Sample, problem: Problem, common: float) -> _Trial | None:
    """From a common weight, raise class weights and the rejection price to meet their limits."""
    limits = problem.limits.class_error
    weights = failing = np.full(len(limits), common, dtype=np.float64)
    increment = 0.0
    for round_ in range(_ROUNDS):
        trial = _priced(sample, problem, common, weights)
        broken = np.flatnonzero(trial.rates.class_error > limits * SLACK)
        if not broken.size:
            return _take_back(sample, problem, trial, failing) if increment else trial
        # Classes that outbid each other for the same rows could go on in tiny steps, so, as in an
        # auction, late bids must rise by a growing increment.
        increment = 0.0 if round_ < 3 else 1e-3 * 1.5 ** (round_ - 3)
        entry = trial.prices.entry_gains(sample.probabilities)
        failing, weights = weights, weights.copy()
        for column in broken.tolist():
            allowed = limits[column] * sample.class_totals[column]
            bid = sample.class_demands(column, entry).least_weight(allowed)
            weights[column] = max(bid, weights[column] * (1 + increment))
        if weights.max() > LARGEST_WEIGHT:
            break
    return None


def _take_back(sample: Sample, problem: Problem, meeting: _Trial, failing: Floats) -> _Trial:
    """Bisect the last bids, whose increment may have carried a whole tie into the sets."""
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


def _may_go_unused(sample: Sample, limit: Floats | float, rows: Floats | Ints | int) -> Floats:
    """A thousandth of a limit, or less than one labelled row."""
    return np.maximum(1e-3 * limit, 0 if sample.labels is None else 0.999 / rows)


def _priced(sample: Sample, problem: Problem, common: float, weights: Floats) -> _Trial:
    """The rule with these weights and the least rejection price that meets its limit."""
    prices = Prices(weights, 0.0, problem.rejection_size)
    rates = sample.rates(prices)
    if rates.rejection > problem.limits.rejection * SLACK or problem.limits.rejection == 0:
        prices = Prices(weights, _rejection_price(sample, problem, weights), problem.rejection_size)
        rates = sample.rates(prices)
    return _Trial(common, prices, rates)


def _rejection_price(sample: Sample, problem: Problem, weights: Floats) -> float:
    allowed = int(problem.limits.rejection * SLACK * len(sample))
    if problem.limits.rejection == 0:
        return float(weights.max())  # more than any row could gain
    surplus = rejection_surplus(sample.probabilities * weights, problem.rejection_size)
    return float(np.partition(surplus, -1 - allowed)[-1 - allowed])
