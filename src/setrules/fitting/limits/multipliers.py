"""The multipliers at which a sample meets its limits at the least cost.

Each multiplier is raised from zero until its own limit is met, which is the saddle point's
complementary slackness. Cutting planes on the dual do not serve here: rates counted on labels are
not its gradient, there may be 1,000 limits, and weights may differ by 250 orders of magnitude.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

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

_CommonRate = Literal["error", "mean_size"]  # the rates that the common weight serves


class _Trial(NamedTuple):
    """A rule and its rates on the sample."""

    prices: Prices
    rates: Rates


def free_weight(problem: LimitProblem) -> float:
    """The weight of every class when no limit binds."""
    return 1 / max(problem.class_cost, 1 / EVERY_CLASS)


@cache
def _leads(n_classes: int) -> Floats:
    """For each class, the factor by which its weight goes past the one that it needs.

    Classes that rise to the same gain would tie, and the processor's rounding would pick the
    winner. So the factors differ, by more than rounding and far less than the jitter. Their steps
    are uneven, as even ones would tie again when a class rises twice.
    """
    steps = np.random.default_rng(0).uniform(0.5, 1, size=n_classes)
    return 1 + NARROWEST / 10 * steps.cumsum() / n_classes


def solve(sample: CalibrationSample, problem: LimitProblem) -> Prices | None:
    """The cheapest rule that meets the limits on the sample, or None if none is found."""
    limits = problem.limits
    start = free_weight(problem)
    if not limits.has_class_limit:
        # With one weight for all classes, error and mean size each bound it by an order statistic.
        least = sample.error_entries.least_weight(limits.error * len(sample))
        greatest = sample.greatest_weight(limits.mean_size)
        if least > greatest:
            return None
        start = min(max(start, least), greatest)
        if math.isinf(limits.rejection):
            return problem.common_prices(start)
    trial = _Search(sample, problem).from_weight(start)
    if trial is None or not trial.rates.meet(limits):
        return None
    return trial.prices


@dataclass(frozen=True)
class _Search:
    """Three searches, one inside the other.

    The common weight serves the error and the mean size. For each common weight, class weights
    serve the classes' errors. For each set of weights, the rejection price serves the rejections.
    """

    sample: CalibrationSample
    problem: LimitProblem

    def from_weight(self, start: float) -> _Trial | None:
        """The best rule that is found from this common weight. It may still break a limit."""
        trial = self._with_class_weights(start)
        if trial is None:
            return None
        if self._exceeds(trial, "error"):
            rising = [start * factor for factor in GROWTH if start * factor < EVERY_CLASS]
            return self._move_common_weight("error", start, to_try=[*rising, EVERY_CLASS])
        if self._exceeds(trial, "mean_size"):
            falling = [weight for weight in _FALLING_WEIGHTS if weight < start]
            return self._move_common_weight("mean_size", start, to_try=falling)
        free = free_weight(self.problem)
        if trial.prices.rejection_price > 0 and start < free:
            # Fewer rejections have freed some of the mean size.
            larger = self._with_class_weights(free)
            if larger is not None and self._exceeds(larger, "mean_size"):
                larger = self._move_common_weight("mean_size", free, to_try=[start])
            if larger is not None and larger.rates.meet(self.problem.limits):
                return larger
        return trial

    def _move_common_weight(
        self, rate: _CommonRate, failing: float, to_try: list[float]
    ) -> _Trial | None:
        """Try common weights until `rate` meets its limit, then bisect back towards `failing`."""
        for weight in to_try:
            trial = self._with_class_weights(weight)
            if trial is None:
                return None
            if not self._exceeds(trial, rate):
                return self._bisect_common_weight(rate, failing=failing, meeting=weight, best=trial)
            failing = weight
        return None

    def _bisect_common_weight(
        self, rate: _CommonRate, failing: float, meeting: float, best: _Trial
    ) -> _Trial:
        """Bring `rate` close to its limit. `best` is the rule at the weight `meeting`."""
        limit = getattr(self.problem.limits, rate)
        tolerance = self._tolerance(limit, rows=len(self.sample))
        while abs(failing / meeting - 1) > NARROWEST:
            if limit - getattr(best.rates, rate) <= tolerance:
                break
            middle = math.sqrt(failing) * math.sqrt(meeting)
            trial = self._with_class_weights(middle)
            if trial is None or self._exceeds(trial, rate):
                failing = middle
            else:
                meeting = middle
                best = trial
        return best

    def _with_class_weights(self, common: float) -> _Trial | None:
        """From a common weight, raise the weight of each class until its error meets its limit."""
        limits = self.problem.limits.class_error
        weights = np.full(len(limits), common, dtype=np.float64)
        leads = _leads(len(limits))
        failing = weights
        for previous_least_rise, least_rise in pairwise([0.0, *_LEAST_RISES]):
            trial = self._with_rejection_price(weights)
            broken = self._broken_classes(trial)
            if not broken:
                may_have_overshot = previous_least_rise > 0
                return self._bisect_class_weights(failing, trial) if may_have_overshot else trial
            entry_gains = trial.prices.entry_gains(self.sample.probabilities)
            failing = weights
            weights = weights.copy()
            for column in broken:
                allowed = limits[column] * self.sample.class_totals[column]
                needed = self.sample.class_entries(column, entry_gains).least_weight(allowed)
                weights[column] = max(needed * leads[column], weights[column] * (1 + least_rise))
            if weights.max() > LARGEST_WEIGHT:
                break
        return None

    def _bisect_class_weights(self, failing: Floats, best: _Trial) -> _Trial:
        """Undo part of the last rise of the class weights, which may have let in a whole tie."""
        limits = self.problem.limits.class_error
        raised = best.prices.weights > failing
        tolerance = self._tolerance(limits[raised], rows=self.sample.class_totals[raised])
        while True:
            meeting = best.prices.weights
            unused = (limits - best.rates.class_error)[raised]
            if not (unused > tolerance).all() or (meeting / failing).max() < 1 + NARROWEST:
                return best
            middle = np.where(raised, np.sqrt(failing) * np.sqrt(meeting), meeting)
            trial = self._with_rejection_price(middle)
            if self._broken_classes(trial):
                failing = middle
            else:
                best = trial

    def _with_rejection_price(self, weights: Floats) -> _Trial:
        """The rule with these weights and the least rejection price that meets its limit."""
        limit = self.problem.limits.rejection
        price = 0.0
        if limit == 0:
            # No row gains as much as the largest weight, so that price forbids every rejection.
            price = float(weights.max())
        trial = self._trial(weights, price)
        if trial.rates.rejection <= limit * SLACK:
            return trial
        allowed = int(limit * SLACK * len(self.sample))
        gains = self.sample.probabilities * weights
        surplus = rejection_surplus(gains, self.problem.rejection_size)
        first_refused = -1 - allowed  # only the rows with a larger surplus pay the price
        return self._trial(weights, float(np.partition(surplus, first_refused)[first_refused]))

    def _trial(self, weights: Floats, rejection_price: float) -> _Trial:
        prices = Prices(weights, rejection_price, self.problem.rejection_size)
        return _Trial(prices, self.sample.rates(prices))

    def _exceeds(self, trial: _Trial, rate: _CommonRate) -> bool:
        return getattr(trial.rates, rate) > getattr(self.problem.limits, rate) * SLACK

    def _broken_classes(self, trial: _Trial) -> list[int]:
        """The columns of the classes whose error is above its limit."""
        limits = self.problem.limits.class_error
        return np.flatnonzero(trial.rates.class_error > limits * SLACK).tolist()

    def _tolerance(self, limit: Floats, rows: Floats | Ints | int) -> Floats:
        """How far below its limit a rate on so many rows may be when a bisection stops."""
        if self.sample.labels is None:
            return _UNUSED_SHARE * limit
        return np.maximum(_UNUSED_SHARE * limit, _UNUSED_ROWS / rows)
