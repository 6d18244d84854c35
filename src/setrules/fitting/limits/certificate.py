"""Rules that meet all their limits on the population, with a stated probability.

Limits on errors alone are certified on all rows, since a class's errors can only fall as its weight
rises. Limits on sizes pull the other way, and take Learn then Test (Angelopoulos et al. 2022): some
rows fix a path of rules from safe to cheap, and the others test along it until one fails.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import TooFewRows
from setrules.base.names import some_of
from setrules.base.seeds import derive_seed
from setrules.fitting.limits import bounds
from setrules.fitting.limits.multipliers import GROWTH, LARGEST_WEIGHT, free_weight, solve
from setrules.fitting.limits.problem import (
    MEAN_SIZE,
    REJECTION,
    LimitProblem,
    Rates,
    observed_rates,
    rows_behind,
)
from setrules.fitting.limits.sample import CalibrationSample, EntryWeights
from setrules.fitting.limits.subsets import Prices

_PATH_SHARE = 3  # one row in three fixes the path; the tests need the larger part

# A rule on the path aims below the highest rates that would pass, by a margin in standard errors.
# These constants shape the path, so they bear on the sets' sizes but not on the guarantee.
_SAFEST_MARGIN = 3.0  # a test fails about once in 1,000 at this margin
_LOOSEST_MARGIN = -2.5  # and passes less than once in 100 at this one
_MARGIN_STEP = 0.25  # each step costs a solve, and finer ones would be lost in the noise
_WIDENINGS = (1.25, 1.5, 2.0, 3.0, *GROWTH[1:])  # factors on the weights: fine steps, then any size


def certify(
    probabilities: Floats, labels: Ints, risk: float, seed: int, problem: LimitProblem
) -> Prices | None:
    """A rule that breaks a limit with probability at most `risk`, or None if none is certified."""
    if not problem.limits.limits_sizes:
        return _certify_errors(probabilities, labels, problem, risk)
    order = np.random.default_rng(derive_seed(seed, "path rows")).permutation(len(labels))
    fixing, testing = np.split(order, [math.ceil(len(labels) / _PATH_SHARE)])
    design = CalibrationSample(probabilities[fixing], labels[fixing])
    _require_rows(labels, labels[testing], problem, risk, risk)
    probabilities, labels, certified = probabilities[testing], labels[testing], None
    for prices in _path(design, labels, problem, risk):
        variance = _size_variance(design, prices)
        if not _passes(prices, probabilities, labels, problem, variance, risk):
            break
        certified = prices
    return certified


def _certify_errors(
    probabilities: Floats, labels: Ints, problem: LimitProblem, risk: float
) -> Prices:
    """Give each limit its share of the risk, and the least weight that its binomial test allows."""
    limits = problem.limits
    limited = np.flatnonzero(np.isfinite(limits.class_error))
    if limited.size and math.isfinite(limits.error):
        risk /= 2
    class_risk = risk / max(1, limited.size)
    _require_rows(labels, labels, problem, risk, class_risk)
    entry = 1 / probabilities[np.arange(len(labels)), labels]
    weights = np.full(len(problem.classes), free_weight(problem))
    if math.isfinite(limits.error):
        if limited.size:  # class weights can displace the top class, so being on top is not enough
            entries = EntryWeights.of(entry)
        else:
            entries = CalibrationSample(probabilities, labels).error_entries
        allowed = bounds.allowed_count(len(labels), limits.error, risk)
        weights = np.maximum(weights, entries.least_weight(allowed))
    for column in limited:
        own = entry[labels == column]
        allowed = bounds.allowed_count(len(own), limits.class_error[column], class_risk)
        weights[column] = max(weights[column], EntryWeights.of(own).least_weight(allowed))
    return Prices(weights, 0.0, problem.rejection_size)


def _require_rows(
    labels: Ints, testing: Ints, problem: LimitProblem, risk: float, class_risk: float
) -> None:
    """Refuse if even a rule without errors would fail on the rows whose labels are `testing`."""
    limits, split = problem.limits, len(testing) < len(labels)

    def in_all(needed: int) -> int:
        return math.ceil(needed * _PATH_SHARE / (_PATH_SHARE - 1)) if split else needed

    needed = bounds.rows_needed(limits.error, risk) if math.isfinite(limits.error) else 1
    if len(testing) < needed:
        raise TooFewRows(
            f"Too few rows for a certificate: {in_all(needed)} are needed and there are "
            f"{len(labels)}. Add rows, loosen the limit or lower the confidence."
        )
    counts, tested = (np.bincount(x, minlength=len(problem.classes)) for x in (labels, testing))
    short = []
    for column in np.flatnonzero(np.isfinite(limits.class_error)):
        needed = bounds.rows_needed(limits.class_error[column], class_risk)
        if tested[column] < needed:
            more = counts[column] + in_all(needed - tested[column])
            amount = f"about {more}" if split else str(more)
            short.append(f"{problem.classes[column]!r} needs {amount} and has {counts[column]}")
    if short:
        raise TooFewRows(
            f"Too few rows to certify the error of each class: {some_of(short, separator='; ')}. "
            "Add rows, loosen those limits or lower the confidence."
        )


def _path(
    design: CalibrationSample, test_labels: Ints, problem: LimitProblem, risk: float
) -> Iterator[Prices]:
    """Rules that meet ever looser targets on the design rows. Of the test, only counts are used."""
    if not problem.limits.limits_errors:
        yield Prices(np.ones(len(problem.classes)), 0.0, problem.rejection_size)  # cannot fail
    pilot = solve(design, problem)
    if pilot is None:
        return
    marks, units = _pass_marks(design, pilot, test_labels, problem, risk)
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
            mark, unit = _size_mark(design, prices, len(test_labels), problem, risk)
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
    design: CalibrationSample, pilot: Prices, test_labels: Ints, problem: LimitProblem, risk: float
) -> tuple[Floats, Floats]:
    """The highest rates that would pass the test, and the noise between design and test rates."""
    limits = problem.limits.as_array()
    rows = rows_behind(test_labels, len(problem.classes))
    marks, units = limits.copy(), np.zeros(len(limits))
    for index in np.flatnonzero(np.isfinite(limits)):
        limit, n = limits[index], int(rows[index])
        if index == MEAN_SIZE:
            marks[index], units[index] = _size_mark(design, pilot, n, problem, risk)
        elif (count := bounds.allowed_count(n, limit, risk)) < 0:
            marks[index] = 0  # too few rows to certify any rejection: the rule must make none
        else:
            marks[index] = count / n
            units[index] = _unit(limit * (1 - limit), n, limit - count / n)
    return marks, units


def _size_mark(
    design: CalibrationSample, prices: Prices, rows: int, problem: LimitProblem, risk: float
) -> tuple[float, float]:
    limit, variance = problem.limits.mean_size, _size_variance(design, prices)
    margin = bounds.mean_size_margin(rows, limit, prices.largest_size(), variance, risk)
    return limit - margin, _unit(variance, rows, margin)


def _unit(variance: float, rows: int, margin: float) -> float:
    """The standard error of a design rate less a test rate, which has `rows` rows behind it.

    It is at least half the test's margin, so that the path's loose end reaches the limit itself.
    """
    return max(math.sqrt(variance * _PATH_SHARE / rows), margin / 2)


def _size_variance(design: CalibrationSample, prices: Prices) -> float:
    return float(prices.sets(design.probabilities).sum(axis=1).var())


def _passes(
    prices: Prices,
    probabilities: Floats,
    labels: Ints,
    problem: LimitProblem,
    variance: float,
    risk: float,
) -> bool:
    """Test every limit at the full risk: to pass wrongly, a rule must pass the one it breaks."""
    limits, largest = problem.limits.as_array(), prices.largest_size()
    sets = prices.sets(probabilities)
    rates = observed_rates(sets, labels, prices.rejection_size).as_array()
    rows = rows_behind(labels, len(problem.classes)).tolist()
    binomial = np.isfinite(limits)
    binomial[MEAN_SIZE] = False
    binomial[REJECTION] &= largest >= prices.rejection_size
    return all(
        round(rates[i] * rows[i]) <= bounds.allowed_count(rows[i], limits[i], risk)
        for i in np.flatnonzero(binomial).tolist()
    ) and bounds.mean_size_is_within(sets.sum(axis=1), limits[MEAN_SIZE], largest, variance, risk)
