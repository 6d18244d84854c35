"""What a rule gives on labelled rows, at every threshold."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.curves import exact
from setrules.curves.bootstrap import Resamples
from setrules.curves.points import PointCurve
from setrules.curves.ranking import class_order, sort_rows
from setrules.curves.scored_rows import ScoredRows


@dataclass(frozen=True)
class Nested:
    """A rule with scores, which fall along each of the `rows`.

    Attributes
    ----------
    order_by : (n, c) values that put each row's classes in that order.
    unaligned : where `rows` were aligned across folds, the scores that thresholds refer to.
    tuned : the values that the folds gave to a parameter, as in `{"lambdas": [-1, 0]}`.
    """

    rows: ScoredRows
    order_by: Floats
    unaligned: ScoredRows | None = None
    tuned: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_columns(cls, scores: Floats, labels: Ints, correct: Bools) -> "Nested":
        """The scores may favour another class, but areas start from the classifier's accuracy."""
        rows = ScoredRows.from_columns(scores, labels, correct)
        return cls(replace(rows, scores=sort_rows(scores)), scores)

    @cached_property
    def curve(self) -> exact.Curve:
        return exact.Curve(self.rows)

    @property
    def by_threshold(self) -> "Nested":
        # To cache `self` would make a cycle, which keeps the scores in memory long after their use.
        return self._unaligned or self

    @cached_property
    def _unaligned(self) -> "Nested | None":
        return Nested(self.unaligned, self.order_by) if self.unaligned else None

    @cached_property
    def by_column(self) -> Floats:
        scores = np.empty_like(self.rows.scores)
        np.put_along_axis(scores, class_order(self.order_by), self.rows.scores, axis=1)
        return scores

    def starting_from(self, correct: Bools) -> "Nested":
        """The same sets, with areas that start from the accuracy of a model that is right there."""
        unaligned = self.unaligned and replace(self.unaligned, correct=correct)
        return replace(self, rows=replace(self.rows, correct=correct), unaligned=unaligned)

    def resampled_areas(self, resamples: Resamples) -> dict[str, Floats]:
        areas = {"nauc": resamples.areas(self.rows)}
        own = self.by_threshold
        if not np.isnan(own.curve.nauc_grid):
            accuracy = resamples.means(own.rows.correct)
            points = resamples.operating_points(
                own.rows, exact.threshold_grid(exact.TABLE_2_GRID_POINTS)
            )
            areas["nauc_grid"] = exact.grid_area(*points, own.curve.n_classes, accuracy)
            mean_coverage = resamples.means(np.clip(own.rows.true_scores, 0, 1))
            areas["nauc_threshold"] = exact.normalised(mean_coverage, accuracy)
        return areas


@dataclass(frozen=True)
class NotNested:
    """A rule such as PE*, by each row's set size at each threshold, of shape (thresholds, n)."""

    thresholds: Floats
    sizes: Ints
    ranks: Ints
    n_classes: int
    tuned: dict[str, Any] = field(default_factory=dict)
    correct: Bools | None = None  # where the model is right, if that is not at rank 1

    @cached_property
    def curve(self) -> PointCurve:
        sizes, coverages = self.sizes.mean(axis=1), np.mean(self.sizes >= self.ranks, axis=1)
        accuracy = float(np.mean(self._correct))
        return PointCurve(self.thresholds, sizes, coverages, self.n_classes, accuracy)

    @property
    def by_threshold(self) -> "NotNested":
        return self

    def starting_from(self, correct: Bools) -> "NotNested":
        return replace(self, correct=correct)

    @property
    def _correct(self) -> Bools:
        return self.ranks == 1 if self.correct is None else self.correct

    def resampled_areas(self, resamples: Resamples) -> dict[str, Floats]:
        curves = replace(
            self.curve,
            sizes=resamples.means(self.sizes).T,
            coverages=resamples.means(self.sizes >= self.ranks).T,
            accuracy=resamples.means(self._correct),
        )
        return {area: getattr(curves, area) for area in exact.AREAS}


Outcome = Nested | NotNested
