"""Rules that meet all their limits on the population, with a stated probability.

Errors fall and sets grow as a weight rises. So limits on errors alone, and limits that one weight
for all classes settles, are certified on all rows. The others take Learn then Test (Angelopoulos et
al. 2022): some rows fix a path of rules, and the rest test along it until one fails.
"""

import math
from dataclasses import replace

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.binomial import allowed_count, rows_needed
from setrules.base.errors import TooFewRows
from setrules.base.names import some_of
from setrules.base.seeds import derive_seed
from setrules.fitting.limits import bounds
from setrules.fitting.limits.multipliers import NARROWEST, free_weight
from setrules.fitting.limits.path import PATH_SHARE, rules_to_test, size_variance
from setrules.fitting.limits.problem import (
    MEAN_SIZE,
    PAPER_CLASS_COST,
    REJECTION,
    LimitProblem,
    observed_rates,
    rows_behind,
)
from setrules.fitting.limits.sample import CalibrationSample, EntryWeights
from setrules.fitting.limits.subsets import Prices


def certify(
    probabilities: Floats, labels: Ints, risk: float, seed: int, problem: LimitProblem
) -> Prices | None:
    """A rule that breaks a limit with probability at most `risk`, or None if none is certified."""
    if not problem.limits.limits_sizes:
        return _certify_errors(probabilities, labels, problem, risk)
    if not problem.limits.limits_classes and math.isinf(problem.limits.rejection):
        return _certify_mean_size(probabilities, labels, problem, risk)
    fixing, testing = split_rows(len(labels), seed)
    design = CalibrationSample(probabilities[fixing], labels[fixing])
    _require_rows(labels, labels[testing], problem, risk, risk)
    probabilities, labels, certified = probabilities[testing], labels[testing], None
    for prices in rules_to_test(design, len(labels), problem, risk):
        variance = size_variance(design, prices)
        if not _passes(prices, probabilities, labels, problem, variance, risk):
            break
        certified = prices
    return certified


def split_rows(rows: int, seed: int) -> list[Ints]:
    """The design rows, which fix the path, and the rows that test it."""
    order = np.random.default_rng(derive_seed(seed, "path rows")).permutation(rows)
    return np.split(order, [math.ceil(rows / PATH_SHARE)])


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
        allowed = allowed_count(len(labels), limits.error, risk)
        weights = np.maximum(weights, entries.least_weight(allowed))
    for column in limited:
        own = entry[labels == column]
        allowed = allowed_count(len(own), limits.class_error[column], class_risk)
        weights[column] = max(weights[column], EntryWeights.of(own).least_weight(allowed))
    return Prices(weights, 0.0, problem.rejection_size)


def _certify_mean_size(
    probabilities: Floats, labels: Ints, problem: LimitProblem, risk: float
) -> Prices | None:
    """One weight for all classes: the error's test bounds it from below, and the size's from above.

    Each test is monotone in the weight and in its limit, so looser limits are never refused where
    tighter ones are certified.
    """
    if problem.limits.limits_errors:
        risk /= 2
    # At the paper's class cost, sets grow no further than the error limit forces them.
    smallest_sets = replace(problem, class_cost=max(problem.class_cost, PAPER_CLASS_COST))
    low = float(_certify_errors(probabilities, labels, smallest_sets, risk).weights[0])

    def certified(weight: float) -> Prices | None:
        prices = Prices(np.full(len(problem.classes), weight), 0.0, problem.rejection_size)
        sizes, largest = prices.sets(probabilities).sum(axis=1), prices.largest_size()
        passes = bounds.nested_mean_size_is_within(sizes, problem.limits.mean_size, largest, risk)
        return prices if passes else None

    high = max(low, free_weight(problem))
    if high > low and (cheapest := certified(high)):
        return cheapest
    best = certified(low)
    while best and high / low > 1 + NARROWEST:
        middle = math.sqrt(low) * math.sqrt(high)
        if found := certified(middle):
            best, low = found, middle
        else:
            high = middle
    return best


def _require_rows(
    labels: Ints, testing: Ints, problem: LimitProblem, risk: float, class_risk: float
) -> None:
    """Refuse if even a rule without errors would fail on the rows whose labels are `testing`.

    These labels only name the cause of a refusal that the tests would make in any case.
    """
    limits, split = problem.limits, len(testing) < len(labels)

    def in_all(needed: int) -> int:
        return math.ceil(needed * PATH_SHARE / (PATH_SHARE - 1)) if split else needed

    needed = rows_needed(limits.error, risk) if math.isfinite(limits.error) else 1
    if len(testing) < needed:
        raise TooFewRows(
            f"Too few rows for a certificate: {in_all(needed)} are needed and there are "
            f"{len(labels)}. Add rows, loosen the limit or lower the confidence."
        )
    counts, tested = (np.bincount(x, minlength=len(problem.classes)) for x in (labels, testing))
    short = []
    for column in np.flatnonzero(np.isfinite(limits.class_error)):
        needed = rows_needed(limits.class_error[column], class_risk)
        if tested[column] < needed:
            more = counts[column] + in_all(needed - tested[column])
            amount = f"about {more}" if split else str(more)
            short.append(f"{problem.classes[column]!r} needs {amount} and has {counts[column]}")
    if short:
        raise TooFewRows(
            f"Too few rows to certify the error of each class: {some_of(short, separator='; ')}. "
            "Add rows, loosen those limits or lower the confidence."
        )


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
        round(rates[i] * rows[i]) <= allowed_count(rows[i], limits[i], risk)
        for i in np.flatnonzero(binomial).tolist()
    ) and bounds.mean_size_is_within(sets.sum(axis=1), limits[MEAN_SIZE], largest, variance, risk)
