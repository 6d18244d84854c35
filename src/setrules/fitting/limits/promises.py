"""Testing certified limits on later rows."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from setrules.base.arrays import Ints
from setrules.base.splits import rows_by_value
from setrules.fitting.limits.problem import LimitProblem
from setrules.fitting.monitoring.evidence import Evidence, Promise, share_within, tested

_STAKES = 0.5 ** np.arange(1, 13)  # shares of the most that a bettor could stake


def limit_promises(evidence: Evidence, problem: LimitProblem) -> Iterator[Promise]:
    limits = problem.limits
    rows = evidence.independent()
    sizes = evidence.sets.sizes[rows]
    missed = ~evidence.sets.covered[rows]
    if math.isfinite(limits.error):
        yield share_within("error", limits.error, missed)
    if math.isfinite(limits.rejection):
        yield share_within("rejection", limits.rejection, sizes >= problem.rejection_size)
    if math.isfinite(limits.mean_size):
        yield tested("mean_size", limits.mean_size, sizes, _too_large(sizes, limits.mean_size))
    for column, members in rows_by_value(evidence.rows.labels[rows]).items():
        limit = float(limits.class_error[column])
        if math.isfinite(limit):
            promise = share_within("error", limit, missed[members])
            yield promise | {"class": evidence.rows.classes[column]}


def _too_large(sizes: Ints, limit: float) -> float:
    """Test a mean of sizes of 1 or more by betting that they exceed the limit.

    If they do not, the capital has an expectation of at most 1 at any stake, and so has its mean
    over the stakes. By Markov's inequality, its inverse is a p-value.
    """
    if limit <= 1:
        return float((sizes <= limit).all())
    values, counts = np.unique(sizes, return_counts=True)
    capitals = np.log1p(np.outer(_STAKES, (values - limit) / (limit - 1))) @ counts
    return math.exp(min(0.0, math.log(len(_STAKES)) - logsumexp(capitals)))
