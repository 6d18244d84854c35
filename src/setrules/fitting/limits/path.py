"""The path of rules, from safe to cheap, along which Learn then Test goes.

The guarantee needs a path that owes nothing to the rows that test it. So this module sees only the
design rows, and the number of test rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.binomial import allowed_count
from setrules.fitting.limits.bounds import mean_size_margin
from setrules.fitting.limits.multipliers import GROWTH, LARGEST_WEIGHT, solve
from setrules.fitting.limits.problem import FIRST_CLASS, MEAN_SIZE, LimitProblem, Rates
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import Prices

PATH_SHARE = 3  # one row in three is a design row; the tests need the larger part

# A rule on the path aims below the highest rates that would pass, by a margin in standard errors.
# These constants shape the path, so they bear on the sets' sizes but not on the guarantee.
_SAFEST_MARGIN = 3.0  # a test fails about once in 1,000 at this margin
_LOOSEST_MARGIN = -2.5  # and passes less than once in 100 at this one
_MARGIN_STEP = 0.25  # each step costs a solve, and finer ones would be lost in the noise
_WIDENINGS = (1.25, 1.5, 2.0, 3.0, *GROWTH[1:])  # factors on the weights: fine steps, then any size


def rules_to_test(
    design: CalibrationSample, test_rows: int, problem: LimitProblem, risk: float
) -> Iterator[Prices]:
    """Rules that meet ever looser targets on the design rows."""
    if not problem.limits.limits_errors:
        yield Prices(np.ones(len(problem.classes)), 0.0, problem.rejection_size)  # cannot fail
    pilot = solve(design, problem)
    if pilot is None:
        return
    marks, units = _pass_marks(design, pilot, test_rows, problem, risk)
    lowest = np.zeros(len(marks))
    lowest[MEAN_SIZE] = 1
    # All m limits must pass at once, and the largest of m normal errors is about sqrt(2 log m).
    widest = _SAFEST_MARGIN + math.sqrt(2 * math.log(np.isfinite(marks).sum()))
    margins = np.arange(_LOOSEST_MARGIN, widest, _MARGIN_STEP)

    def targets(step: int) -> Rates:
        return Rates.from_array(np.maximum(marks - margins[step] * units, lowest))

    @cache
    def rule(step: int) -> Prices | None:
        return solve(design, replace(problem, limits=targets(step)))

    def is_safe(prices: Prices | None, step: int) -> bool:
        """Sets that are larger than the pilot's vary more, and need a wider margin of their own."""
        if prices is None:
            return False
        rates, allowed = design.rates(prices), targets(step)
        if problem.limits.limits_errors and math.isfinite(allowed.mean_size):
            mark, unit = _size_mark(design, prices, test_rows, problem, risk)
            allowed = replace(allowed, mean_size=max(mark - margins[step] * unit, 1))
        return not rates.exceed(allowed).any()

    safest, beyond = 0, len(margins)
    while beyond - safest > 1:
        middle = (safest + beyond) // 2
        safest, beyond = (middle, beyond) if is_safe(rule(middle), middle) else (safest, middle)
    first, start = rule(safest), targets(safest)
    errors = np.append(
        start.class_error * np.maximum(design.class_totals, 1), start.error * len(design)
    )
    if first and errors.min() < 1:
        # The design rows have no errors left to remove, but the test rows may: start wider still.
        yield from reversed(list(takewhile(lambda wider: is_safe(wider, safest), _widened(first))))
    yield from filter(None, map(rule, range(safest, -1, -1)))


def _widened(prices: Prices) -> Iterator[Prices]:
    for factor in _WIDENINGS:
        if float(prices.weights.max()) * factor <= LARGEST_WEIGHT:
            price = prices.rejection_price * factor
            yield Prices(prices.weights * factor, price, prices.rejection_size)


def _pass_marks(
    design: CalibrationSample, pilot: Prices, test_rows: int, problem: LimitProblem, risk: float
) -> tuple[Floats, Floats]:
    """The highest rates that would pass the test, and the noise between design and test rates."""
    limits = problem.limits.as_array()
    # How many test rows each class has is estimated from the design rows.
    rows = np.append([len(design)] * FIRST_CLASS, design.class_totals) * test_rows // len(design)
    marks, units = limits.copy(), np.zeros(len(limits))
    for index in np.flatnonzero(np.isfinite(limits)):
        limit, n = limits[index], int(rows[index])
        if index == MEAN_SIZE:
            marks[index], units[index] = _size_mark(design, pilot, n, problem, risk)
        elif (count := allowed_count(n, limit, risk)) < 0:
            marks[index] = 0  # too few rows to allow any: the rule must make none
        else:
            marks[index] = count / n
            units[index] = _unit(limit * (1 - limit), n, limit - count / n)
    return marks, units


def _size_mark(
    design: CalibrationSample, prices: Prices, rows: int, problem: LimitProblem, risk: float
) -> tuple[float, float]:
    limit, variance = problem.limits.mean_size, size_variance(design, prices)
    margin = mean_size_margin(rows, limit, prices.largest_size(), variance, risk)
    return limit - margin, _unit(variance, rows, margin)


def _unit(variance: float, rows: int, margin: float) -> float:
    """The standard error of a design rate less a test rate, which has `rows` rows behind it.

    It is at least half the test's margin, so that the path's loose end reaches the limit itself.
    """
    return max(math.sqrt(variance * PATH_SHARE / rows), margin / 2)


def size_variance(design: CalibrationSample, prices: Prices) -> float:
    return float(prices.sets(design.probabilities).sum(axis=1).var())
