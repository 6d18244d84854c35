"""Wilcoxon's signed-rank test, and Holm's correction for a family of tests."""

import numpy as np
from scipy import stats

from setrules.base.arrays import Floats
from setrules.compare.ranks.friedman import tied_ranks

EXACT_UP_TO = 100


def signed_rank_p(differences: Floats, noise: Floats) -> float:
    """Two-sided p. Differences within `noise` of 0 are left out, as Wilcoxon left out zeros.

    With ties, SciPy either enumerates all signs, which is slow, or falls back on the normal
    approximation from 14 rows on. Counting the sums of the ranks is exact and quick.
    """
    differs = np.abs(differences) > noise
    if not differs.any():
        return 1.0
    ranks = tied_ranks(np.abs(differences[differs]), noise[differs])
    positive = differences[differs] > 0
    if len(ranks) > EXACT_UP_TO:
        return float(stats.wilcoxon(np.where(positive, ranks, -ranks), method="approx").pvalue)

    doubled = (2 * ranks).astype(np.int64)  # tied ranks may end in a half
    smaller_sum = min(doubled[positive].sum(), doubled[~positive].sum())
    ways = np.zeros(smaller_sum + 1)  # ways[s]: how many choices of signs give the sum s
    ways[0] = 1
    for rank in doubled:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return min(1.0, 2 * float(ways.sum()) / 2.0 ** len(ranks))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
