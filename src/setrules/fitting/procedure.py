"""From a rule, a goal and labelled rows to a fitted rule."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Ints
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.curves.metrics import Sets
from setrules.fitting.checks import calibration_rows
from setrules.fitting.cut_rule import CutRule
from setrules.fitting.cuts import Cut, SubgroupCuts, best_tradeoff_cut, cost_threshold
from setrules.fitting.expectation import discounted_coverage, expectation
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goals import Goal
from setrules.fitting.reference import reference_of, stratum_counts
from setrules.fitting.scoring import Scoring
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
        randomised = self.break_ties or "draws" in self.rule.needs
        rows, single = calibration_rows(rows, randomised, self.rule.reads_single)
        rule = replace(self.rule, draws=self.rule.draws.salted(rows.probabilities, rows.ids))
        selector, scoring = replace(self, rule=rule).selector(rows)
        sets = self._sets(selector, scoring)
        expected = self._expected(sets, selector, scoring)
        warn_of_surprises(selector, self.goal, scoring, sets, expected["mean_size"])
        guarantee = self.goal.guarantee(selector.rule, rows)
        uses_ids = rows.ids is not None and selector.randomised
        features = rows.feature_names if selector.rule.needs_features else None
        counts = stratum_counts(scoring.rows, self.goal.per_class)
        reference = reference_of(rows, rule.draws.seed, counts)
        described = rows.classes, self.goal.given, guarantee, expected
        return FittedRule(*described, selector, uses_ids, single, features, _reference=reference)

    def selector(self, rows: LabelledRows) -> tuple[CutRule, Scoring]:
        """The rule at its cut, and its scores for the rows from which it did not learn."""
        rule, rows = self._learned(rows)
        goal, scoring = self.goal, Scoring(rule, rows, self.goal.per_class, self.break_ties)
        cut: Cut | SubgroupCuts
        if goal.coverage is not None:
            cut = goal.guaranteed_cut(scoring.true_scores, rows, scoring.draws, rule.draws.seed)
        elif goal.mean_size is not None or goal.best_tradeoff:
            cut = goal.calibrated_cut(scoring.table, rows, scoring.draws)
        else:
            costs = goal.costs
            t = float(goal.threshold or 0.0) if costs is None else cost_threshold(rule, *costs)
            rule, cut = rule.at(t), Cut(t)
        return CutRule(rule, cut, rows.take(np.arange(len(rows))[:_SAMPLE_ROWS])), scoring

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
            warn(rule.fallback_warning)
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

    def _sets(self, selector: CutRule, scoring: Scoring) -> Sets:
        if self.goal.best_tradeoff:
            return _tradeoff_out_of_fold(scoring)
        if self.goal.coverage is None and self.goal.mean_size is None:  # nothing is scored yet
            return Sets.from_mask(selector.select(scoring.rows), scoring.rows.labels)
        return scoring.sets(selector.cut)

    def _expected(self, sets: Sets, selector: CutRule, scoring: Scoring) -> dict[str, Any]:
        rows = scoring.rows
        expected = expectation(sets, rows)
        if rows.groups is None and (self.goal.per_class or rows.by is not None):
            strata = rows.labels * self.goal.per_class
            if rows.by is not None:
                strata = strata + len(rows.classes) * np.unique(rows.by, return_inverse=True)[1]
            expected |= discounted_coverage(
                sets, _cut_by_one_row(selector, scoring, strata), strata
            )
        return expected


def _cut_by_one_row(selector: CutRule, scoring: Scoring, strata: Ints) -> Bools:
    """The strata whose cut rests on a single row. One in a tie would stand without it."""
    thresholds = scoring.of_true_class(selector.cut.for_rows(scoring.rows.by).threshold)
    counts = np.bincount(strata, (scoring.true_scores == thresholds) & np.isfinite(thresholds))
    return (counts == 1) | ((counts > 1) & scoring.break_ties)


def _tradeoff_out_of_fold(scoring: Scoring) -> Sets:
    """Each row's set at the best trade-off of other rows, since its own would flatter it."""
    rows, scored = scoring.rows, scoring.table
    if count_groups(len(rows), rows.groups) < 2:
        raise InputError("The best trade-off needs at least 2 rows, and with groups 2 groups.")
    sizes, covered = np.empty(len(rows), dtype=np.intp), np.empty(len(rows), dtype=bool)
    for held in fold_masks(len(rows), scoring.rule.draws.seed, rows.groups):
        cut = best_tradeoff_cut(scored.take(~held))
        sizes[held], covered[held] = scored.take(held).sets_at(cut.strict_threshold)
    return Sets(sizes, covered, rows.labels)
