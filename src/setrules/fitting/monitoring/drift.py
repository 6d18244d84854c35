"""Have the classifier's outputs moved since the calibration? This needs no labels."""

from typing import Any

import numpy as np
from scipy.special import kolmogorov
from scipy.stats import hypergeom

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.fitting.calibration_summary import CalibrationSummary, Tops
from setrules.rules.rows import Classes


def drift(
    summary: CalibrationSummary | None,
    tops: Tops,
    classes: Classes,
    alpha: float,
    share_of_alpha: float = 1.0,
) -> dict[str, Any]:
    """Test the top probability, and how often each class is the top class, at half of alpha each.

    A check in a history has only a `share_of_alpha`. The p-values are corrected for all of this.
    """
    now = {"median": float(np.quantile(tops.probabilities, 0.5, method="inverted_cdf"))}
    if summary is None:
        untested = ["p", "drifted", "gap", "calibration_median"]
        return dict.fromkeys(untested) | now | {"classes": []}

    gap, p_of_top = _gap_test(summary, tops.probabilities)
    if summary.top_classes is None:
        p_of_top /= share_of_alpha
        tested = []
    else:
        p_of_top /= share_of_alpha / 2
        tested = _class_tests(summary.top_classes, tops.class_counts, classes, share_of_alpha / 2)
    p = min(1.0, p_of_top, *(test["p"] for test in tested))
    moved = [test for test in tested if test["p"] <= alpha]
    moved.sort(key=lambda test: abs(test["share"] - test["calibration_share"]), reverse=True)
    return {
        "p": p,
        "drifted": p <= alpha,
        "gap": gap,
        "calibration_median": summary.median,
        **now,
        "classes": moved,
    }


def _gap_test(summary: CalibrationSummary, top: Floats) -> tuple[float, float]:
    """The gap and p-value of Kolmogorov and Smirnov's two-sample test. `top` is in rising order.

    The gap is measured at the stored levels only. That and ties can only make it smaller, so
    neither raises a false alarm.
    """
    n = summary.rows
    m = len(top)
    before = np.array([summary.below, summary.up_to]) / n
    after = np.array([np.searchsorted(top, summary.levels, side) for side in ("left", "right")]) / m
    gap = float(np.abs(before - after).max())
    return gap, float(kolmogorov(gap * np.sqrt(n * m / (n + m))))


def _class_tests(
    before: list[int], after: Ints, classes: Classes, share_of_alpha: float
) -> list[dict[str, Any]]:
    """Fisher's exact test of each class's count, on both sides and with Bonferroni's correction."""
    if len(before) != len(classes):
        raise InputError(
            f"The rule's entry 'reference' is wrong: it counts {len(before)} classes of "
            f"{len(classes)}."
        )
    n = sum(before)
    m = int(after.sum())
    law = {"M": n + m, "n": after + before, "N": m}
    tails = np.minimum(hypergeom.cdf(after, **law), hypergeom.sf(after - 1, **law))
    p_values = (2 * tails * len(classes) / share_of_alpha).tolist()
    return [
        {"class": name, "share": new / m, "calibration_share": old / n, "p": p}
        for name, old, new, p in zip(classes, before, after.tolist(), p_values, strict=True)
    ]
