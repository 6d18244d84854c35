"""Finite-sample tests that a mean size is within its limit, each wrong with probability `risk`."""

import math

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.binomial import allowed_count

_LARGEST_LOSS = 0.9  # the share of the bettor's capital that one set of the largest size may cost


def mean_size_is_within(
    sizes: Ints, limit: float, largest: int, variance: float, risk: float
) -> bool:
    """Test a mean of sizes from 1 to `largest` by betting (Waudby-Smith and Ramdas 2024).

    If the true mean is above the limit, the product of 1 + stake (limit - size) has expectation at
    most 1, so by Markov's inequality it reaches 1 / risk with probability at most `risk`.
    `variance` only sets the stake. It may be wrong, but must not come from these rows.
    """
    if largest <= limit:
        return True
    if largest == 2:  # only then is the size a binomial count
        pairs = int(np.count_nonzero(sizes == 2))
        return pairs <= allowed_count(len(sizes), limit - 1, risk)
    log_target = -math.log(risk)
    stake = _LARGEST_LOSS / (largest - limit)
    if variance > 0:
        stake = min(stake, math.sqrt(2 * log_target / len(sizes) / variance))
    log_capital = np.log1p(stake * (limit - sizes)).sum()
    return bool(log_capital >= log_target)


def nested_mean_size_is_within(sizes: Ints, limit: float, largest: int, risk: float) -> bool:
    """`mean_size_is_within` for a rule that was picked on these same rows from nested rules.

    If the rule passes, so must the smallest of them that breaks the limit, which is one fixed rule
    and passes with probability at most `risk`. Its largest size is unknown, so each is tried.
    """
    variance = limit * (limit - 1)  # a guess that needs no rows: that of a geometric distribution
    return all(
        mean_size_is_within(
            np.minimum(sizes, bound), limit, largest=bound, variance=variance, risk=risk
        )
        for bound in range(largest, 1, -1)
    )


def mean_size_margin(rows: int, limit: float, largest: int, variance: float, risk: float) -> float:
    """Roughly how far below its limit a mean size must be for `mean_size_is_within` to pass."""
    log_target = -math.log(risk)
    spread = math.sqrt(2 * log_target * variance / rows)
    at_largest_stake = spread / 2 + log_target * (largest - limit) / _LARGEST_LOSS / rows
    return max(spread, at_largest_stake)
