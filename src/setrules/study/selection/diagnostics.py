"""Measurements that explain why the first paper's conclusions move."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.posteriors import Posteriors
from setrules.curves.exact import TABLE_2_GRID_POINTS, Curve, threshold_grid
from setrules.curves.outcomes import Outcome
from setrules.curves.ranking import sort_rows
from setrules.rules.builtin import papers
from setrules.rules.builtin.pe import pe
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.rules.scorer import scorer
from setrules.study.selection.as_published import Row, Tables
from setrules.study.selection.reliability import posterior_quality

_GRID_INTERVALS = (10, 100, 1_000, 10_000, 100_000)
_RATES = np.r_[np.arange(0, 20), np.arange(20, 101, 2)] / 100  # of rejection


def classifier_tables(paper: LabelledRows, heldout: LabelledRows, cached: Posteriors) -> Tables:
    """The rows that do not depend on the run's rules. `cached` are the heldout posteriors."""
    everything = scorer(resolve_rule(lambda p: np.ones_like(p[:, 1:]))).outcome(paper)
    chow = scorer(resolve_rule(papers.chow)).outcome(heldout).curve
    # Chow's rule rejects a row by giving it all classes, so a rejected row is never an error.
    errors = 1 - chow.coverage_at_size(1 + _RATES * (chow.n_classes - 1))
    quality: Row = {}
    for suffix, values in (("", cached.probabilities), ("_before", cached.uncalibrated)):
        quality |= {key + suffix: x for key, x in posterior_quality(values, cached.labels).items()}
    quality["calibrated"] = not np.array_equal(cached.probabilities, cached.uncalibrated)
    return {
        "threshold_areas": [{"rule": "everything", **threshold_area(everything)}],
        "formula_checks": [formula_checks(paper.probabilities)],
        "classifiers": [quality | {"notes": " ".join(cached.notes)}],
        "error_reject": [{"reject_rate": x, "error": y} for x, y in np.c_[_RATES, errors]],
    }


def grid_steps(curve: Curve) -> Iterator[Row]:
    for intervals in _GRID_INTERVALS:
        area = curve.nauc_on_grid(intervals + 1)
        yield {"step": 1 / intervals, "nauc_on_grid": area, "nauc": curve.nauc}


def threshold_area(outcome: Outcome) -> Row:
    """Eq. (43) beside the share of the other classes that a rule selects, on average over t."""
    curve, thresholds = outcome.by_threshold.curve, threshold_grid(TABLE_2_GRID_POINTS)[1:-1]
    return {
        "share_selected": (curve.mean_size_at(thresholds).mean() - 1) / (curve.n_classes - 1),
        "nauc_threshold": curve.nauc_threshold,
        "nauc": curve.nauc,
    }


def formula_checks(probabilities: Floats) -> Row:
    """How far PE is from its three limits (Props. 4 to 6), and the range of eq. (26) as printed."""
    p = sort_rows(probabilities)
    # The limits are approached slowly at a tie and at 0.
    clear = (p[:, 1:] < 0.999 * p[:, :-1]) & (p[:, 1:] > 0)
    limits = {"ha": (-1e9, papers.ha), "lc": (1e-12, papers.lc), "horiuchi": (1.0, papers.horiuchi)}
    gaps = {
        f"{name}_gap": np.abs(pe(p, lam) - limit(p)).max(where=clear, initial=0).round(12)
        for name, (lam, limit) in limits.items()
    }
    printed_entropy = 1 + papers.entropy(p) * np.arange(1, p.shape[1]) / np.log(p.shape[1])
    return gaps | {"entropy_min": printed_entropy.min(), "entropy_max": printed_entropy.max()}
