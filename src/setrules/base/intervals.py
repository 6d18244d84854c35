"""Confidence intervals that several parts use."""

from scipy.special import betaincinv

TAIL = 0.025  # on each side of a 95% interval


def clopper_pearson(hits: float, trials: int) -> tuple[float, float]:
    """The exact 95% interval of a binomial share."""
    low = betaincinv(hits, trials - hits + 1, TAIL) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0
    return float(low), float(high)
