"""Where scores lie among some levels. With many classes, this is cheaper than sorting them."""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.ranking import row_blocks


def runs(scores: Floats) -> tuple[Floats, Ints | None]:
    """Each run of equal scores once, with its length, or all scores and None if runs are short.

    A running minimum, as in eq. (24), leaves few distinct scores in a long row.
    """
    flat = scores.ravel()
    new = np.ones(len(flat) + 1, dtype=bool)
    np.not_equal(flat[1:], flat[:-1], out=new[1:-1])
    if 2 * np.count_nonzero(new) > len(flat):
        return flat, None
    edges = np.flatnonzero(new)
    return flat[edges[:-1]], np.diff(edges)


def repeated(values: Floats, lengths: Ints | None) -> Floats:
    """A value for each score, from one for each of its `runs`."""
    return values if lengths is None else np.repeat(values, lengths)


class Tally:
    """Scores (n, c) in bins. Bin 2k lies just below level k, and bin 2k + 1 is the level itself.

    `levels` are distinct and rise, and `counts` holds the number of scores in each bin.
    """

    def __init__(self, scores: Floats, levels: Floats) -> None:
        self.levels, self._n_classes = levels, scores.shape[1]
        self.counts = np.zeros(2 * len(levels) + 1, dtype=np.intp)
        self._blocks = []
        padded = np.r_[levels, np.nan]
        for block in row_blocks(scores):
            values, lengths = runs(scores[block])
            below = np.searchsorted(levels, values)
            bins = 2 * below + (padded[below] == values)
            np.add.at(self.counts, bins, 1 if lengths is None else lengths)
            self._blocks.append((bins.astype(np.min_scalar_type(len(self.counts))), lengths))

    def row_sums(self, of_bin: Floats) -> Floats:
        """Each row's sum of a value that depends on the bin of a score."""
        blocks = (repeated(of_bin.take(bins), lengths) for bins, lengths in self._blocks)
        return np.concatenate([x.reshape(-1, self._n_classes).sum(axis=1) for x in blocks])
