"""The curve of a rule whose sets are not nested in t, such as PE*, from its operating points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats
from setrules.curves import exact

_GRID = exact.threshold_grid(exact.TABLE_2_GRID_POINTS)
# Confident classifiers change their sets almost only near t = 0 and t = 1.
_EXPONENTS = np.array([2.3, 2.6, 3, 3.5, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50, 100, 200, 300])
REFINED_THRESHOLDS = np.unique(np.r_[_GRID, 10.0**-_EXPONENTS, 1 - 10.0**-_EXPONENTS])


@dataclass(frozen=True)
class PointCurve:
    """Mean sizes and coverages at rising thresholds, which include `REFINED_THRESHOLDS`.

    It answers the same questions as `Curve`. With a leading axis of bootstrap replicates on
    `sizes`, `coverages` and `accuracy`, the areas have that axis too.
    """

    thresholds: Floats
    sizes: Floats
    coverages: Floats
    n_classes: int
    accuracy: float | Floats

    def mean_size_at(self, thresholds: Floats) -> Floats:
        return self.sizes[..., np.searchsorted(self.thresholds, thresholds)]

    def coverage_at(self, thresholds: Floats) -> Floats:
        return self.coverages[..., np.searchsorted(self.thresholds, thresholds)]

    def coverage_at_size(self, mean_sizes: ArrayLike) -> Floats:
        return np.interp(np.asarray(mean_sizes, dtype=np.float64), *self.points)

    def size_at_coverage(self, coverages: ArrayLike) -> Floats:
        return exact.first_reaching(*self.points, np.asarray(coverages, dtype=np.float64))

    @property
    def points(self) -> tuple[Floats, Floats]:
        """The operating points that no other beats, by mean size from (1, C0) to (c, 1).

        A point is beaten by one with more coverage and no larger mean size. Its place repeats the
        point before it, so that all replicates have as many.
        """
        # Add the point (c, 1), where every class is selected.
        sizes = np.insert(self.mean_size_at(REFINED_THRESHOLDS), 0, self.n_classes, axis=-1)
        coverages = np.insert(self.coverage_at(REFINED_THRESHOLDS), 0, 1, axis=-1)
        by_size = np.lexsort((coverages, sizes))
        sizes = np.take_along_axis(sizes, by_size, axis=-1)
        coverages = np.take_along_axis(coverages, by_size, axis=-1)
        best_so_far = np.maximum.accumulate(coverages, axis=-1)
        unbeaten_sizes = np.where(coverages == best_so_far, sizes, 0)
        return np.maximum.accumulate(unbeaten_sizes, axis=-1), best_so_far

    @property
    def nauc(self) -> Floats:
        return exact.polyline_area(*self.points, self.n_classes, self.accuracy)

    @property
    def nauc_grid(self) -> Floats:
        sizes = self.mean_size_at(_GRID)
        coverages = self.coverage_at(_GRID)
        return exact.grid_area(sizes, coverages, self.n_classes, self.accuracy)

    @property
    def nauc_threshold(self) -> Floats:
        mean_coverage = np.trapezoid(self.coverage_at(REFINED_THRESHOLDS), REFINED_THRESHOLDS)
        return exact.normalised(mean_coverage, self.accuracy)
