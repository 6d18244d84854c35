"""Confidence intervals that several parts use."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

TAIL = 0.025  # on each side of a 95% interval


def clopper_pearson(hits: float, trials: float) -> tuple[float, float]:
    """The exact 95% interval of a binomial share."""
    low = betaincinv(hits, trials - hits + 1, TAIL) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0
    return float(low), float(high)


def mean_interval(values: ArrayLike) -> tuple[float, float, float]:
    """The mean and Student's interval, whose ends are NaN for a single value."""
    x = np.asarray(values, dtype=float)
    half = stdtrit(len(x) - 1, 1 - TAIL) * x.std(ddof=1) / len(x) ** 0.5 if len(x) > 1 else np.nan
    return x.mean(), x.mean() - half, x.mean() + half
