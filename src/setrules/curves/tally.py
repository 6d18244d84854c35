"""Where scores lie among some levels. With many classes, this is cheaper than sorting them."""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.ranking import row_blocks


def runs(scores: Floats) -> tuple[Floats, Ints | None]:
    """Each run of equal scores once, with its length, or all scores and None if runs are short.

    A running minimum, as in eq. (24), leaves few distinct scores in a long row.
    """
    flat = scores.ravel()
    is_edge = np.ones(len(flat) + 1, dtype=bool)
    np.not_equal(flat[1:], flat[:-1], out=is_edge[1:-1])
    if 2 * np.count_nonzero(is_edge) > len(flat):
        return flat, None
    edges = np.flatnonzero(is_edge)
    return flat[edges[:-1]], np.diff(edges)


def repeated(values: Floats, lengths: Ints | None) -> Floats:
    """A value for each score, from one for each of its `runs`."""
    return values if lengths is None else np.repeat(values, lengths)


class Tally:
    """Scores (n, c) in bins. Bin 2k lies just below level k, and bin 2k + 1 is the level itself.

    `levels` are distinct and rise, and `counts` holds the number of scores in each bin.
    """

    def __init__(self, scores: Floats, levels: Floats) -> None:
        self.levels = levels
        self._n_classes = scores.shape[1]
        self.counts = np.zeros(2 * len(levels) + 1, dtype=np.intp)
        self._blocks = []
        smallest_type = np.min_scalar_type(len(self.counts))
        padded = np.r_[levels, np.nan]  # for scores above every level
        for block in row_blocks(scores):
            values, lengths = runs(scores[block])
            next_level = np.searchsorted(levels, values)
            bins = 2 * next_level
            bins[padded[next_level] == values] += 1
            np.add.at(self.counts, bins, 1 if lengths is None else lengths)
            self._blocks.append((bins.astype(smallest_type), lengths))

    def row_sums(self, of_bin: Floats) -> Floats:
        """Each row's sum of a value that depends on the bin of a score."""
        sums = []
        for bins, lengths in self._blocks:
            of_score = repeated(of_bin.take(bins), lengths)
            sums.append(of_score.reshape(-1, self._n_classes).sum(axis=1))
        return np.concatenate(sums)
