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
    """The outcome of a rule with scores, whose sets only grow as the threshold falls.

    Attributes
    ----------
    rows : each row's scores in falling order.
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
        """From scores in the order of the classes.

        They may favour another class than the classifier does. Areas still start from its accuracy.
        """
        rows = ScoredRows.from_columns(scores, labels, correct)
        return cls(replace(rows, scores=sort_rows(scores)), order_by=scores)

    @cached_property
    def curve(self) -> exact.Curve:
        return exact.Curve(self.rows)

    @property
    def by_threshold(self) -> "Nested":
        """The outcome whose scores are on the scale of the rule's threshold."""
        # To cache `self` would make a cycle, which keeps the scores in memory long after their use.
        return self._unaligned or self

    @cached_property
    def _unaligned(self) -> "Nested | None":
        return Nested(self.unaligned, self.order_by) if self.unaligned else None

    @cached_property
    def by_column(self) -> Floats:
        """The scores (n, c) in the order of the classes."""
        scores = np.empty_like(self.rows.scores)
        np.put_along_axis(scores, class_order(self.order_by), self.rows.scores, axis=1)
        return scores

    def starting_from(self, correct: Bools) -> "Nested":
        """The same sets, with areas that start from the accuracy that `correct` (n,) gives."""
        unaligned = None
        if self.unaligned is not None:
            unaligned = replace(self.unaligned, correct=correct)
        return replace(self, rows=replace(self.rows, correct=correct), unaligned=unaligned)

    def resampled_areas(self, resamples: Resamples) -> dict[str, Floats]:
        """Each area that is defined, in each resample."""
        areas = {"nauc": resamples.areas(self.rows)}
        rows = self.by_threshold.rows
        curve = self.by_threshold.curve
        if np.isnan(curve.nauc_grid):
            return areas
        accuracy = resamples.means(rows.correct)
        thresholds = exact.threshold_grid(exact.TABLE_2_GRID_POINTS)
        sizes, coverages = resamples.operating_points(rows, thresholds)
        areas["nauc_grid"] = exact.grid_area(sizes, coverages, curve.n_classes, accuracy)
        mean_coverage = resamples.means(np.clip(rows.true_scores, 0, 1))
        areas["nauc_threshold"] = exact.normalised(mean_coverage, accuracy)
        return areas


@dataclass(frozen=True)
class NotNested:
    """The outcome of a rule such as PE*, whose sets may shrink as the threshold falls.

    A row's set is its `sizes` (thresholds, n) likeliest classes. `ranks` (n,) are the true ones'.
    """

    thresholds: Floats
    sizes: Ints
    ranks: Ints
    n_classes: int
    tuned: dict[str, Any] = field(default_factory=dict)
    correct: Bools | None = None  # where the model is right, if that is not at rank 1

    @cached_property
    def curve(self) -> PointCurve:
        return PointCurve(
            thresholds=self.thresholds,
            sizes=self.sizes.mean(axis=1),
            coverages=np.mean(self.sizes >= self.ranks, axis=1),
            n_classes=self.n_classes,
            accuracy=float(np.mean(self._correct)),
        )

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
