"""What a rule's sets gave on labelled rows, with 95% intervals."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Bools
from setrules.base.intervals import TAIL, clopper_pearson
from setrules.curves.metrics import Sets, set_metrics


def measure(sets: Sets, n_classes: int) -> dict[str, Any]:
    n, mean = len(sets.sizes), float(sets.sizes.mean())
    margin = float(-ndtri(TAIL) * sets.sizes.std(ddof=1) / np.sqrt(n)) if n > 1 else np.inf
    return {
        "rows": n,
        **set_metrics(sets),
        "coverage_interval": list(clopper_pearson(int(sets.covered.sum()), n)),
        "mean_size_interval": [max(mean - margin, 0.0), min(mean + margin, float(n_classes))],
    }


def discounted_coverage(sets: Sets, own_cut: Bools) -> dict[str, Any]:
    """The coverage to expect where the classes `own_cut` (c,) have a cut from these very rows.

    A cut at the k-th of a class's n scores covers k/n of them, but k/(n + 1) of new rows. Over
    many small classes, that bias outgrows the interval.
    """
    labels, covered = sets.labels, sets.covered
    counts = np.bincount(labels, minlength=len(own_cut))
    present = counts > 0
    shares = np.bincount(labels, covered, len(own_cut))[present] / (counts + own_cut)[present]
    hits = min(float(shares @ counts[present]), len(labels))
    return {
        "coverage": hits / len(labels),
        "worst_class_coverage": float(shares.min()),
        "coverage_interval": list(clopper_pearson(hits, len(labels))),
    }
