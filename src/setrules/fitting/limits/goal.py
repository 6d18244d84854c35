"""Fitting a least-cost rule under limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.base.splits import one_per_group
from setrules.curves.metrics import Sets
from setrules.fitting.expectation import chances_of_new_rows, expectation
from setrules.fitting.goal import Division, Goal, Solution
from setrules.fitting.limits.offers import refusal
from setrules.fitting.limits.problem import (
    check_range,
    observed_rates,
    pose,
)
from setrules.fitting.limits.rule import (
    FORMAT_VERSION,
    NEEDS,
    Ids,
    LimitRule,
    SavedRates,
    checked_confidence,
    untie,
)
from setrules.fitting.limits.solvers import calibrator
from setrules.fitting.selector import Record
from setrules.fitting.strata import Strata
from setrules.inputs.arguments import fraction
from setrules.inputs.reader import Needs
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True, kw_only=True)
class LimitsGoal(Goal):
    """What `fit_limits` is asked. `arguments` are its limits and costs, with None for no value."""

    arguments: Mapping[str, Any]
    seed: int

    @property
    def needs(self) -> Needs:
        return NEEDS

    @property
    def aim(self) -> Aim:
        error = self.arguments.get("error")
        return Aim() if error is None else Aim(coverage=1 - fraction("error", error))

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if value is not None}

    def check_rows(self, rows: LabelledRows) -> None:
        if rows.by is not None:
            raise InputError("Limits have no guarantee with `by`. Fit a rule for each subgroup.")

    def fit(self, division: Division) -> Solution:
        rows = division.cutting
        independent = rows
        if rows.groups is not None:
            independent = rows.take(one_per_group(rows.groups, self.seed))
        given = self.given
        rule = least_cost_rule(
            independent.probabilities,
            independent.labels,
            rows.classes,
            ids=independent.ids,
            seed=self.seed,
            **given,
        )
        if rule.confidence is None:
            given.pop("confidence", None)
        guarantee = rule.guarantee
        if rows.groups is not None:
            guarantee += (
                " They are one random row of each group, so this is for rows of new groups."
            )
        return Solution(
            selector=rule, goal=given, guarantee=guarantee, expected=_expected(rule, rows)
        )


def _expected(rule: LimitRule, rows: LabelledRows) -> dict[str, Any]:
    sets = Sets.from_mask(rule.select(rows), rows.labels)
    # A weight that was set on these rows covers them a little more often than new rows.
    by_class_weight = np.where(rule.class_weight_rests_on_a_row[rows.labels], 1.0, 0.0)
    chances = chances_of_new_rows(sets, Strata(rows, per_class=True), by_class_weight)
    if rule.common_weight_rests_on_a_row:
        overall = chances_of_new_rows(sets, Strata(rows, per_class=False), np.ones(len(rows)))
        chances = np.minimum(chances, overall)
    return expectation(sets, rows, chances) | {"rejection": rule.expected.rejection}


def least_cost_rule(
    probabilities: Floats,
    labels: Ints,
    classes: Sequence[object],
    *,
    calibration: str = "certified",
    confidence: float = 0.95,
    seed: int = 0,
    ids: Ids | None = None,
    **limits: Any,
) -> LimitRule:
    """The rule for independent rows, whose labels are column numbers."""
    problem = pose(classes, **limits)
    stated_confidence = checked_confidence(calibration, confidence)
    check_range(problem, stated_confidence)
    draws = Draws(seed).salted(probabilities, ids)
    untied = untie(probabilities, draws, ids)
    fit = calibrator(untied, labels, calibration, confidence, seed)
    prices = fit(problem)
    if prices is None:
        raise refusal(problem, fit, certified=calibration == "certified")
    rates = observed_rates(prices.sets(untied), labels, problem.rejection_size)
    weights = dict(zip(problem.classes, prices.weights.tolist(), strict=True))
    common = min(weights.values())
    return LimitRule(
        format_version=FORMAT_VERSION,
        classes=list(problem.classes),
        limits=problem.limits.by_name(problem.classes),
        calibration=calibration,
        confidence=stated_confidence,
        class_cost=problem.class_cost,
        weight=common,
        class_weights={name: weight for name, weight in weights.items() if weight != common},
        rejection_price=prices.rejection_price,
        rejection_size=prices.rejection_size,
        seed=seed,
        salt=draws.salt,
        uses_ids=ids is not None,
        rows=len(labels),
        expected=SavedRates(**rates.by_name(problem.classes)),
    )


def goal_for_refit(selector: LimitRule, record: Record) -> LimitsGoal:
    arguments = {name: value for name, value in record.goal.items() if name != "groups"}
    return LimitsGoal(arguments=arguments, seed=selector.seed)
