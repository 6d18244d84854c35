"""The exact binomial bound, on which every guarantee with a confidence rests."""

import math
from bisect import bisect_right
from functools import lru_cache

from scipy.special import bdtr


@lru_cache(maxsize=4096)
def allowed_count(rows: int, limit: float, risk: float) -> int:
    """The most errors in so many rows that still show an error rate within the limit.

    It is the largest k with BinomCDF(k; rows, limit) <= risk, or -1 if there is none.
    """
    return bisect_right(range(rows), risk, key=lambda count: bdtr(count, rows, limit)) - 1


def rows_needed(limit: float, risk: float) -> int:
    """The fewest rows on which a count of zero certifies the limit."""
    rows = max(1, math.ceil(math.log(risk) / math.log1p(-limit)) - 1)
    return rows if rows * math.log1p(-limit) <= math.log(risk) else rows + 1
