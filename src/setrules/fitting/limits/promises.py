"""Testing certified limits on later rows."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import logsumexp

from setrules.base.arrays import Floats, Ints
from setrules.base.splits import rows_by_value
from setrules.fitting.limits.problem import LimitProblem
from setrules.fitting.monitoring.betting import Account
from setrules.fitting.monitoring.evidence import Evidence, Promise, ShareWithin

_STAKES = 0.5 ** np.arange(1, 13)  # shares of the most that a bettor could stake
_NEARLY_0 = 1e-12


class MeanSizeWithin(Promise):
    """The values are sizes of 1 or more, whose mean is at most the level."""

    def p_value(self) -> float:
        """The inverse of the bettors' mean capital, which is one by Markov's inequality."""
        sizes, counts = np.unique(self.values, return_counts=True)
        log_capitals = self._gains_on(sizes) @ counts
        return math.exp(min(0.0, math.log(len(_STAKES)) - logsumexp(log_capitals)))

    def log_gains(self, accounts: Mapping[str, Account], seed: int) -> Floats:
        return self._gains_on(self.shuffled_values(seed))

    def _gains_on(self, sizes: Ints) -> Floats:
        """Bets that the sizes exceed the level. A size of 1 loses the whole stake."""
        most_lost = max(self.level - 1, _NEARLY_0)
        return np.log1p(np.outer(_STAKES, (sizes - self.level) / most_lost))


def limit_promises(evidence: Evidence, problem: LimitProblem) -> Iterator[Promise]:
    """Each limit that was set. They share alpha equally."""
    limits = problem.limits
    rows = evidence.independent()
    if not len(rows):
        return
    sizes = evidence.sets.sizes[rows]
    missed = ~evidence.sets.covered[rows]
    is_set = np.isfinite([limits.error, limits.rejection, limits.mean_size, *limits.class_error])
    share = 1 / max(int(is_set.sum()), 1)
    overall = [
        (ShareWithin, "error", limits.error, missed),
        (ShareWithin, "rejection", limits.rejection, sizes >= problem.rejection_size),
        (MeanSizeWithin, "mean_size", limits.mean_size, sizes),
    ]
    for promise, measure, limit, values in overall:
        if math.isfinite(limit):
            yield promise(measure=measure, level=limit, values=values, share_of_alpha=share)
    for column, members in rows_by_value(evidence.rows.labels[rows]).items():
        if column == len(evidence.rows.classes):  # a class that the rule lacks has no limit
            continue
        limit = float(limits.class_error[column])
        if math.isfinite(limit):
            yield ShareWithin(
                measure="error",
                level=limit,
                values=missed[members],
                share_of_alpha=share,
                place={"class": evidence.rows.classes[column]},
            )
