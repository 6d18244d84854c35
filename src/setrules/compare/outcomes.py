"""Any rule of the pipeline, fixed or learned, applied to one classifier's scored rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.posteriors import Posteriors
from setrules.curves.bootstrap import Resamples
from setrules.curves.exact import (
    AREAS,
    TABLE_2_GRID_POINTS,
    Curve,
    grid_area,
    normalised,
    threshold_grid,
)
from setrules.curves.points import PointCurve
from setrules.curves.ranking import sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.cuts import mean_size_cut
from setrules.rules.pe_tuning import pooled_pe_rows
from setrules.rules.registry import RULES, Rule
from setrules.rules.scoring import score_rows


@dataclass(frozen=True)
class Nested:
    """A rule with scores. `probabilities` are those that put its classes in order.

    Where `rows` were aligned across folds, `unaligned` holds the scores that thresholds refer to.
    """

    rows: ScoredRows
    probabilities: Floats
    unaligned: ScoredRows | None = None

    @cached_property
    def curve(self) -> Curve:
        return Curve(self.rows)

    @cached_property
    def by_threshold(self) -> "Nested":
        return Nested(self.unaligned, self.probabilities) if self.unaligned else self

    def sets_within(self, mean_size: float) -> tuple[Ints, Bools]:
        """Sizes and hits of the largest sets whose mean size is at most `mean_size`."""
        return self.rows.sets_at(mean_size_cut(self.rows.scores, mean_size).strict_threshold)

    def resampled_areas(self, resamples: Resamples) -> dict[str, Floats]:
        areas = {"nauc": resamples.areas(self.rows)}
        own = self.by_threshold
        if not np.isnan(own.curve.nauc_grid):
            accuracy = resamples.means(own.rows.correct)
            points = resamples.operating_points(own.rows, threshold_grid(TABLE_2_GRID_POINTS))
            areas["nauc_grid"] = grid_area(*points, own.curve.n_classes, accuracy)
            mean_coverage = resamples.means(np.clip(own.rows.true_scores, 0, 1))
            areas["nauc_threshold"] = normalised(mean_coverage, accuracy)
        return areas


@dataclass(frozen=True)
class NotNested:
    """PE*: each row's set size at each threshold, of shape (thresholds, n)."""

    thresholds: Floats
    sizes: Ints
    ranks: Ints
    n_classes: int

    @cached_property
    def curve(self) -> PointCurve:
        sizes, coverages = self.sizes.mean(axis=1), np.mean(self.sizes >= self.ranks, axis=1)
        accuracy = float(np.mean(self.ranks == 1))
        return PointCurve(self.thresholds, sizes, coverages, self.n_classes, accuracy)

    @property
    def by_threshold(self) -> "NotNested":
        return self

    def sets_within(self, mean_size: float) -> tuple[Ints, Bools]:
        sizes = self.sizes[np.argmax(np.where(self.curve.sizes <= mean_size, self.curve.sizes, 0))]
        return sizes.astype(np.intp), sizes >= self.ranks

    def resampled_areas(self, resamples: Resamples) -> dict[str, Floats]:
        curves = replace(
            self.curve,
            sizes=resamples.means(self.sizes).T,
            coverages=resamples.means(self.sizes >= self.ranks).T,
            accuracy=resamples.means(self.ranks == 1),
        )
        return {area: getattr(curves, area) for area in AREAS}


Outcome = Nested | NotNested


def fixed_outcome(rule: Rule, posteriors: Posteriors, draws: Floats) -> Nested:
    rows = score_rows(rule, posteriors.probabilities, posteriors.labels, draws)
    return Nested(rows, posteriors.probabilities)


def learned_outcomes(
    posteriors: Posteriors, learned: Mapping[str, NDArray[Any]]
) -> dict[str, Outcome]:
    """The outcome of each rule that `learning.learn` prepared."""
    ranks = true_ranks(posteriors.probabilities, posteriors.labels)
    outcomes: dict[str, Outcome] = {}
    if "pe_lambdas" in learned:
        p = sort_rows(posteriors.probabilities)
        unaligned, aligned = pooled_pe_rows(p, ranks, learned["pe_lambdas"])
        outcomes["pe"] = Nested(aligned, posteriors.probabilities, unaligned)
    if "pe_star_sizes" in learned:
        outcomes["pe_star"] = NotNested(
            learned["pe_star_thresholds"], learned["pe_star_sizes"], ranks, len(posteriors.classes)
        )
    for name in learned.keys() & {"local", "knn"}:
        rows = score_rows(RULES["ha"], learned[name], posteriors.labels)
        # These can change the top class, but their areas start from the base classifier's C0.
        outcomes[name] = Nested(replace(rows, correct=ranks == 1), learned[name])
    return outcomes
