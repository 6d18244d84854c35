"""From a rule, a goal and labelled rows to a rule at a fixed cut."""

import warnings
from dataclasses import dataclass

import numpy as np

from setrules.api.rows import LabelledRows
from setrules.base.arrays import Bools, Ints
from setrules.base.errors import InputError, InputWarning
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.cut_rule import CutRule, tie_draws
from setrules.fitting.cuts import best_tradeoff_cut
from setrules.fitting.goals import Goal
from setrules.fitting.tuning import fold_masks, shuffled, tuned_on, tuning_limit
from setrules.rules.named_rules import lacks_lambda, scored
from setrules.rules.registry import Rule

_FEWEST_TUNING_ROWS = 30


@dataclass(frozen=True)
class Calibration:
    """How to calibrate: everything that `fit_rule` is told, apart from the rows."""

    rule: Rule
    goal: Goal
    keep_top: bool = False
    break_ties: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self.goal.check(self.rule)
        if self.break_ties and self.goal.coverage is None and self.goal.mean_size is None:
            raise InputError("Ties can be broken only for a coverage or a mean size.")

    def fit(self, rows: LabelledRows) -> tuple[CutRule, LabelledRows]:
        """The calibrated rule, and those of the rows that did not tune it."""
        rule = self.rule
        if lacks_lambda(rule):
            rule, rows = self._tuned(rows)
        if self.goal.needs_rows:
            draws = tie_draws(rows, self.seed, self.break_ties)
            cut = self.goal.calibrated_cut(rows, scored(rule, rows, self.seed), draws)
        else:
            cut = self.goal.fixed_cut(rule)
        return CutRule(rule, cut, self.keep_top, self.seed), rows

    def tradeoff_out_of_fold(self, rule: Rule, rows: LabelledRows) -> tuple[Ints, Bools]:
        """Sizes and coverage at the best trade-off of other rows: a row's own would flatter it."""
        if len(rows) < 2:
            raise InputError("The best trade-off needs at least 2 rows.")
        scores = scored(rule, rows, self.seed)
        sizes, covered = np.empty(len(rows), dtype=np.intp), np.empty(len(rows), dtype=bool)
        for held in fold_masks(len(rows), self.seed):
            cut = best_tradeoff_cut(_take(scores, ~held))
            sizes[held], covered[held] = _take(scores, held).sets_at(cut.strict_threshold)
        return sizes, covered

    def _tuned(self, rows: LabelledRows) -> tuple[Rule, LabelledRows]:
        """Tune PE on up to a third of the rows. To calibrate on these would void a guarantee."""
        if self.goal.costs is not None:  # Prop. 2: Ha's rule has the least cost
            return self.rule.with_parameters(lam=-np.inf), rows
        spare = min(len(rows) // 3, len(rows) - self.goal.rows_needed, tuning_limit(rows))
        tuning, rest = np.split(shuffled(len(rows), self.seed), [max(spare, 0)])
        if spare < _FEWEST_TUNING_ROWS or self._starves_a_class(rows, rest):
            warnings.warn(
                "There are too few rows to spare for tuning the lambda of pe. It is set to -inf, "
                "which gives the rule ha.",
                InputWarning,
                stacklevel=4,
            )
            return self.rule.with_parameters(lam=-np.inf), rows
        return tuned_on(self.rule, rows, tuning), rows.take(np.sort(rest))

    def _starves_a_class(self, rows: LabelledRows, rest: Ints) -> bool:
        """Reading the labels here is safe: a guarantee per class is conditional on them."""
        if not self.goal.per_class:
            return False
        before, after = (
            np.count_nonzero(np.bincount(labels) >= self.goal.rows_needed)
            for labels in (rows.labels, rows.labels[rest])
        )
        return bool(after < before)


def _take(scores: ScoredRows, rows: Bools) -> ScoredRows:
    return ScoredRows(scores.scores[rows], scores.true_scores[rows], scores.correct[rows])
