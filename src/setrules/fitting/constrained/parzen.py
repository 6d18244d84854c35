"""Parzen estimates of P_j p(x|j), with a Gaussian kernel whose standard deviation is sigma."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints

# Kernel values below exp(-300) of the nearest are dropped, so that no product of two is
# subnormal. Subnormal numbers are slow and carry few digits.
LOWEST_EXPONENT = -300.0


def class_weights(labels: Ints, counts: Ints, priors: Floats) -> Floats:
    """(rows, classes): each class's prior, shared among its rows as often as each is counted."""
    counted = counts[:, None] * (labels[:, None] == np.arange(len(priors)))
    return counted * (priors / counted.sum(axis=0))


def squared_distances(queries: Floats, points: Floats) -> Floats:
    return (queries[:, :1] - points[:, 0]) ** 2 + (queries[:, 1:] - points[:, 1]) ** 2


def joint_at(distances: Floats, weights: Floats, sigmas: Floats) -> Iterator[Floats]:
    """For each sigma, the estimate at some queries, up to a positive factor per query.

    `distances` (queries, rows) are squared. The nearest counted row's is subtracted before
    `exp`, or a small sigma would leave zero for every class.
    """
    counted = weights.any(axis=1)
    beyond, weights = distances.compress(counted, axis=1), weights[counted]
    beyond -= beyond.min(axis=1, keepdims=True)
    for sigma in sigmas:
        exponents = beyond * (-0.5 / sigma**2)
        np.maximum(exponents, LOWEST_EXPONENT, out=exponents)
        yield np.exp(exponents, out=exponents) @ weights


def scott_sigma(points: Floats, labels: Ints) -> float:
    """Scott's rule: the deviation within classes, times n^(-1/(d + 4)) for n rows per class."""
    groups = [points[labels == j] for j in np.unique(labels)]
    deviation = np.sqrt(np.mean([group.var(axis=0, ddof=1) for group in groups]))
    return float(deviation * (len(labels) / len(groups)) ** (-1 / (points.shape[1] + 4)))
