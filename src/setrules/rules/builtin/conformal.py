"""Scores of the rules from conformal prediction.

Each takes posteriors p of shape (n, c), sorted downwards in every row, and returns the score m
of the class at each rank. High scores are kept. `u` is a column of uniform draws, one per row.
The sources use 1 - m or -m; here small posteriors keep their order, as 1 - p would tie them.
"""

import numpy as np

from setrules.base.arrays import Floats
from setrules.rules.builtin.papers import cr
from setrules.rules.parameters import NotNegative
from setrules.rules.ranked import ScoreRule
from setrules.rules.registry import define


@define(ScoreRule, "Sadinle, Lei and Wasserman 2019", minimises="classes", own_posterior=True)
def lac(p: Floats) -> Floats:
    """Least ambiguous sets: ha without the forced top class."""
    return p


@define(ScoreRule, "Romano, Sesia and Candès 2020")
def aps_random(p: Floats, u: Floats) -> Floats:
    """Adaptive prediction sets: cr, with the last class kept at random."""
    scores = u * p
    scores[:, :-1] += cr(p)
    return scores


@define(ScoreRule, "Angelopoulos et al. 2021")
def raps(
    p: Floats, u: Floats, penalty: NotNegative = 0.01, free_classes: NotNegative = 2
) -> Floats:
    """Regularised adaptive prediction sets: aps_random with a penalty on late ranks."""
    ranks = np.arange(1, p.shape[1] + 1)
    return aps_random(p, u) - penalty * np.maximum(0, ranks - free_classes)


@define(ScoreRule, "Huang et al. 2024")
def saps(p: Floats, u: Floats, weight: NotNegative = 0.2) -> Floats:
    """Sorted adaptive prediction sets: only the top posterior and the ranks count."""
    top = p[:, :1]
    return -np.hstack([u * top, top + weight * (np.arange(p.shape[1] - 1) + u)])
