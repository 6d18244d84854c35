"""The paired bootstrap over scored rows: every rule is measured on the same resamples."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats, Ints
from setrules.curves.exact import normalised
from setrules.curves.scored_rows import ScoredRows

logger = logging.getLogger(__name__)

_BATCH = 64  # replicates at a time
_CACHED_CELLS = 1 << 25  # beyond this, the weights are drawn anew for each use
_BLOCK_CELLS = 1 << 20


class Resamples:
    """`replicates` resamples of n rows, each held as the number of times it drew each row.

    With `groups` (n,), numbered from 0, it draws whole groups, and scales the counts to sum to n.
    """

    def __init__(self, n: int, replicates: int, seed: int, groups: Ints | None = None) -> None:
        self.n, self.replicates, self.seed, self.groups = n, replicates, seed, groups
        self._cached = list(self._draw()) if n * replicates <= _CACHED_CELLS else None

    def means(self, values: ArrayLike) -> Floats:
        """Each replicate's mean of `values` (..., n), with shape (..., replicates)."""
        rows = np.asarray(values)
        if rows.dtype.kind != "f":  # in float32 only sums of counts are the same on any processor
            rows = rows.astype(np.float32)
        return np.concatenate([rows @ w for w in self._batches()], -1, dtype=np.float64) / self.n

    def areas(self, rows: ScoredRows) -> Floats:
        """Each replicate's exact `nauc`; NaN where it drew no misclassified row."""
        n, c = rows.scores.shape
        levels = self._levels(rows)
        # Bin 2k lies just above level k, bin 2k + 1 is the level itself.
        scores_in_bin = _bin_counts(rows.scores, levels)
        truths_at_level = _bin_counts(rows.true_scores[:, None], levels)[1::2]
        shortfalls = []
        for weights in self._batches():
            counts = scores_in_bin @ weights
            tied = counts[1::2]
            # Sets pass a level between two totals of classes. Totals up to n are sizes below 1.
            end = np.maximum(np.cumsum(counts[:-1:2] + tied, axis=0, dtype=np.float64) - n, 0)
            ramp = np.minimum(end, tied)
            uncovered_span = end - ramp + ramp**2 / (2 * np.where(tied > 0, tied, 1))
            shortfalls.append(np.einsum("kb,kb->b", truths_at_level @ weights, uncovered_span))
        mean_coverage = 1 - np.concatenate(shortfalls) / (n * n * (c - 1))
        return normalised(mean_coverage, self.means(rows.correct))

    def operating_points(self, rows: ScoredRows, thresholds: Floats) -> tuple[Floats, Floats]:
        """Mean sizes and coverages at rising thresholds, each of shape (replicates, thresholds)."""

        def mean_count_above(scores: Floats) -> Floats:
            in_bin = _bin_counts(scores, thresholds)
            counts = np.hstack([in_bin @ weights for weights in self._batches()])
            return np.cumsum(counts, axis=0, dtype=np.float64)[-3::-2].T / self.n

        return mean_count_above(rows.scores), mean_count_above(rows.true_scores[:, None])

    def _levels(self, rows: ScoredRows) -> Floats:
        """The true classes' distinct scores, rising, less those passed well before size 1."""
        levels = np.unique(rows.true_scores)
        early = np.quantile(rows.scores[:, 0], 0.15, method="lower")
        if early < np.inf and self.means((rows.scores > early).sum(axis=1)).max() <= 1:
            return levels[: np.searchsorted(levels, early, side="right") + 1]
        return levels

    def _batches(self) -> Iterator[Floats]:
        for number, weights in enumerate(self._draw() if self._cached is None else self._cached):
            if self._cached is None:  # then the rows are many, and a batch is slow
                logger.info("Resample %d of %d", number * _BATCH + 1, self.replicates)
            yield weights

    def _draw(self) -> Iterator[Floats]:
        rng = np.random.default_rng(self.seed)
        units = self.n if self.groups is None else int(self.groups.max()) + 1
        for start in range(0, self.replicates, _BATCH):
            weights = np.empty((min(_BATCH, self.replicates - start), self.n), dtype=np.float32)
            for replicate in weights:
                counts = np.bincount(rng.integers(units, size=units), minlength=units)
                if self.groups is not None:
                    counts = counts[self.groups] * (self.n / counts[self.groups].sum())
                replicate[:] = counts
            yield np.ascontiguousarray(weights.T)


def _bin_counts(scores: Floats, levels: Floats) -> Any:
    """How many of each row's scores fall above, at and between the levels: (2K + 1, n)."""
    from scipy.sparse import csr_array  # slow to import, and applying a rule does not need it

    n, c = scores.shape
    step = max(1, _BLOCK_CELLS // c)
    bins, rows, counts = [], [], []
    for start in range(0, n, step):
        block = scores[start : start + step]
        not_above = np.searchsorted(levels, block, side="right")
        at_level = levels[np.maximum(not_above - 1, 0)] == block
        block_bins = 2 * (len(levels) - not_above) + at_level
        # Scores fall along a row, so equal bins are neighbours: store each run once.
        starts = np.flatnonzero(np.diff(block_bins, axis=1, prepend=-1))
        bins.append(block_bins.ravel()[starts].astype(np.int32))
        rows.append((start + starts // c).astype(np.int32))
        counts.append(np.diff(starts, append=block.size).astype(np.float32))
    places = (np.concatenate(bins), np.concatenate(rows))
    return csr_array((np.concatenate(counts), places), shape=(2 * len(levels) + 1, n))


def interval(samples: Floats, level: float = 0.95) -> tuple[float, float]:
    """The percentile interval of the replicates in which the statistic is defined."""
    defined = samples[~np.isnan(samples)]
    if not defined.size:
        return np.nan, np.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
