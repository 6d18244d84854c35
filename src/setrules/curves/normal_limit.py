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
    if groups is None:
        columns = np.column_stack(influence)
    else:
        columns = np.column_stack([np.bincount(groups, weights=of_rows) for of_rows in influence])
    # root.T @ root is the covariance of the statistics.
    root = np.asarray(np.linalg.qr(columns, mode="r")) / len(influence[0])
    return root.T @ np.random.default_rng(seed).standard_normal((len(root), replicates))


def influences(rows: ScoredRows) -> Floats:
    """How much `nauc` moves with each row's weight, times n (the infinitesimal jackknife).

    A row is uncovered over the mean sizes from 1 until the sets reach its true class, and
    1 - nauc is the mean of these spans over (c - 1)(1 - C0). A row acts in three ways: by its
    span, by its scores, which lengthen the spans of others, and by its part in C0.
    """
    n, c = rows.scores.shape
    error = 1 - rows.correct.mean()
    if error == 0:
        return np.zeros(n)
    levels, level_of_row, rows_at_level = np.unique(
        rows.true_scores, return_inverse=True, return_counts=True
    )
    tally = Tally(rows.scores, levels)
    scores_in_bin = tally.counts.astype(np.float64)

    # As the threshold passes a level, the scores that tie with it add `tied_size` to the mean size.
    tied_size = scores_in_bin[1::2] / n
    scores_below = np.cumsum(scores_in_bin)[:-1:2]
    size_beyond_1 = np.maximum(c - 1 - scores_below / n, 0)  # once the level is passed
    share_beyond_1 = np.minimum(size_beyond_1 / tied_size, 1)  # of the level's ties
    spans = size_beyond_1 * share_beyond_1 - tied_size * share_beyond_1**2 / 2

    # A score lengthens the spans of the levels below it, and in part that of a level it ties with.
    lengthening = np.zeros_like(scores_in_bin)
    lengthening[2::2] = np.cumsum(rows_at_level * share_beyond_1) / n
    of_tied_level = rows_at_level * (share_beyond_1 - share_beyond_1**2 / 2) / n
    lengthening[1::2] = lengthening[:-1:2] + of_tied_level

    by_span = spans[level_of_row]
    by_scores = tally.row_sums(lengthening)
    by_accuracy = np.where(rows.correct, 0.0, by_span.mean() / error)
    shortfall = by_span + by_scores - by_accuracy
    return (shortfall.mean() - shortfall) / ((c - 1) * error)
