"""Fitting a rule's threshold to a target."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from setrules.base.errors import InputError
from setrules.curves.metrics import Sets
from setrules.fitting.expectation import (
    expectation,
    weighted_expectation,
)
from setrules.fitting.goal import Division, Goal, Solution
from setrules.fitting.selector import Record
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.class_mix import ClassMix, check_for_class_mix, guarantee_under_mix
from setrules.fitting.threshold.cross_fitting import cross_fitted_scoring, guarantee_without_proof
from setrules.fitting.threshold.cuts import (
    Cut,
    SubgroupCuts,
    best_tradeoff_cut,
    cost_threshold,
    costs_of_rows,
    mean_size_cut,
)
from setrules.fitting.threshold.optimism import chances_of_coverage, tradeoff_sets_out_of_fold
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.surprises import warn_of_surprises
from setrules.fitting.threshold.target import Target
from setrules.inputs.reader import Needs, with_class_weights
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer

_SAMPLE_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class ThresholdGoal(Goal):
    """What `fit_rule` is asked."""

    rule: Rule
    target: Target
    break_ties: bool | None = None
    cross_fit: bool = False
    class_mix: Any = None

    def __post_init__(self) -> None:
        self.target.check(self.rule)
        if self.break_ties and self.target.coverage is None and self.target.mean_size is None:
            raise InputError("Ties can be broken only for a coverage or a mean size.")
        if self.cross_fit and self.target.confidence is not None:
            raise InputError(
                "Cross-fitting has no proof, so it cannot give a confidence. Leave out one of them."
            )
        if self.class_mix is not None:
            check_for_class_mix(self.target, self.cross_fit)

    @property
    def seed(self) -> int:  # type: ignore[override]
        return self.rule.draws.seed

    @property
    def needs(self) -> Needs:
        may_break_ties = self.break_ties
        if may_break_ties is None:
            may_break_ties = self.target.coverage is not None
        only_scores_rows = not self.rule.learns and self.class_mix is None
        return Needs(
            draws=bool(may_break_ties) or "draws" in self.rule.needs,
            defers_rounding=only_scores_rows and scorer(self.rule).defers_rounding,
        )

    @property
    def aim(self) -> Aim:
        return self.target.aim

    @property
    def default_recalibration(self) -> str:
        """Costs take the probabilities at face value, and a map costs cross-fitting no rows."""
        return "auto" if self.cross_fit or self.target.costs is not None else "none"

    @property
    def learner(self) -> Rule | None:
        return self._aimed_rule if self._aimed_rule.learns else None

    @property
    def rows_needed(self) -> int:
        return self.target.rows_needed

    def can_do_with(self, rest: LabelledRows, rows: LabelledRows) -> bool:
        """A guarantee per class is conditional on the labels, so they may be read here."""

        def n_cuts(part: LabelledRows) -> int:
            strata = Strata(part, self.target.per_class).parts
            return sum(stratum.units >= self.rows_needed for stratum in strata)

        return n_cuts(rest) == n_cuts(rows)

    def check_rows(self, rows: LabelledRows) -> None:
        if rows.by is not None and self.target.coverage is None:
            raise InputError("`by` gives each subgroup a guarantee, so it needs a coverage.")
        if self.class_mix is not None and (rows.by is not None or rows.groups is not None):
            raise InputError("A class mix has no guarantee with groups or `by`. Leave out one.")

    def fit(self, division: Division) -> Solution:
        draws = self.rule.draws.salted(division.rows.probabilities, division.rows.ids)
        salted = replace(self, rule=replace(self.rule, draws=draws))
        mix = None
        if self.class_mix is not None:
            mix = ClassMix.of(self.class_mix, division.rows)
        if mix and division.class_weights is None:
            cutting = with_class_weights(division.cutting, mix.weights)
            division = replace(division, cutting=cutting, class_weights=mix.weights)
        scoring = salted.scoring(division)
        if mix and not self.target.per_class:  # a cut per class holds under any mix
            scoring = mix.weighing(scoring)
        cut, sets = salted.cut(scoring, division)
        sample = scoring.rows.take(np.arange(min(len(scoring.rows), _SAMPLE_ROWS)))
        selector = ThresholdRule(scoring.rule, cut, sample)
        warn_of_surprises(selector, self.target, scoring, sets, self.break_ties)
        return Solution(
            selector=selector,
            goal=self._given(division, mix),
            guarantee=self._guarantee(scoring, division),
            expected=self._expected(sets, cut, scoring, mix),
            units=scoring.strata.units if scoring.strata.is_divided else {},
            class_weights=division.class_weights,
        )

    def scoring(self, division: Division) -> Scoring:
        """Let the rule learn, and return it with its scores for the rows that set the cut."""
        rule = self._aimed_rule
        if division.cross_fitted:
            return cross_fitted_scoring(self._at_threshold(rule), division, self.target.per_class)
        if rule.learns and division.teaching is not None:
            rule = rule.fit(division.teaching)
        elif rule.learns:
            assert rule.fallback is not None
            rule = rule.fallback
        return Scoring(self._at_threshold(rule), division.cutting, self.target.per_class)

    def cut(self, scoring: Scoring, division: Division) -> tuple[Cut | SubgroupCuts, Sets]:
        """The cut that meets the target, and the sets of the scored rows."""
        target = self.target
        if target.coverage is not None:
            break_ties = self.break_ties
            if break_ties is None and division.cross_fitted:
                break_ties = True
            return target.chosen_cut(scoring, break_ties)
        if target.mean_size is not None:
            cut = mean_size_cut(
                scoring.table.scores, target.mean_size, break_ties=bool(self.break_ties)
            )
            return cut, scoring.sets(cut)
        if target.best_tradeoff:
            return best_tradeoff_cut(scoring.table), tradeoff_sets_out_of_fold(scoring)
        cut = Cut.above(self._fixed_threshold(scoring.rule) or 0.0)
        if scoring.known:
            return cut, scoring.sets(cut)
        mask = ThresholdRule(scoring.rule, cut).select(scoring.rows)
        return cut, Sets.from_mask(mask, scoring.rows.labels)

    @cached_property
    def _aimed_rule(self) -> Rule:
        return self.rule.aimed_at(self.aim)

    def _at_threshold(self, rule: Rule) -> Rule:
        threshold = self._fixed_threshold(rule)
        return rule if threshold is None else rule.at(threshold)

    def _fixed_threshold(self, rule: Rule) -> float | None:
        """The threshold, if it does not depend on the rows."""
        if self.target.costs is not None:
            return cost_threshold(rule, *self.target.costs)
        return None if self.target.threshold is None else float(self.target.threshold)

    def _given(self, division: Division, mix: ClassMix | None) -> dict[str, Any]:
        given = self.target.given
        if self.break_ties is not None:
            given["break_ties"] = bool(self.break_ties)
        if division.cross_fitted:
            given["cross_fit"] = True
        if mix:
            given["class_mix"] = mix.shares
        return given

    def _guarantee(self, scoring: Scoring, division: Division) -> str:
        guarantee = self.target.guarantee(scoring.rule, scoring.rows)
        coverage = self.target.coverage
        if coverage is not None and division.cross_fitted:
            return guarantee_without_proof(coverage, guarantee)
        if coverage is not None and scoring.class_weights is not None:
            return guarantee_under_mix(coverage)
        return guarantee

    def _expected(
        self, sets: Sets, cut: Cut | SubgroupCuts, scoring: Scoring, mix: ClassMix | None
    ) -> dict[str, Any]:
        rows = scoring.rows
        chances = None
        if self.target.coverage is not None:
            chances = chances_of_coverage(sets, cut, scoring)
        if mix is None:
            weights = None
            expected = expectation(sets, rows, chances)
        else:
            weights = np.array(mix.weights)[rows.labels]
            expected = weighted_expectation(sets, rows, chances, weights)
        if self.target.costs is not None:
            costs = costs_of_rows(sets, len(rows.classes), scoring.rule, *self.target.costs)
            expected["cost"] = float(np.average(costs, weights=weights))
        return expected


def goal_for_refit(selector: ThresholdRule, record: Record) -> ThresholdGoal:
    asked = record.goal
    names = [field.name for field in fields(Target)]
    target = Target(**{name: asked[name] for name in names if name in asked})
    if target.coverage is None and target.mean_size is None and not target.best_tradeoff:
        raise InputError(
            "No rows set this rule's cut, so new rows cannot move it. Fit it again, to learn a new "
            "map or to give it another goal."
        )
    break_ties = asked.get("break_ties")
    if target.mean_size is not None and selector.cut.is_random:
        break_ties = True  # files of format 2 do not record it
    return ThresholdGoal(
        rule=replace(selector.rule, draws=Draws(selector.rule.draws.seed)),
        target=target,
        break_ties=break_ties,
        class_mix=asked.get("class_mix"),
    )
