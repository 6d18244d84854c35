"""What a rule's sets gave on labelled rows, with 95% intervals."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri

from setrules.api.rows import LabelledRows
from setrules.base.arrays import Bools, Ints
from setrules.curves.metrics import set_metrics

_TAIL = 0.025


def sizes_and_covered(sets: Bools, labels: Ints) -> tuple[Ints, Bools]:
    return np.count_nonzero(sets, axis=1), sets[np.arange(len(sets)), labels]


def measure(sizes: Ints, covered: Bools, rows: LabelledRows) -> dict[str, Any]:
    n, c = rows.probabilities.shape
    mean = float(sizes.mean())
    margin = float(-ndtri(_TAIL) * sizes.std(ddof=1) / np.sqrt(n)) if n > 1 else np.inf
    return {
        "rows": n,
        **set_metrics(sizes, covered, rows.labels, c),
        "coverage_interval": _clopper_pearson(int(covered.sum()), n),
        "mean_size_interval": [max(mean - margin, 0.0), min(mean + margin, float(c))],
    }


def discounted_coverage(covered: Bools, labels: Ints, own_cut: Bools) -> dict[str, Any]:
    """The coverage to expect where the classes `own_cut` (c,) have a cut from these very rows.

    A cut at the k-th of a class's n scores covers k/n of them, but k/(n + 1) of new rows. Over
    many small classes, that bias outgrows the interval.
    """
    counts = np.bincount(labels, minlength=len(own_cut))
    present = counts > 0
    shares = np.bincount(labels, covered, len(own_cut))[present] / (counts + own_cut)[present]
    hits = min(float(shares @ counts[present]), len(labels))
    return {
        "coverage": hits / len(labels),
        "worst_class_coverage": float(shares.min()),
        "coverage_interval": _clopper_pearson(hits, len(labels)),
    }


def _clopper_pearson(hits: float, n: int) -> list[float]:
    low = betaincinv(hits, n - hits + 1, _TAIL) if hits else 0.0
    high = betaincinv(hits + 1, n - hits, 1 - _TAIL) if hits < n else 1.0
    return [float(low), float(high)]
