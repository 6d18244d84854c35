"""Several rules on one table of posteriors, which also holds the rows that they learn from."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError, InputWarning, TooFewRows
from setrules.base.seeds import derive_seed
from setrules.compare.best import leader
from setrules.compare.evaluator import Evaluator, areas
from setrules.curves.bootstrap import Resamples, interval
from setrules.curves.exact import AREAS, MEAN_SIZES, first_reaching
from setrules.curves.metrics import Sets
from setrules.curves.normal_limit import influences, normal_noise
from setrules.curves.outcomes import Nested, Outcome
from setrules.fitting.cut_rule import tie_draws
from setrules.fitting.expectation import measure
from setrules.fitting.goals import Goal
from setrules.fitting.guarantees import describe_level
from setrules.fitting.procedure import Procedure
from setrules.fitting.splits import FOLDS, fold_masks, shuffled
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule

MOST_RESAMPLED_CELLS = 50_000

Result = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """Rules are scored one at a time, so that only one rule's scores are in memory."""

    rows: LabelledRows
    rules: Sequence[Rule]
    mean_size: float
    goals: Sequence[Goal]
    break_ties: bool
    replicates: int
    seed: int

    def run(self) -> Result:
        """What `compare_rules` returns, with the corners of each distinct rule's `curve`."""
        n, seed = len(self.rows), derive_seed(self.seed, "bootstrap")
        large = self.rows.probabilities.size > MOST_RESAMPLED_CELLS
        by_limit = large and all(rule.nested for rule in self.rules)
        resamples = None if by_limit else Resamples(n, self.replicates, seed)
        replicates: dict[str, Floats] = {}
        results: dict[str, Result] = {}
        distinct: list[Rule] = []
        for rule in self.rules:
            if not rule.has_threshold:
                results[rule.name] = {**dict.fromkeys(AREAS), "point": self._point(rule)}
            elif twin := next(filter(rule.same_as, distinct), None):
                results[rule.name] = {**results[twin.name], "same_as": twin.name}
            else:
                distinct.append(rule)
                results[rule.name], replicates[rule.name] = self._measured(rule, resamples)
        errors = int(np.count_nonzero(~self.rows.correct))
        naucs = {rule.name: results[rule.name]["nauc"] for rule in distinct}
        if by_limit and naucs:
            noise = normal_noise(list(replicates.values()), self.replicates, seed)
            replicates = {name: naucs[name] + own for name, own in zip(naucs, noise, strict=True)}
        best, standings = leader(naucs, replicates, errors)
        for name, result in results.items():
            if (ranked_as := result.get("same_as", name)) in naucs:
                result["nauc_interval"] = np.minimum(interval(replicates[ranked_as]), 1)
                result.update(standings.get(ranked_as, {}))
        summary = {"rows": n, "classes": list(self.rows.classes), "accuracy": (n - errors) / n}
        method = "normal limit of the bootstrap" if by_limit else "bootstrap"
        return {**summary, "method": method, "best": best, "rules": results}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.rows, self._folds)

    @cached_property
    def _ha(self) -> tuple[Floats, Floats]:
        """Only the corners are kept: an evaluator of its own lets go of the scores."""
        return Evaluator(self.rows, self._folds).ha.curve.points

    def _folds(self, rule: Rule) -> Iterator[Fold]:
        """Each fifth of the rows is scored by a fit on the others."""
        if len(self.rows) < 2 and not rule.fallback:
            raise InputError(f"The rule {rule.name} learns from other rows, and there is only one.")
        order = shuffled(len(self.rows), derive_seed(self.seed, "tuning"))
        for held in fold_masks(len(self.rows), self.seed):
            training = order[~held[order]][: rule.enough_rows(len(self.rows.classes))]
            yield Fold(self.rows.take(training), self.rows.take(held), held)

    def _measured(self, rule: Rule, resamples: Resamples | None) -> tuple[Result, Floats]:
        """The rule's figures, and its area in each resample or else each row's influence on it."""
        outcome, n = self._evaluator.outcome(rule), len(self.rows)
        if isinstance(outcome, Nested):
            noise = resamples.areas(outcome.rows) if resamples else influences(outcome.rows)
        elif resamples:
            noise = outcome.resampled_areas(resamples)["nauc"]
        # Ties are broken at random, or rules such as topk could not reach the common size.
        draws = (np.random.default_rng(derive_seed(self.seed, "ties")).permutation(n) + 0.5) / n
        sets = self._evaluator.sets_within(outcome, self.mean_size, draws)
        curve = outcome.curve
        result = {
            **areas(outcome),
            "coverage_at_size": {f"{s:g}": float(curve.coverage_at_size(s)) for s in MEAN_SIZES},
            "at_mean_size": {"target": self.mean_size, **self._measure(sets)},
            "curve": dict(zip(("mean_size", "coverage"), curve.points, strict=True)),
        }
        for key, values in outcome.tuned.items():
            result[key] = [
                str(x) if x in (np.inf, -np.inf) else x for x in values
            ]  # JSON has no infinity
        if self.goals:
            result["calibrated"] = [self._calibrated(rule, outcome, goal) for goal in self.goals]
        return result, noise

    def _point(self, rule: Rule) -> Result:
        point = self._measure(self._evaluator.only_sets(rule))
        return {**point, "ha_coverage": float(np.interp(point["mean_size"], *self._ha))}

    def _calibrated(self, rule: Rule, outcome: Outcome, goal: Goal) -> Result:
        level = goal.coverage or 0.0
        at_target = float(outcome.curve.size_at_coverage(level))
        result = {"target": level, "mean_size_at_target": at_target}
        try:
            measured = self._measure(self._out_of_fold(rule, outcome, goal))
        except TooFewRows:
            warnings.warn(_too_few(goal), InputWarning, stacklevel=2)
            return {**result, "coverage": None, "mean_size": None, "note": _too_few(goal)}
        ha_size = first_reaching(*self._ha, np.array([measured["coverage"]]))[0]
        return {**result, **measured, "ha_mean_size": float(ha_size)}

    def _out_of_fold(self, rule: Rule, outcome: Outcome, goal: Goal) -> Sets:
        """Each fifth's sets from the rule as `fit_rule` fits it on the other rows."""
        n, parts = len(self.rows), fold_masks(len(self.rows), self.seed)
        if n * (FOLDS - 1) // FOLDS < goal.rows_needed:
            raise TooFewRows
        if isinstance(outcome, Nested) and not rule.learns:
            draws = tie_draws(rule, self.rows, self.break_ties)
            return self._evaluator.calibrated(outcome, goal, parts, draws)
        # The other rows' scores came from fits that saw this fifth, so the rule is fitted anew.
        procedure = Procedure(rule, goal, self.break_ties)
        mask = np.empty(self.rows.probabilities.shape, dtype=bool)
        for held in parts:
            mask[held] = procedure.selector(self.rows.take(~held))[0].select(self.rows.take(held))
        return Sets.from_mask(mask, self.rows.labels)

    def _measure(self, sets: Sets) -> Result:
        return measure(sets, len(self.rows.classes))


def _too_few(goal: Goal) -> str:
    total = -(-goal.rows_needed * FOLDS // (FOLDS - 1))
    each = " of each class" if goal.per_class else ""
    return (
        f"Too few rows: {describe_level(goal.coverage or 0.0, goal.confidence)} needs at least "
        f"{goal.rows_needed} calibration rows{each}, and so {total} here, where a fifth is "
        "held out. This level is left out."
    )
