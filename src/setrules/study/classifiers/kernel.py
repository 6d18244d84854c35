"""The Gaussian kernel by matrix products, with a store of rows already computed.

Its values are computed in float64 and then rounded to float32, as LIBSVM rounds them. So they are
the same on any processor, and the store holds twice as many. Sums of them are in float64.
"""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints

# With the data and one working set's matrix, this keeps a job on MNIST at about 5 GB.
STORE_BYTES = 3_400_000_000
_TILE = 1024  # rows and columns: enough for a fast product, few enough for the processor's cache
_SUMMED_ROWS = 64  # of the store at a time, which keeps their float64 copy in that cache


class Kernel:
    """K(x, y) = exp(-gamma |x - y|^2) between the training rows and any others."""

    def __init__(self, features: Floats, gamma: float, store_bytes: int = STORE_BYTES) -> None:
        self._mean = features.mean(axis=0)
        self._scale = float(np.sqrt(2 * gamma))
        self._extended = self._extend(features)
        n = len(features)
        # Memory is taken only as rows are written.
        self._store = np.empty((min(n, store_bytes // (4 * n)), n), dtype=np.float32)
        self._stored = np.empty(0, dtype=np.intp)
        self._square = np.empty(0)

    def points(self, rows: Ints) -> Floats:
        """Training rows in units in which gamma is 1/2."""
        return self._extended[rows, :-2]

    def square(self, rows: Ints) -> Floats:
        """The kernel among some training rows, in LIBSVM's float64. The next call overwrites it."""
        n = len(rows)
        if len(self._square) < n * n:  # fresh memory costs as much as the products do
            self._square = np.empty(n * n)
        square = self._square[: n * n].reshape(n, n)
        for own, other, tile in self._tiles(rows, self._extended[rows], lower_half=True):
            square[own, other] = tile
            square[other, own] = tile.T
        return square

    def on_training_rows(self, weights: Floats) -> Floats:
        """`weights @ K` for weights (models, n), computing only the rows of K that are new."""
        left_over = self._store_rows(np.flatnonzero(weights.any(axis=0)))
        values = self._combine(weights, left_over, self._extended)
        places = np.flatnonzero(weights[:, self._stored].any(axis=0))
        for some in _slices(len(places), _SUMMED_ROWS):
            own_weights = weights[:, self._stored[places[some]]]
            for other in _slices(values.shape[1], _TILE):
                values[:, other] += own_weights @ self._store[places[some], other]
        return values

    def on_new_rows(self, weights: Floats, features: Floats) -> Floats:
        """`weights @ K(training rows, features)`."""
        others = self._extend(features)
        return self._combine(weights, np.flatnonzero(weights.any(axis=0)), others)

    def _extend(self, features: Floats) -> Floats:
        """Rows (z, -|z|^2/2, 1), so that one product gives log K = z.z' - |z|^2/2 - |z'|^2/2.

        Centring keeps the three terms small, and so their rounding.
        """
        extended = np.ones((len(features), features.shape[1] + 2))
        points = extended[:, :-2]
        np.subtract(features, self._mean, out=points)
        points *= self._scale
        extended[:, -2] = -np.einsum("ij,ij->i", points, points) / 2
        return extended

    def _store_rows(self, needed: Ints) -> Ints:
        """Fill free places, then those of rows not needed now. Return the rows left over."""
        new = np.setdiff1d(needed, self._stored)
        used = len(self._stored)
        free = np.r_[used : len(self._store), np.flatnonzero(~np.isin(self._stored, needed))]
        places, fitting = free[: len(new)], new[: len(free)]
        self._stored = np.pad(self._stored, (0, int(np.sum(places >= used))))
        self._stored[places] = fitting
        for own, other, tile in self._tiles(fitting, self._extended):
            self._store[places[own], other] = tile
        return new[len(free) :]

    def _combine(self, weights: Floats, rows: Ints, others: Floats) -> Floats:
        values = np.zeros((len(weights), len(others)))
        weights = weights[:, rows]
        for own, other, tile in self._tiles(rows, others):
            values[:, other] += weights[:, own] @ tile
        return values

    def _tiles(
        self, rows: Ints, others: Floats, lower_half: bool = False
    ) -> Iterator[tuple[slice, slice, Floats]]:
        """Pieces of the kernel between training rows and extended `others`, with their places."""
        for own in _slices(len(rows), _TILE):
            left = self._extended[rows[own]]
            left[:, [-2, -1]] = left[:, [-1, -2]]
            for other in _slices(own.stop if lower_half else len(others), _TILE):
                exponents = left @ others[other].T
                # Below e^-60 nothing matters, and subnormal numbers would slow later products.
                exponents.clip(-60, 0, out=exponents)
                yield own, other, np.exp(exponents, out=exponents).astype(np.float32)


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]
