"""Probabilistic equivalence E(x, y; lambda), eq. (33) of Le Capitaine 2014."""

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats


def equivalence(x: ArrayLike, y: ArrayLike, lam: ArrayLike) -> Floats:
    """Return (1 + y^lam - x^lam)^(1/lam) for 1 >= x >= y >= 0, with its limits.

    The arguments broadcast. The printed form overflows or cancels on the tiny posteriors of
    naive Bayes, so this works in logarithms. E does not decrease as lambda grows.
    """
    x, y, lam = (np.asarray(a, dtype=np.float64) for a in (x, y, lam))
    shape = np.broadcast(x, y, lam).shape
    result = np.empty(shape or 1)
    if not x.shape == y.shape == result.shape:
        x = np.broadcast_to(x, result.shape)
        y = np.broadcast_to(y, result.shape)
    cases = (
        ((lam < 0) & (lam > -np.inf), _negative),
        ((lam > 0) & (lam < np.inf), _positive),
        (lam == 0, lambda x, y, _: np.where(x == y, 1.0, y / x)),
        (lam == -np.inf, lambda x, y, _: y),
        (lam == np.inf, lambda x, y, _: np.where(x == 1, y, 1.0)),
    )
    with np.errstate(all="ignore"):
        for applies, formula in cases:
            if applies.all():
                return formula(x, y, lam).reshape(shape)
            if applies.any():
                cells = np.broadcast_to(applies, shape)
                result[cells] = formula(x[cells], y[cells], np.broadcast_to(lam, shape)[cells])
    return result


def _negative(x: Floats, y: Floats, lam: Floats) -> Floats:
    """E = y (1 + excess)^(1/lam), where excess = y^-lam - (x/y)^lam."""
    log_x = np.log(x)
    log_y = np.log(y)
    log_power = lam * (log_x - log_y)
    excess = np.exp(log_power) * np.expm1(-lam * log_x)
    log_sum = _log_one_plus(excess, -lam * log_y, log_power)
    value = np.minimum(np.exp(log_y + log_sum / lam), 1.0)
    value[y == 0] = 0.0
    value[x == y] = 1.0
    return value


def _positive(x: Floats, y: Floats, lam: Floats) -> Floats:
    """E = (1 + excess)^(1/lam), where excess = y^lam - x^lam."""
    log_x = np.log(x)
    log_y = np.log(y)
    log_power = lam * log_x
    excess = np.exp(log_power) * np.expm1(lam * (log_y - log_x))
    value = np.exp(_log_one_plus(excess, lam * log_y, log_power) / lam)
    value[x == y] = 1.0
    return value


def _log_one_plus(excess: Floats, a: Floats, b: Floats) -> Floats:
    """ln(1 + excess) for excess = e^a - e^b. Near -1 that cancels, but e^a + (1 - e^b) does not."""
    result = np.log1p(excess)
    cancels = excess <= -0.5
    result[cancels] = _log_add_exp(a[cancels], np.log(-np.expm1(b[cancels])))
    return result


def _log_add_exp(a: Floats, b: Floats) -> Floats:
    """ln(e^a + e^b), as `np.logaddexp`, which NumPy does not vectorise."""
    larger = np.maximum(a, b)
    difference = np.fmin(np.minimum(a, b) - larger, 0.0)  # fmin covers -inf minus -inf
    return larger + np.log1p(np.exp(difference))
