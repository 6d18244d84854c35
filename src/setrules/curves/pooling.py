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
    """The scores that each table gives the rows of its mask, and twice their mid-ranks in it.

    Infinite scores stay as they are. The tables are overwritten.
    """
    raw = np.empty(shape)
    aligned = np.empty(shape)
    for scores, mask in tables:
        np.copyto(raw, scores, where=mask[:, None])
        ascending = scores.ravel()
        ascending.sort()
        members = np.flatnonzero(mask)
        for block in np.array_split(members, 1 + len(members) * shape[1] // _RANKED_AT_ONCE):
            values, lengths = runs(raw[block])
            ranks = repeated(_twice_mid_ranks(values, ascending), lengths)
            aligned[block] = ranks.reshape(-1, shape[1])
        del scores, ascending  # or the next table would be made beside this one
    return raw, aligned


def _twice_mid_ranks(values: Floats, ascending: Floats) -> Floats:
    order = np.argsort(values)
    ranks = np.empty(len(values))
    keys = values[order]  # sorted keys are found several times faster
    first = np.searchsorted(ascending, keys)
    end = first + 1
    tied = ascending.take(end, mode="clip") == keys
    end[tied] = np.searchsorted(ascending, keys[tied], "right")
    ranks[order] = np.where(np.isinf(keys), keys, first + end)
    return ranks
