"""What is measured of each rule on one dataset and classifier. Functions yield table rows."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputWarning
from setrules.base.posteriors import Posteriors
from setrules.compare.outcomes import Nested, Outcome
from setrules.curves.bootstrap import interval
from setrules.curves.exact import Curve
from setrules.curves.metrics import set_metrics
from setrules.curves.ranking import class_order
from setrules.fitting.guarantees import TooFewRows, conformal_cut, per_class_cut
from setrules.study.selection.names import COVERAGE_COLUMNS, COVERAGES, MEAN_SIZES, SIZE_COLUMNS

Row = dict[str, Any]


def areas(outcome: Outcome) -> Row:
    by_threshold = outcome.by_threshold.curve
    return {
        "accuracy": outcome.curve.accuracy,
        "nauc": outcome.curve.nauc,
        "nauc_grid": by_threshold.nauc_grid,
        "nauc_threshold": by_threshold.nauc_threshold,
    }


def intervals(
    outcome: Outcome,
    resampled: Mapping[str, Floats],
    ha: Nested,
    ha_resampled: Mapping[str, Floats],
) -> Iterator[Row]:
    """Each area and its difference from `ha`'s, with 95% intervals from the same resamples."""
    values, ha_values = areas(outcome), areas(ha)
    for area, samples in resampled.items():
        value = values[area]
        low, high = interval(samples)
        difference_low, difference_high = interval(samples - ha_resampled.get(area, np.nan))
        yield {
            "area": area,
            "value": value,
            "low": low,
            "high": high,
            "difference_from_ha": round(float(value - ha_values[area]), 12),
            "difference_low": round(difference_low, 12),
            "difference_high": round(difference_high, 12),
        }


def operating_points(outcome: Outcome) -> Row:
    coverages = outcome.curve.coverage_at_size(MEAN_SIZES)
    sizes = outcome.curve.size_at_coverage(COVERAGES)
    return dict(zip(COVERAGE_COLUMNS + SIZE_COLUMNS, [*coverages, *sizes], strict=True))


def set_quality(sizes: Ints, covered: Bools, labels: Ints, ha: Curve) -> Row:
    """The metrics of one operating point, beside what `ha` covers at the same mean size."""
    metrics = set_metrics(sizes, covered, labels, ha.n_classes)
    return metrics | {"ha_coverage": ha.coverage_at_size(metrics["mean_size"])}


def guarantees(
    outcome: Nested, posteriors: Posteriors, first_half: Bools, coverage: float, confidence: float
) -> Iterator[Row]:
    """Calibrate on each half of the scored rows, and measure the sets of the other half."""
    labels, true_scores = posteriors.labels, outcome.rows.true_scores
    scores = np.empty_like(outcome.rows.scores)
    np.put_along_axis(scores, class_order(outcome.probabilities), outcome.rows.scores, axis=1)
    cuts = {
        "marginal": lambda rows: conformal_cut(true_scores[rows], coverage),
        "confident": lambda rows: conformal_cut(true_scores[rows], coverage, confidence),
        "per class": lambda rows: per_class_cut(
            true_scores[rows], labels[rows], posteriors.classes, coverage
        ),
    }
    for guarantee, cut_from in cuts.items():
        row = {"guarantee": guarantee, "level": coverage}
        sets = np.empty(scores.shape, dtype=bool)
        try:
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                for half in (first_half, ~first_half):
                    sets[half] = cut_from(~half).keeps(scores[half])
        except TooFewRows as refusal:
            yield row | {"coverage": np.nan, "note": str(refusal)}
            continue
        covered = sets[np.arange(len(labels)), labels]
        yield (
            row
            | set_metrics(sets.sum(axis=1), covered, labels, len(posteriors.classes))
            | {"note": ""}
        )
