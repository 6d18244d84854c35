"""From a rule, a goal and labelled rows to a fitted rule."""

import warnings
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, InputWarning, TooFewRows
from setrules.curves.metrics import Sets
from setrules.fitting.checks import calibration_rows
from setrules.fitting.cut_rule import CutRule, tie_draws
from setrules.fitting.cuts import Cut, SubgroupCuts, best_tradeoff_cut, cost_threshold
from setrules.fitting.expectation import discounted_coverage, expectation
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal
from setrules.fitting.reference import reference_of, stratum_counts
from setrules.fitting.splits import count_groups, fold_masks, split_off
from setrules.fitting.surprises import warn_of_surprises
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS, Rule

_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class Procedure:
    """Everything that `fit_rule` is told, apart from the rows."""

    rule: Rule
    goal: Goal
    break_ties: bool = False

    def __post_init__(self) -> None:
        self.goal.check(self.rule)
        if self.break_ties and self.goal.coverage is None and self.goal.mean_size is None:
            raise InputError("Ties can be broken only for a coverage or a mean size.")

    def fit(self, rows: LabelledRows) -> FittedRule:
        """The rule at its cut, with what to expect of it."""
        if rows.by is not None and self.goal.coverage is None:
            raise InputError("`by` gives each subgroup a guarantee, so it needs a coverage.")
        rows, single = calibration_rows(rows, self.break_ties or "draws" in self.rule.needs)
        rule = replace(self.rule, draws=self.rule.draws.salted(rows.probabilities, rows.ids))
        selector, rest = replace(self, rule=rule).selector(rows)
        # Only the warnings about a guarantee need all the scores at once.
        scores = None if self.goal.coverage is None else selector.rule.scores(rest)
        expected = self._expected(selector, rest, scores)
        warn_of_surprises(selector, self.goal, self.break_ties, rest, scores, expected["mean_size"])
        guarantee = self.goal.guarantee(selector.rule, rows)
        uses_ids = rows.ids is not None and selector.randomised
        features = rows.feature_names if selector.rule.needs_features else None
        reference = reference_of(rows, rule.draws.seed, stratum_counts(rest, self.goal.per_class))
        described = rows.classes, self.goal.given, guarantee, expected
        return FittedRule(*described, selector, uses_ids, single, features, _reference=reference)

    def selector(self, rows: LabelledRows) -> tuple[CutRule, LabelledRows]:
        """The rule at its cut, and those of the rows from which the rule did not learn."""
        rule, rows = self._learned(rows)
        costs, threshold = self.goal.costs, self.goal.threshold
        cut: Cut | SubgroupCuts
        if costs is not None or threshold is not None or not rule.has_threshold:
            t = float(threshold or 0.0) if costs is None else cost_threshold(rule, *costs)
            rule, cut = rule.at(t), Cut(t)
        else:
            draws = tie_draws(rule, rows, self.break_ties)
            cut = self.goal.calibrated_cut(rule.scored(rows), rows, draws, rule.draws.seed)
        return CutRule(rule, cut, rows.take(np.arange(len(rows))[:_SAMPLE_ROWS])), rows

    def _learned(self, rows: LabelledRows) -> tuple[Rule, LabelledRows]:
        """Learn from up to a third of the rows. To set the cut on these would void a guarantee."""
        rule, needed = self.rule.aimed_at(self.goal.aim), self.goal.rows_needed
        if not rule.learns:
            return rule, rows
        fallback = rule.fallback
        n, count = len(rows), count_groups(len(rows), rows.groups)
        spare = min(
            count // 3, count - needed, -(-rule.enough_rows(len(rows.classes)) * count // n)
        )
        training, rest = split_off(n, max(spare, 0), rule.draws.seed, rows.groups)
        if fallback and (len(training) < FEWEST_TUNING_ROWS or self._starves_a_cut(rows, rest)):
            warnings.warn(rule.fallback_warning, InputWarning, stacklevel=5)
            return fallback, rows
        if spare < 1:
            raise TooFewRows(
                f"Too few rows: {rule.name} learns from up to a third of them, and this goal needs "
                f"at least {needed} others. There are {count}."
            )
        return rule.fit(rows.take(training)), rows.take(rest)

    def _starves_a_cut(self, rows: LabelledRows, rest: Ints) -> bool:
        """Whether tuning would leave a class or a subgroup too few rows for a cut of its own."""
        if not self.goal.per_class and rows.by is None:
            return False
        # A guarantee per class is conditional on the labels, so they may be read here.
        counts = (stratum_counts(x, self.goal.per_class).values() for x in (rows, rows.take(rest)))
        before, after = (sum(n >= self.goal.rows_needed for n in chain(*x)) for x in counts)
        return after < before

    def _expected(
        self, selector: CutRule, rows: LabelledRows, scores: Floats | None
    ) -> dict[str, Any]:
        if self.goal.best_tradeoff:
            return expectation(_tradeoff_out_of_fold(selector.rule, rows), rows)
        sets = Sets.from_mask(selector.select(rows, scores), rows.labels)
        expected = expectation(sets, rows)
        if rows.groups is None and (self.goal.per_class or rows.by is not None):
            strata = rows.labels * self.goal.per_class
            if rows.by is not None:
                strata = strata + len(rows.classes) * np.unique(rows.by, return_inverse=True)[1]
            expected |= discounted_coverage(
                sets, self._cut_by_one_row(selector, rows, strata), strata
            )
        return expected

    def _cut_by_one_row(self, selector: CutRule, rows: LabelledRows, strata: Ints) -> Bools:
        """The strata whose cut rests on a single row. One in a tie would stand without it."""
        thresholds = np.broadcast_to(
            selector.cut.for_rows(rows.by).threshold, rows.probabilities.shape
        )[np.arange(len(rows)), rows.labels]
        at_cut = (selector.rule.scored(rows).true_scores == thresholds) & np.isfinite(thresholds)
        counts = np.bincount(strata, at_cut)
        return (counts == 1) | ((counts > 1) & self.break_ties)


def _tradeoff_out_of_fold(rule: Rule, rows: LabelledRows) -> Sets:
    """Each row's set at the best trade-off of other rows, since its own would flatter it."""
    if count_groups(len(rows), rows.groups) < 2:
        raise InputError("The best trade-off needs at least 2 rows, and with groups 2 groups.")
    scored = rule.scored(rows)
    sizes, covered = np.empty(len(rows), dtype=np.intp), np.empty(len(rows), dtype=bool)
    for held in fold_masks(len(rows), rule.draws.seed, rows.groups):
        cut = best_tradeoff_cut(scored.take(~held))
        sizes[held], covered[held] = scored.take(held).sets_at(cut.strict_threshold)
    return Sets(sizes, covered, rows.labels)
