"""The toy problem of section 3.2 of Le Capitaine 2014: three classes in the plane."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

from setrules.base.arrays import Floats, Ints

ROWS_PER_CLASS = 500
PRIORS = np.full(3, 1 / 3)


def _normal(mean: list[float], printed_covariance: list[list[float]]) -> Any:
    """Two printed covariances are not symmetric: use (S + S')/2."""
    return multivariate_normal(mean, (printed_covariance + np.transpose(printed_covariance)) / 2)


# Each class is a mixture of normals with equal weights.
CLASSES = (
    (_normal([0.4, 0.9], [[2, 1], [1, 2]]), _normal([4.5, 1.95], [[1.2, 0.7], [0, 1.8]])),
    (_normal([-1.5, 3], [[3, 0], [0, 0.5]]),),
    (_normal([-2.25, 0], [[1, 0], [-1.2, 1.5]]),),
)


def sample(seed: int) -> tuple[Floats, Ints]:
    """Draw the paper's 1,500 rows: points (n, 2) and their classes (n,)."""
    rng = np.random.default_rng(seed)
    draw = partial(rng.multivariate_normal, method="cholesky")
    points = [draw(x.mean, x.cov, ROWS_PER_CLASS // len(own)) for own in CLASSES for x in own]
    return np.concatenate(points), np.repeat(np.arange(len(CLASSES)), ROWS_PER_CLASS)


def log_densities(points: Floats) -> Floats:
    """ln p(x | class), of shape (n, 3), for points (n, 2)."""
    parts = [[np.atleast_1d(normal.logpdf(points)) for normal in mixture] for mixture in CLASSES]
    return np.column_stack([np.logaddexp.reduce(own) - np.log(len(own)) for own in parts])


def posteriors(points: Floats) -> Floats:
    """p(class | x) by eq. (2), of shape (n, 3)."""
    return softmax(log_densities(points) + np.log(PRIORS), axis=1)
