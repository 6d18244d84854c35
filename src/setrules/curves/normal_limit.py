"""The normal law that the bootstrap of areas tends to. It costs one pass over the scores."""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.ranking import row_blocks
from setrules.curves.scored_rows import ScoredRows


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
    # Bin 2k lies just below level k, and bin 2k + 1 is the level itself.
    bins = np.empty((n, c), dtype=np.int32)
    sizes = np.zeros(2 * len(levels) + 1)
    for block in row_blocks(rows.scores):
        below = np.searchsorted(levels, rows.scores[block])
        bins[block] = 2 * below + (levels[np.minimum(below, len(levels) - 1)] == rows.scores[block])
        np.add.at(sizes, bins[block].ravel(), 1.0)
    tied = sizes[1::2] / n
    end = np.maximum(c - 1 - np.cumsum(sizes)[:-1:2] / n, 0)  # where the level is passed, less 1
    share = np.minimum(end / tied, 1)  # of the level's ties, those taken beyond size 1
    spans = end * share - tied * share**2 / 2
    lengthening = np.zeros_like(sizes)
    lengthening[2::2] = np.cumsum(counts * share) / n
    lengthening[1::2] = lengthening[:-1:2] + counts * (share - share**2 / 2) / n
    others = np.concatenate([lengthening[bins[b]].sum(axis=1) for b in row_blocks(rows.scores)])
    own = spans[level_of]
    shortfall = own + others - own.mean() * ~rows.correct / error
    return (shortfall.mean() - shortfall) / ((c - 1) * error)
