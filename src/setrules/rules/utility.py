"""Sets that maximise an expected utility (del Coz, Díez and Bahamonde 2009).

A set of s classes earns g(s) if it holds the true class, and nothing otherwise.
"""

import numpy as np

from setrules.base.arrays import Floats, Ints


def u65(sizes: Ints) -> Floats:
    """Discounted accuracy that gives a correct pair 0.65."""
    return 1.6 / sizes - 0.6 / sizes**2


def u80(sizes: Ints) -> Floats:
    """Discounted accuracy that gives a correct pair 0.80."""
    return 2.2 / sizes - 1.2 / sizes**2


def f_beta(sizes: Ints, beta: float = 1.0) -> Floats:
    """The F-measure of a set, with recall weighted beta times as much as precision."""
    return (1 + beta**2) / (beta**2 + sizes)


def best_sizes(p: Floats, gains: Floats) -> Ints:
    """For sorted posteriors, the s that maximises g(s)(p_1 + ... + p_s); ties go to the least."""
    return np.argmax(gains * np.cumsum(p, axis=1), axis=1) + 1
