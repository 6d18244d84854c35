"""Parzen estimates on a grid in two dimensions, as the paper integrates them."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats
from setrules.parzen.densities import LOWEST_EXPONENT, joint_at

Grid = tuple[Floats, Floats]  # the cells' centres on each axis; cell (i, j) is row i * n + j

_TRUSTED = np.exp(LOWEST_EXPONENT + 50)  # in a larger sum, the dropped values do not show
_BLOCK = 64  # cells at a time, so that their distances stay in the cache


class GridParzen:
    """The estimate on a grid. The kernel is separable, so a class's density is Kx' diag(w) Ky.

    A resample changes only the weights w.
    """

    def __init__(self, points: Floats, sigma: float, grid: Grid) -> None:
        self._sigma = sigma
        self._distances = [(points[:, [d]] - axis) ** 2 for d, axis in enumerate(grid)]
        # Each row's kernel sums to 1 over the cells, even if it is narrower than one of them.
        kernels = [self._kernel(d - d.min(axis=1, keepdims=True)) for d in self._distances]
        self._spread = [kernel / kernel.sum(axis=1, keepdims=True) for kernel in kernels]

    def masses(self, weights: Floats) -> Iterator[Floats]:
        """For each learning set's weights, the estimated probability of each cell and class."""
        return (_separable_sum(self._spread, own) for own in weights)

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
        return np.exp(np.maximum(exponents, LOWEST_EXPONENT)) * (exponents > LOWEST_EXPONENT)


def _separable_sum(kernels: list[Floats], weights: Floats) -> Floats:
    along_x, along_y = kernels
    sums = np.empty((weights.shape[1], along_x.shape[1], along_y.shape[1]))
    for weight, out in zip(weights.T, sums, strict=True):
        (rows,) = weight.nonzero()
        np.matmul(along_x.take(rows, axis=0).T, weight[rows, None] * along_y[rows], out=out)
    return sums.reshape(len(sums), -1).T
