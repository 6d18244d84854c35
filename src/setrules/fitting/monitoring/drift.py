"""Have the top probabilities moved since the calibration? This needs no labels."""

from typing import Any

import numpy as np
from scipy.special import kolmogorov

from setrules.base.arrays import Floats
from setrules.fitting.calibration_summary import CalibrationSummary


def drift(summary: CalibrationSummary | None, top: Floats, alpha: float) -> dict[str, Any]:
    """Kolmogorov and Smirnov's two-sample test, on new top probabilities in rising order.

    The gap is measured at the stored levels only. That and ties can only make it smaller, so
    neither raises a false alarm.
    """
    now = {"median": float(np.quantile(top, 0.5, method="inverted_cdf"))}
    if summary is None:
        return dict.fromkeys(["p", "drifted", "gap", "calibration_median"]) | now
    n, m, levels = summary.rows, len(top), summary.levels
    before = np.array([summary.below, summary.up_to]) / n
    after = np.array([np.searchsorted(top, levels), np.searchsorted(top, levels, "right")]) / m
    gap = float(np.abs(before - after).max())
    p = float(kolmogorov(gap * np.sqrt(n * m / (n + m))))
    median = levels[int(np.argmax(before[1] >= 0.5 - 1 / n))]
    return {"p": p, "drifted": p <= alpha, "gap": gap, "calibration_median": median} | now
