"""The sampling error of several rules' areas on the same rows."""

from collections.abc import Mapping

import numpy as np

from setrules.base.arrays import Floats
from setrules.curves.bootstrap import Resamples
from setrules.curves.outcomes import Nested, Outcome
from setrules.curves.ranking import row_blocks
from setrules.curves.scored_rows import ScoredRows

MOST_RESAMPLED_CELLS = 50_000


class Bootstrap:
    """Resamples the rows, at the cost of a pass over the scores for each replicate."""

    method = "bootstrap"

    def __init__(self, n: int, replicates: int, seed: int) -> None:
        self._resamples = Resamples(n, replicates, seed)
        self._areas: dict[str, Floats] = {}

    def add(self, name: str, outcome: Outcome) -> None:
        self._areas[name] = outcome.resampled_nauc(self._resamples)

    def replicates(self, areas: Mapping[str, float]) -> dict[str, Floats]:
        return {name: self._areas[name] for name in areas}


class NormalLimit:
    """Draws from the normal law that the bootstrap tends to, at the cost of one pass in all."""

    method = "normal limit of the bootstrap"

    def __init__(self, replicates: int, seed: int) -> None:
        self._count, self._seed = replicates, seed
        self._influences: dict[str, Floats] = {}

    def add(self, name: str, outcome: Outcome) -> None:
        assert isinstance(outcome, Nested)
        self._influences[name] = influences(outcome.rows)

    def replicates(self, areas: Mapping[str, float]) -> dict[str, Floats]:
        if not areas:
            return {}
        columns = np.column_stack([self._influences[name] for name in areas])
        # root' root is the covariance of the areas.
        root = np.asarray(np.linalg.qr(columns, mode="r")) / len(columns)
        noise = root.T @ np.random.default_rng(self._seed).standard_normal((len(root), self._count))
        return {name: areas[name] + own for name, own in zip(areas, noise, strict=True)}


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
