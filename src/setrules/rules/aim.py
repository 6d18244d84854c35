"""The operating point for which a rule is tuned."""

from dataclasses import dataclass

import numpy as np

from setrules.curves.scored_rows import ScoredRows

_USUAL_COVERAGE = 0.95


@dataclass(frozen=True)
class Aim:
    """How the rule will be cut, as far as tuning can use it."""

    coverage: float | None = None
    mean_size: float | None = None
    by_costs: bool = False

    def level(self, untuned: ScoredRows) -> float:
        """The coverage to tune for. For a mean size, it is what the untuned rule covers there."""
        if self.mean_size is None:
            return self.coverage or _USUAL_COVERAGE
        share = np.clip(self.mean_size / untuned.scores.shape[1], 0, 1)
        cut = np.quantile(untuned.scores, 1 - share, method="lower")
        return float(np.mean(untuned.true_scores >= cut))


def size_at(scored: ScoredRows, level: float) -> float:
    """The least mean size at which these rows' sets reach the coverage."""
    missed = int((len(scored.true_scores) - 1) * (1 - level))
    cut = np.partition(scored.true_scores, missed)[missed]
    return np.count_nonzero(scored.scores >= cut) / len(scored.scores)
