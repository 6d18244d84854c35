"""The normal law that the bootstrap of areas tends to. It costs one pass over the scores."""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.scored_rows import ScoredRows
from setrules.curves.tally import Tally


def normal_noise(
    influence: list[Floats], replicates: int, seed: int, groups: Ints | None = None
) -> Floats:
    """Joint draws (k, replicates) of the errors of k statistics, from the rows' `influences`.

    The rows of a group are drawn together, so their influences add up.
    """
    columns = np.column_stack([x if groups is None else np.bincount(groups, x) for x in influence])
    # root' root is the covariance of the statistics.
    root = np.asarray(np.linalg.qr(columns, mode="r")) / len(influence[0])
    return root.T @ np.random.default_rng(seed).standard_normal((len(root), replicates))


def influences(rows: ScoredRows) -> Floats:
    """How much `nauc` moves with each row's weight, times n (the infinitesimal jackknife).

    A row is uncovered over the mean sizes from 1 until the sets reach its true class, and
    1 - nauc is the mean of these spans over (c - 1)(1 - C0). A row acts in three ways: by its own
    span, by its scores, which lengthen the spans of others, and by its part in C0.
    """
    n, c = rows.scores.shape
    error = 1 - rows.correct.mean()
    if not error:
        return np.zeros(n)
    levels, level_of, counts = np.unique(rows.true_scores, return_inverse=True, return_counts=True)
    tally = Tally(rows.scores, levels)
    sizes = tally.counts.astype(np.float64)
    tied = sizes[1::2] / n
    end = np.maximum(c - 1 - np.cumsum(sizes)[:-1:2] / n, 0)  # where the level is passed, less 1
    share = np.minimum(end / tied, 1)  # of the level's ties, those taken beyond size 1
    spans = end * share - tied * share**2 / 2
    lengthening = np.zeros_like(sizes)
    lengthening[2::2] = np.cumsum(counts * share) / n
    lengthening[1::2] = lengthening[:-1:2] + counts * (share - share**2 / 2) / n
    others = tally.row_sums(lengthening)
    own = spans[level_of]
    shortfall = own + others - own.mean() * ~rows.correct / error
    return (shortfall.mean() - shortfall) / ((c - 1) * error)
