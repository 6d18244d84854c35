"""Scores of the rules from conformal prediction.

Each takes posteriors p of shape (n, c), sorted downwards in every row, and returns the score m
of the class at each rank. High scores are kept. `u` is a column of uniform draws, one per row.
The sources use 1 - m or -m; here small posteriors keep their order, as 1 - p would tie them.
"""

import numpy as np

from setrules.base.arrays import Floats
from setrules.rules import phi


def lac(p: Floats) -> Floats:
    """Least ambiguous sets (Sadinle, Lei and Wasserman 2019): `ha` without the forced top class."""
    return p


def aps_random(p: Floats, u: Floats) -> Floats:
    """Randomised adaptive prediction sets (Romano, Sesia and Candès 2020)."""
    scores = u * p
    scores[:, :-1] += phi.cr(p)
    return scores


def raps(p: Floats, u: Floats, penalty: float = 0.01, free_classes: float = 2) -> Floats:
    """Regularised adaptive prediction sets (Angelopoulos et al. 2021)."""
    ranks = np.arange(1, p.shape[1] + 1)
    return aps_random(p, u) - penalty * np.maximum(0, ranks - free_classes)


def saps(p: Floats, u: Floats, weight: float = 0.2) -> Floats:
    """Sorted adaptive prediction sets (Huang et al. 2024): only p_1 and the ranks count."""
    top = p[:, :1]
    return -np.hstack([u * top, top + weight * (np.arange(p.shape[1] - 1) + u)])
