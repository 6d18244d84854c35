"""RAPS and SAPS with the parameters that give the smallest sets, found as in their authors' code.

The authors also scale by a temperature first, which is `recalibrate="temperature"` here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.ranking import sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.aim import size_at
from setrules.rules.builtin.conformal import raps, saps
from setrules.rules.parameters import Between
from setrules.rules.ranked import ScoreRule
from setrules.rules.registry import define, resolve_rule
from setrules.rules.rows import LabelledRows

Tuned = Annotated[Any, Between(0, 1e6)]
Candidates = Callable[[Ints, float], list[dict[str, float]]]

_ENOUGH_ROWS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class TunedScores(ScoreRule):
    """Learns the parameters that are not given.

    `candidates` lists their values for the true classes' ranks and a coverage.
    """

    candidates: Candidates
    untuned: Mapping[str, float]

    @property
    def needs(self) -> set[str]:
        if self.given.keys() == self.untuned.keys():
            return {"draws"}
        return {"draws", "labels", "coverage"}

    @property
    def fallback(self) -> Self:
        return self._with_defaults(self.untuned)

    def enough_rows(self, n_classes: int) -> int:
        return _ENOUGH_ROWS

    def fit(self, training: LabelledRows) -> Self:
        if not len(training):
            return self.fallback
        p = sort_rows(training.probabilities)
        ranks = true_ranks(training.probabilities, training.labels)
        u = self.draws.of(training.probabilities, training.ids)[:, None]

        def scored(rule: Self) -> ScoredRows:
            return ScoredRows.from_ranks(rule.by_rank(p, u), ranks)

        level = self.aim.level(scored(self.fallback))
        rules = map(self._with_defaults, self.candidates(ranks, level))
        return min(rules, key=lambda rule: size_at(scored(rule), level))

    def _with_defaults(self, values: Mapping[str, float]) -> Self:
        return replace(self, given={**values, **self.given})


def _raps_candidates(ranks: Ints, level: float) -> list[dict[str, float]]:
    """No penalty on the fewest top classes that reach the coverage by themselves."""
    free = int(np.quantile(ranks, level, method="higher"))
    return [{"penalty": penalty, "free_classes": free} for penalty in (0.001, 0.01, 0.1, 0.2, 0.5)]


def _saps_candidates(ranks: Ints, level: float) -> list[dict[str, float]]:
    return [{"weight": hundredths / 100} for hundredths in (2, *range(5, 61, 5))]


def _tuning(untuned: Callable[..., Floats], candidates: Candidates) -> Callable[[Any], Any]:
    rule = resolve_rule(untuned)
    traits: dict[str, Any] = {"candidates": candidates, "untuned": rule.parameters}
    return define(TunedScores, rule.reference, by_default=False, **traits)


@_tuning(raps, _raps_candidates)
def raps_tuned(p: Floats, u: Floats, penalty: Tuned = None, free_classes: Tuned = None) -> Floats:
    """raps, tuned for the smallest sets at the coverage asked."""
    return raps(p, u, penalty, free_classes)


@_tuning(saps, _saps_candidates)
def saps_tuned(p: Floats, u: Floats, weight: Tuned = None) -> Floats:
    """saps, tuned for the smallest sets at the coverage asked."""
    return saps(p, u, weight)
