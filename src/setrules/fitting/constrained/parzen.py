"""Parzen estimates of P_j p(x|j), with a Gaussian kernel whose standard deviation is sigma."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.study.simulation.gaussians import Grid, Sample

# Kernel values below exp(-300) of the nearest are dropped, so that no product of two is
# subnormal. Subnormal numbers are slow and carry few digits.
_LOWEST_EXPONENT = -300.0
_TRUSTED = np.exp(_LOWEST_EXPONENT + 50)
_BLOCK = 64  # cells at a time, so that their distances stay in the cache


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
        np.maximum(exponents, _LOWEST_EXPONENT, out=exponents)
        yield np.exp(exponents, out=exponents) @ weights


class GridParzen:
    """The estimate on a grid. The kernel is separable, so a class's density is Kx' diag(w) Ky.

    A resample changes only the weights w.
    """

    def __init__(self, sample: Sample, sigma: float, grid: Grid) -> None:
        self._sigma = sigma
        self._distances = [(sample.points[:, [d]] - axis) ** 2 for d, axis in enumerate(grid)]
        # Each row's kernel sums to 1 over the cells, even if it is narrower than one of them.
        kernels = [self._kernel(d - d.min(axis=1, keepdims=True)) for d in self._distances]
        self._spread = [kernel / kernel.sum(axis=1, keepdims=True) for kernel in kernels]

    def masses(self, weights: Floats) -> Floats:
        """The estimated probability of each cell and class."""
        return _separable_sum(self._spread, weights)

    def joint(self, weights: Floats) -> Floats:
        """As `joint_at` at every cell's centre, also far from all rows, where masses vanish."""
        joint = _separable_sum([self._kernel(d) for d in self._distances], weights)
        far = np.flatnonzero(joint.sum(axis=1) < _TRUSTED)
        along_x, along_y = (np.ascontiguousarray(d.T) for d in self._distances)
        for start in range(0, len(far), _BLOCK):
            cells = far[start : start + _BLOCK]
            distances = along_x[cells // len(along_y)] + along_y[cells % len(along_y)]
            (joint[cells],) = joint_at(distances, weights, np.array([self._sigma]))
        return joint

    def _kernel(self, distances: Floats) -> Floats:
        exponents = distances * (-0.5 / self._sigma**2)
        return np.exp(np.maximum(exponents, _LOWEST_EXPONENT)) * (exponents > _LOWEST_EXPONENT)


def _separable_sum(kernels: list[Floats], weights: Floats) -> Floats:
    along_x, along_y = kernels
    sums = np.empty((weights.shape[1], along_x.shape[1], along_y.shape[1]))
    for weight, out in zip(weights.T, sums, strict=True):
        (rows,) = weight.nonzero()
        np.matmul(along_x.take(rows, axis=0).T, weight[rows, None] * along_y[rows], out=out)
    return sums.reshape(len(sums), -1).T


def scott_sigma(sample: Sample) -> float:
    """Scott's rule in two dimensions: the pooled deviation within classes, times n^(-1/6)."""
    groups = [sample.points[sample.labels == j] for j in np.unique(sample.labels)]
    deviation = np.sqrt(np.mean([group.var(axis=0, ddof=1) for group in groups]))
    return float(deviation * (len(sample.labels) / len(groups)) ** (-1 / 6))
