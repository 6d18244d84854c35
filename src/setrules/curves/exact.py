"""The exact curve of coverage against mean set size, and the areas under it."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats
from setrules.curves.scored_rows import ScoredRows

TABLE_2_GRID_POINTS = 101
MEAN_SIZES = (1.1, 1.25, 1.5, 2.0)  # at which tables give the coverage
AREAS = ("nauc", "nauc_grid", "nauc_threshold")


def threshold_grid(points: int) -> Floats:
    """Evenly spaced thresholds on [0, 1]. Division gives 0.07 where linspace is an ulp off."""
    return np.arange(points) / (points - 1)


def normalised(mean_coverage: ArrayLike, accuracy: ArrayLike) -> Floats:
    """(C - C0)/(1 - C0), the scale of eq. (43). NaN where C0 = 1, as there is nothing to gain."""
    room = 1 - np.asarray(accuracy, dtype=np.float64)
    return 1 - (1 - np.asarray(mean_coverage)) / np.where(room > 0, room, np.nan)


def polyline_area(sizes: Floats, coverages: Floats, n_classes: int, accuracy: ArrayLike) -> Floats:
    """Normalised area from size 1 to c, under the line through the points along the last axis.

    Each segment adds its width beyond size 1 times the coverage in the middle of that part.
    """
    widths = np.diff(sizes)
    slopes = np.divide(np.diff(coverages), widths, out=np.zeros_like(widths), where=widths != 0)
    ends = np.maximum(sizes, 1)
    middles = (ends[..., :-1] + ends[..., 1:]) / 2
    heights = coverages[..., :-1] + slopes * (middles - sizes[..., :-1])
    area = np.sum(np.diff(ends) * heights, axis=-1)
    return normalised(area / (n_classes - 1), accuracy)


def grid_area(sizes: Floats, coverages: Floats, n_classes: int, accuracy: ArrayLike) -> Floats:
    """The area of Table 2, for points at rising thresholds: t = 0 selects all classes."""
    rising_sizes = sizes[..., ::-1].copy()
    rising_coverages = coverages[..., ::-1].copy()
    rising_sizes[..., -1] = n_classes
    rising_coverages[..., -1] = 1
    return polyline_area(rising_sizes, rising_coverages, n_classes, accuracy)


class Curve:
    """What a rule gives on labelled rows, at every threshold.

    Coverage is the share of rows whose set holds the true class. Where scores tie, the curve is
    a straight line, which breaking the tie at random would reach. Areas are NaN if they are
    undefined, as they all are when the classifier makes no error.
    """

    def __init__(self, rows: ScoredRows, *, overwrite: bool = False) -> None:
        """`overwrite` sorts `rows.scores` in place, which halves the memory."""
        self.n_rows, self.n_classes = rows.scores.shape
        self.accuracy = float(rows.correct.mean())
        self._true_scores = np.sort(rows.true_scores)
        self._scores = rows.scores.ravel() if overwrite else rows.scores.flatten()
        self._scores.sort()

    def mean_size_at(self, thresholds: ArrayLike) -> Floats:
        """Mean number of classes in a set at each threshold."""
        return self._classes_above(thresholds) / self.n_rows

    def coverage_at(self, thresholds: ArrayLike) -> Floats:
        """Coverage at each threshold."""
        return self._truths_above(thresholds) / self.n_rows

    def coverage_at_size(self, mean_sizes: ArrayLike) -> Floats:
        """Coverage where the curve has each mean size."""
        sizes, coverages = self.points
        return np.interp(np.asarray(mean_sizes, dtype=np.float64), sizes, coverages)

    def size_at_coverage(self, coverages: ArrayLike) -> Floats:
        """The least mean size at which the curve reaches each coverage."""
        return first_reaching(*self.points, np.asarray(coverages, dtype=np.float64))

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """Mean sizes and coverages of the curve's corners, from the smallest sets upwards."""
        # Coverage rises only where the threshold passes a true class's score.
        levels = np.unique(self._true_scores)[::-1]
        selected = _counts_around(self._scores, levels)
        covered = _counts_around(self._true_scores, levels)
        # The curve starts with the classes that no threshold drops, and ends with all classes.
        always_selected = self._classes_above(np.inf, ties=True)
        always_covered = self._truths_above(np.inf, ties=True)
        reachable = selected >= always_selected
        selected = np.r_[always_selected, selected[reachable], self.n_rows * self.n_classes]
        covered = np.r_[always_covered, covered[reachable], self.n_rows]
        is_new = np.r_[True, np.diff(selected) > 0]
        return selected[is_new] / self.n_rows, covered[is_new] / self.n_rows

    @cached_property
    def nauc(self) -> float:
        """Exact area under (C - C0)/(1 - C0) over mean sizes from 1 to c, divided by c - 1."""
        return float(polyline_area(*self.points, self.n_classes, self.accuracy))

    @property
    def nauc_grid(self) -> float:
        """The area on the thresholds 0, 0.01 ... 1, which gives the first paper's Table 2."""
        return self.nauc_on_grid(TABLE_2_GRID_POINTS)

    def nauc_on_grid(self, points: int) -> float:
        """The area by trapezoids on a grid of thresholds, with all classes selected at t = 0."""
        if not self._thresholds_span_unit_interval:
            return np.nan
        thresholds = threshold_grid(points)
        sizes = self.mean_size_at(thresholds)
        coverages = self.coverage_at(thresholds)
        return float(grid_area(sizes, coverages, self.n_classes, self.accuracy))

    @property
    def nauc_threshold(self) -> float:
        """Eq. (43) as printed: the integral over t, which ignores the size of the sets."""
        if not self._thresholds_span_unit_interval:
            return np.nan
        return float(normalised(np.clip(self._true_scores, 0, 1).mean(), self.accuracy))

    @cached_property
    def _thresholds_span_unit_interval(self) -> bool:
        slack = 1e-9  # a tail sum can pass 1 by rounding
        none_negative = self._classes_above(0.0, ties=True) == self.n_rows * self.n_classes
        return bool(none_negative and self.mean_size_at(1 + slack) <= 1)

    def _classes_above(self, levels: ArrayLike, ties: bool = False) -> Floats:
        return _count_above(self._scores, levels, ties)

    def _truths_above(self, levels: ArrayLike, ties: bool = False) -> Floats:
        return _count_above(self._true_scores, levels, ties)


def _count_above(ascending: Floats, levels: ArrayLike, ties: bool) -> Floats:
    below = np.searchsorted(ascending, np.asarray(levels), side="left" if ties else "right")
    return np.asarray(ascending.size - below, dtype=np.float64)


def _counts_around(ascending: Floats, levels: Floats) -> Floats:
    """For each level in turn, the count of values above it, and then of those at or above it."""
    before = _count_above(ascending, levels, ties=False)
    after = _count_above(ascending, levels, ties=True)
    return np.column_stack([before, after]).ravel()


def first_reaching(sizes: Floats, coverages: Floats, levels: Floats) -> Floats:
    """The least size at which a polyline that ends at coverage 1 reaches each level."""
    best_so_far = np.maximum.accumulate(coverages)
    after = np.minimum(np.searchsorted(best_so_far, levels), len(sizes) - 1)
    before = np.maximum(after - 1, 0)
    rise = coverages[after] - coverages[before]
    share = (levels - coverages[before]) / np.where(rise > 0, rise, np.inf)
    return sizes[before] + share * (sizes[after] - sizes[before])
