"""Pooling the scores of several fits of a rule, whose thresholds do not agree.

They are pooled at equal mean sizes: a score becomes its rank among all rows' scores under the same
fit, which reads no label.
"""

from collections.abc import Iterable

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.tally import repeated, runs

_RANKED_AT_ONCE = 1 << 21


def pooled_scores(
    tables: Iterable[tuple[Floats, Bools]], shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Join tables of all rows' scores, taking from each the rows of its mask.

    Returns the scores as they were, and aligned: twice each one's mid-rank in its table. Infinite
    scores stay infinite. The tables are overwritten.
    """
    raw = np.empty(shape)
    aligned = np.empty(shape)
    for scores, mask in tables:
        np.copyto(raw, scores, where=mask[:, None])
        ascending = scores.ravel()
        ascending.sort()
        members = np.flatnonzero(mask)
        n_blocks = 1 + len(members) * shape[1] // _RANKED_AT_ONCE
        for block in np.array_split(members, n_blocks):
            values, lengths = runs(raw[block])
            ranks = repeated(_twice_mid_ranks(values, ascending), lengths)
            aligned[block] = ranks.reshape(-1, shape[1])
        del scores, ascending  # or the next table would be made beside this one
    return raw, aligned


def _twice_mid_ranks(values: Floats, ascending: Floats) -> Floats:
    """For each of the values, where its ties start in `ascending` plus where they end."""
    order = np.argsort(values)
    rising = values[order]  # sorted values are found several times faster
    starts = np.searchsorted(ascending, rising)
    ends = starts + 1
    is_tied = ascending.take(ends, mode="clip") == rising
    ends[is_tied] = np.searchsorted(ascending, rising[is_tied], side="right")
    ranks = np.empty(len(values))
    ranks[order] = np.where(np.isinf(rising), rising, starts + ends)
    return ranks
