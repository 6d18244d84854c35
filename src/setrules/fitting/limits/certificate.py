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
    limits = problem.limits
    if not limits.has_size_limit:
        return _certify_errors(probabilities, labels, problem, risk)
    if not limits.has_class_limit and math.isinf(limits.rejection):
        return _certify_mean_size(probabilities, labels, problem, risk)
    return _learn_then_test(probabilities, labels, problem, risk, seed)


def _learn_then_test(
    probabilities: Floats, labels: Ints, problem: LimitProblem, risk: float, seed: int
) -> Prices | None:
    """The last rule on the path before the first that fails its test."""
    design_rows, test_rows = split_rows(len(labels), seed)
    design = CalibrationSample(probabilities[design_rows], labels[design_rows])
    test_probabilities = probabilities[test_rows]
    test_labels = labels[test_rows]
    _require_rows(labels, test_labels, problem, risk=risk, class_risk=risk)
    certified = None
    for prices in rules_to_test(design, len(test_rows), problem, risk):
        variance = size_variance(design, prices)
        if not _passes(prices, test_probabilities, test_labels, problem, variance, risk):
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
    limited_classes = np.flatnonzero(np.isfinite(limits.class_error))
    if limits.has_class_limit and math.isfinite(limits.error):
        risk /= 2  # half for the overall error, and half for the classes together
    class_risk = risk / max(1, len(limited_classes))
    _require_rows(labels, test_labels=labels, problem=problem, risk=risk, class_risk=class_risk)
    entry_weights = 1 / probabilities[np.arange(len(labels)), labels]
    weights = np.full(len(problem.classes), free_weight(problem))
    if math.isfinite(limits.error):
        if limits.has_class_limit:
            # Class weights can displace the top class, so being on top is not enough.
            entries = EntryWeights.of(entry_weights)
        else:
            entries = CalibrationSample(probabilities, labels).error_entries
        allowed = allowed_count(len(labels), limits.error, risk)
        weights = np.maximum(weights, entries.least_weight(allowed))
    for column in limited_classes:
        of_class = entry_weights[labels == column]
        allowed = allowed_count(len(of_class), limits.class_error[column], class_risk)
        weights[column] = max(weights[column], EntryWeights.of(of_class).least_weight(allowed))
    return Prices(weights, rejection_price=0.0, rejection_size=problem.rejection_size)


def _certify_mean_size(
    probabilities: Floats, labels: Ints, problem: LimitProblem, risk: float
) -> Prices | None:
    """One weight for all classes: the error's test bounds it from below, and the size's from above.

    Each test is monotone in the weight and in its limit, so looser limits are never refused where
    tighter ones are certified.
    """
    if problem.limits.has_error_limit:
        risk /= 2
    # At the paper's class cost, sets grow no further than the error limit forces them.
    smallest_sets = replace(problem, class_cost=max(problem.class_cost, PAPER_CLASS_COST))
    low = float(_certify_errors(probabilities, labels, smallest_sets, risk).weights[0])
    high = max(low, free_weight(problem))

    def size_passes(weight: float) -> bool:
        prices = problem.common_prices(weight)
        return bounds.nested_mean_size_is_within(
            sizes=prices.sets(probabilities).sum(axis=1),
            limit=problem.limits.mean_size,
            largest=prices.largest_size(),
            risk=risk,
        )

    if high > low and size_passes(high):
        return problem.common_prices(high)
    if not size_passes(low):
        return None
    while high / low > 1 + NARROWEST:
        middle = math.sqrt(low) * math.sqrt(high)
        if size_passes(middle):
            low = middle
        else:
            high = middle
    return problem.common_prices(low)


def _require_rows(
    labels: Ints, test_labels: Ints, problem: LimitProblem, risk: float, class_risk: float
) -> None:
    """Refuse if the test rows are so few that even a rule without errors would fail.

    Their labels only name the cause of a refusal that the tests would make in any case.
    """
    limits = problem.limits
    is_split = len(test_labels) < len(labels)

    def with_design_rows(test_rows: int) -> int:
        if is_split:
            return math.ceil(test_rows * PATH_SHARE / (PATH_SHARE - 1))
        return test_rows

    needed = 1
    if math.isfinite(limits.error):
        needed = rows_needed(limits.error, risk)
    if len(test_labels) < needed:
        raise TooFewRows(
            f"Too few rows for a certificate: {with_design_rows(needed)} are needed and there are "
            f"{len(labels)}. Add rows, loosen the limit or lower the confidence."
        )
    counts = np.bincount(labels, minlength=len(problem.classes))
    test_counts = np.bincount(test_labels, minlength=len(problem.classes))
    short = []
    for column in np.flatnonzero(np.isfinite(limits.class_error)):
        lacking = rows_needed(limits.class_error[column], class_risk) - test_counts[column]
        if lacking > 0:
            total = counts[column] + with_design_rows(lacking)
            amount = f"about {total}" if is_split else str(total)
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
    limits = problem.limits.as_array()
    largest = prices.largest_size()
    sets = prices.sets(probabilities)
    rates = observed_rates(sets, labels, prices.rejection_size).as_array()
    rows = rows_behind(labels, len(problem.classes)).tolist()
    needs_binomial_test = np.isfinite(limits)
    needs_binomial_test[MEAN_SIZE] = False
    if largest < prices.rejection_size:  # the rule can never reject
        needs_binomial_test[REJECTION] = False
    for place in np.flatnonzero(needs_binomial_test).tolist():
        count = round(rates[place] * rows[place])
        if count > allowed_count(rows[place], limits[place], risk):
            return False
    return bounds.mean_size_is_within(
        sizes=sets.sum(axis=1),
        limit=limits[MEAN_SIZE],
        largest=largest,
        variance=variance,
        risk=risk,
    )
