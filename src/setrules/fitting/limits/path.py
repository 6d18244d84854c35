"""The path of rules, from safe to cheap, along which Learn then Test goes.

The guarantee needs a path that owes nothing to the rows that test it. So this module sees only the
design rows, and the number of test rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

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
    if not problem.limits.has_error_limit:
        yield problem.common_prices(1.0)  # the top class alone, which cannot fail
    pilot = solve(design, problem)
    if pilot is None:
        return
    path = _Path(design, pilot, test_rows=test_rows, problem=problem, risk=risk)
    safest = path.safest_step()
    yield from reversed(path.wider_rules(safest))
    for step in range(safest, -1, -1):
        prices = path.rule(step)
        if prices is not None:
            yield prices


class _Path:
    """Targets for the rates on the design rows. Step 0 is the loosest, and each next one is safer.

    A target is the highest rate that would pass its test, less the step's margin times the rate's
    standard error. The `pilot`, which meets the limits themselves, shows how much the sizes vary.
    """

    def __init__(
        self,
        design: CalibrationSample,
        pilot: Prices,
        test_rows: int,
        problem: LimitProblem,
        risk: float,
    ) -> None:
        self._design = design
        self._test_rows = test_rows
        self._problem = problem
        self._risk = risk
        self._pass_marks, self._standard_errors = self._marks_and_errors(pilot)
        # All m limits must pass at once, and the largest of m normal errors is about sqrt(2 log m).
        n_limits = np.isfinite(self._pass_marks).sum()
        widest = _SAFEST_MARGIN + math.sqrt(2 * math.log(n_limits))
        self._margins = np.arange(_LOOSEST_MARGIN, widest, _MARGIN_STEP)
        self._rules: dict[int, Prices | None] = {}

    def rule(self, step: int) -> Prices | None:
        """The cheapest rule that meets the step's targets, if one is found."""
        if step not in self._rules:
            problem = replace(self._problem, limits=self._targets(step))
            self._rules[step] = solve(self._design, problem)
        return self._rules[step]

    def safest_step(self) -> int:
        """The last step that has a safe rule, by bisection, or else 0."""
        safest = 0
        unsafe = len(self._margins)
        while unsafe - safest > 1:
            middle = (safest + unsafe) // 2
            prices = self.rule(middle)
            if prices is not None and self._is_safe(prices, middle):
                safest = middle
            else:
                unsafe = middle
        return safest

    def wider_rules(self, step: int) -> list[Prices]:
        """Safe rules with ever larger sets than the step's, if it allows some rate no error at all.

        The design rows then have no errors left to remove, but the test rows may.
        """
        prices = self.rule(step)
        targets = self._targets(step)
        class_errors = targets.class_error * np.maximum(self._design.class_totals, 1)
        fewest_errors = min(class_errors.min(), targets.error * len(self._design))
        if prices is None or fewest_errors >= 1:
            return []
        rules = []
        for wider in _widened(prices):
            if not self._is_safe(wider, step):
                break
            rules.append(wider)
        return rules

    def _targets(self, step: int) -> Rates:
        lowest = np.zeros(len(self._pass_marks))
        lowest[MEAN_SIZE] = 1
        targets = self._pass_marks - self._margins[step] * self._standard_errors
        return Rates.from_array(np.maximum(targets, lowest))

    def _is_safe(self, prices: Prices, step: int) -> bool:
        """Whether a rule keeps the step's margin on the design rows."""
        targets = self._targets(step)
        if self._problem.limits.has_error_limit and math.isfinite(targets.mean_size):
            # Sets that are larger than the pilot's vary more, and need a wider margin.
            mark, standard_error = self._size_mark_and_error(prices)
            mean_size = max(mark - self._margins[step] * standard_error, 1)
            targets = replace(targets, mean_size=mean_size)
        return self._design.rates(prices).meet(targets)

    def _marks_and_errors(self, pilot: Prices) -> tuple[Floats, Floats]:
        """Each rate's pass mark and standard error, in the order of `Rates.as_array`."""
        limits = self._problem.limits.as_array()
        # How many test rows each class has is estimated from the design rows.
        design_rows = np.append([len(self._design)] * FIRST_CLASS, self._design.class_totals)
        test_rows = design_rows * self._test_rows // len(self._design)
        marks = limits.copy()
        errors = np.zeros(len(limits))
        for place in np.flatnonzero(np.isfinite(limits)):
            if place == MEAN_SIZE:
                marks[place], errors[place] = self._size_mark_and_error(pilot)
            else:
                rows = int(test_rows[place])
                marks[place], errors[place] = self._share_mark_and_error(limits[place], rows)
        return marks, errors

    def _share_mark_and_error(self, limit: float, rows: int) -> tuple[float, float]:
        allowed = allowed_count(rows, limit, self._risk)
        if allowed < 0:  # too few rows to allow any error, so the rule must make none
            return 0, 0
        mark = allowed / rows
        return mark, _standard_error(variance=limit * (1 - limit), rows=rows, margin=limit - mark)

    def _size_mark_and_error(self, prices: Prices) -> tuple[float, float]:
        limit = self._problem.limits.mean_size
        variance = size_variance(self._design, prices)
        margin = mean_size_margin(
            rows=self._test_rows,
            limit=limit,
            largest=prices.largest_size(),
            variance=variance,
            risk=self._risk,
        )
        return limit - margin, _standard_error(variance, rows=self._test_rows, margin=margin)


def _widened(prices: Prices) -> Iterator[Prices]:
    for factor in _WIDENINGS:
        if float(prices.weights.max()) * factor <= LARGEST_WEIGHT:
            yield replace(
                prices,
                weights=prices.weights * factor,
                rejection_price=prices.rejection_price * factor,
            )


def _standard_error(variance: float, rows: int, margin: float) -> float:
    """The standard error of a rate on the design rows less the same rate on so many test `rows`.

    It is at least half the test's margin, so that the path's loose end reaches the limit itself.
    """
    return max(math.sqrt(variance * PATH_SHARE / rows), margin / 2)


def size_variance(design: CalibrationSample, prices: Prices) -> float:
    return float(prices.sets(design.probabilities).sum(axis=1).var())
