"""The toy problem of section 3.2 of Le Capitaine 2014: three classes in the plane."""

import numpy as np
from scipy.special import softmax

from setrules.base.arrays import Floats, Ints

ROWS_PER_CLASS = 500
PRIORS = np.full(3, 1 / 3)


def _normal(mean: list[float], printed_covariance: list[list[float]]) -> tuple[Floats, Floats]:
    """The mean and a Cholesky factor. Two printed covariances are not symmetric: use (S + S')/2."""
    printed = np.array(printed_covariance)
    return np.array(mean), np.linalg.cholesky((printed + printed.T) / 2)


# Each class is a mixture of normals with equal weights.
CLASSES = (
    (_normal([0.4, 0.9], [[2, 1], [1, 2]]), _normal([4.5, 1.95], [[1.2, 0.7], [0, 1.8]])),
    (_normal([-1.5, 3], [[3, 0], [0, 0.5]]),),
    (_normal([-2.25, 0], [[1, 0], [-1.2, 1.5]]),),
)


def sample(seed: int) -> tuple[Floats, Ints]:
    """Draw the paper's 1,500 rows: points (n, 2) and their classes (n,)."""
    generator = np.random.default_rng(seed)
    points = [
        mean + generator.standard_normal((ROWS_PER_CLASS // len(mixture), 2)) @ factor.T
        for mixture in CLASSES
        for mean, factor in mixture
    ]
    return np.concatenate(points), np.repeat(np.arange(len(CLASSES)), ROWS_PER_CLASS)


def log_densities(points: Floats) -> Floats:
    """ln p(x | class), of shape (n, 3), for points (n, 2)."""
    parts = [[_log_normal(points, *normal) for normal in mixture] for mixture in CLASSES]
    return np.column_stack([np.logaddexp.reduce(own) - np.log(len(own)) for own in parts])


def posteriors(points: Floats) -> Floats:
    """p(class | x) by eq. (2), of shape (n, 3)."""
    return softmax(log_densities(points) + np.log(PRIORS), axis=1)


def _log_normal(points: Floats, mean: Floats, factor: Floats) -> Floats:
    whitened = (points - mean) @ np.linalg.inv(factor).T
    return -0.5 * (whitened**2).sum(axis=1) - np.log(2 * np.pi * np.linalg.det(factor))
