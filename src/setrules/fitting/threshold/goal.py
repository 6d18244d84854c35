"""From a rule, a goal and labelled rows to a fitted rule."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints, count_per_row
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.splits import count_groups, fold_masks, split_off
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import summarise
from setrules.fitting.expectation import chances_of_new_rows, expectation
from setrules.fitting.fitted import FittedRule
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.cuts import (
    Cut,
    SubgroupCuts,
    best_tradeoff_cut,
    cost_threshold,
    mean_cost,
    mean_size_cut,
)
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.surprises import warn_of_surprises
from setrules.fitting.threshold.target import Target
from setrules.inputs.arguments import calibration_rows, with_rounded_features
from setrules.rules.precision import tied_columns
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS, Rule

_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class Procedure:
    """Everything that `fit_rule` is told, apart from the rows."""

    rule: Rule
    goal: Target
    break_ties: bool | None = None

    def __post_init__(self) -> None:
        self.goal.check(self.rule)
        if self.break_ties and self.goal.coverage is None and self.goal.mean_size is None:
            raise InputError("Ties can be broken only for a coverage or a mean size.")

    def fit(self, rows: LabelledRows) -> FittedRule:
        """The rule at its cut, with what to expect of it."""
        if rows.by is not None and self.goal.coverage is None:
            raise InputError("`by` gives each subgroup a guarantee, so it needs a coverage.")
        may_break_ties = self.break_ties or (self.break_ties is None and self.goal.coverage)
        randomised = bool(may_break_ties) or "draws" in self.rule.needs
        rows, single = calibration_rows(rows, randomised, self.rule.reads_single)
        tied_features = tied_columns(rows.features) if self.rule.needs_features else ()
        rows = with_rounded_features(rows, tied_features)
        rule = replace(self.rule, draws=self.rule.draws.salted(rows.probabilities, rows.ids))
        selector, scoring, sets = replace(self, rule=rule).selector(rows)
        expected = self._expected(sets, selector, scoring)
        warn_of_surprises(selector, self.goal, scoring, sets, self.break_ties)
        guarantee = self.goal.guarantee(selector.rule, rows)
        uses_ids = rows.ids is not None and selector.randomised
        features = rows.feature_names if selector.rule.needs_features else None
        counts = scoring.strata.units if scoring.strata.is_divided else {}
        reference = summarise(rows, rule.draws.seed, counts)
        described = rows.classes, self.goal.given, guarantee, expected
        return FittedRule(
            *described,
            selector,
            uses_ids,
            single,
            features,
            _reference=reference,
            _single_features=tied_features,
        )

    def selector(self, rows: LabelledRows) -> tuple[ThresholdRule, Scoring, Sets]:
        """The rule at its cut, with the scores and sets of the rows from which it did not learn."""
        rule, rows = self._learned(rows)
        goal, scoring = self.goal, Scoring(rule, rows, self.goal.per_class)
        cut: Cut | SubgroupCuts
        if goal.coverage is not None:
            cut, sets = goal.chosen_cut(scoring, self.break_ties)
        elif goal.mean_size is not None:
            cut = mean_size_cut(scoring.table.scores, goal.mean_size, bool(self.break_ties))
            sets = scoring.sets(cut)
        elif goal.best_tradeoff:
            cut = best_tradeoff_cut(scoring.table)
            sets = _tradeoff_out_of_fold(scoring)
        else:
            costs = goal.costs
            t = float(goal.threshold or 0.0) if costs is None else cost_threshold(rule, *costs)
            rule, cut = rule.at(t), Cut.above(t)
            sets = Sets.from_mask(ThresholdRule(rule, cut).select(rows), rows.labels)
        return (
            ThresholdRule(rule, cut, rows.take(np.arange(len(rows))[:_SAMPLE_ROWS])),
            scoring,
            sets,
        )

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
            if self.goal.costs is None:  # whose recalibration nobody need have asked for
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
        parts = (Strata(x, self.goal.per_class).parts for x in (rows, rows.take(rest)))
        before, after = (sum(one.units >= self.goal.rows_needed for one in x) for x in parts)
        return after < before

    def _expected(self, sets: Sets, selector: ThresholdRule, scoring: Scoring) -> dict[str, Any]:
        if self.goal.coverage is not None:
            chances = chances_of_new_rows(sets, scoring.strata, _rests_on_a_row(selector, scoring))
            return expectation(sets, scoring.rows, chances)
        expected = expectation(sets, scoring.rows)
        if self.goal.costs is not None:
            n_classes = len(scoring.rows.classes)
            expected["cost"] = mean_cost(sets, n_classes, selector.rule, *self.goal.costs)
        return expected


def _rests_on_a_row(selector: ThresholdRule, scoring: Scoring) -> Floats:
    """For each calibration row, the chance that its cut is the score of a single row.

    A cut in a tie would stand without any one row, and so would one that keeps everything.
    """
    cut = selector.cut.for_rows(scoring.rows.by)
    draws = scoring.draws_for(selector.cut)
    stratum = scoring.strata.of_row

    def is_one_row(threshold: float | Floats, ties_kept: float | Floats) -> Bools:
        at_cut = (scoring.true_scores == scoring.of_true_class(threshold)) & np.isfinite(
            scoring.true_scores
        )
        if draws is not None:
            at_cut &= draws == scoring.of_true_class(ties_kept)
        return np.bincount(stratum, at_cut)[stratum] == 1

    higher_share = scoring.of_true_class(cut.higher_share)
    of_lower = np.where(is_one_row(cut.threshold, cut.ties_kept), 1 - higher_share, 0)
    of_higher = np.where(is_one_row(cut.higher_threshold, cut.higher_ties_kept), higher_share, 0)
    return of_lower + of_higher


def _tradeoff_out_of_fold(scoring: Scoring) -> Sets:
    """Each row's set at the best trade-off of other rows, since its own would flatter it."""
    rows, scored = scoring.rows, scoring.table
    if count_groups(len(rows), rows.groups) < 2:
        raise InputError("The best trade-off needs at least 2 rows, and with groups 2 groups.")
    sizes, covered = np.empty(len(rows), dtype=np.intp), np.empty(len(rows), dtype=bool)
    for held in fold_masks(len(rows), scoring.rule.draws.seed, rows.groups):
        cut = best_tradeoff_cut(scored.take(~held))
        sizes[held] = count_per_row(cut.keeps(scored.scores[held]))
        covered[held] = cut.keeps(scored.true_scores[held, None])[:, 0]
    return Sets(sizes, covered, rows.labels)
