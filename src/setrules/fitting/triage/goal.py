"""Fitting a triage rule to its limits."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.errors import InputError, warn
from setrules.base.splits import count_groups, one_per_group, shuffled
from setrules.base.storage import plain
from setrules.base.wording import stated_percent
from setrules.curves.metrics import Sets
from setrules.fitting.expectation import by_action, expectation, unknown_rows
from setrules.fitting.goal import Division, Goal, Solution
from setrules.fitting.selector import HAND_OFF, Record
from setrules.fitting.triage.certificate import certified_rule, planning_rows
from setrules.fitting.triage.rule import NEEDS, Leaders, TriageRule
from setrules.inputs.arguments import SMALLEST_FRACTION, fraction
from setrules.inputs.reader import Needs
from setrules.rules.rows import LabelledRows

_USUAL_SIZE = 3


@dataclass(frozen=True, kw_only=True)
class TriageGoal(Goal):
    """What `fit_triage` is asked. The rows that had the `unknown_label` have the label c."""

    answer_error: float
    list_error: float | None
    max_size: int | None
    confidence: float
    unknown_label: str | int | None
    seed: int

    def __post_init__(self) -> None:
        for name in ("answer_error", "list_error", "confidence"):
            value = getattr(self, name)
            if name == "list_error" and value is None:
                continue
            if fraction(name, value) < SMALLEST_FRACTION:
                raise InputError(f"{name} must be at least {SMALLEST_FRACTION:g}, not {value:g}.")
        if self.max_size is not None and self.list_error is None:
            raise InputError(
                "A size for the lists needs a limit on their error: --max-list-error (in Python, "
                "list_error=)."
            )

    @property
    def needs(self) -> Needs:
        return NEEDS

    def check_rows(self, rows: LabelledRows) -> None:
        if rows.by is not None:
            raise InputError("Triage has no guarantee with `by`. Fit a rule for each subgroup.")

    def fit(self, division: Division) -> Solution:
        rows = division.cutting
        leaders = Leaders.of_rows(rows, self._list_size(len(rows.classes)))
        independent: Ints = np.arange(len(rows))
        if rows.groups is not None:
            independent = one_per_group(rows.groups, self.seed)
        plans = shuffled(len(independent), self.seed) < planning_rows(len(independent))
        rule, refusals = certified_rule(
            leaders.take(independent),
            rows.labels[independent],
            plans,
            answer_error=self.answer_error,
            list_error=self.list_error,
            confidence=self.confidence,
        )
        expected = _expected(rule, leaders, rows)
        if self.unknown_label is not None and "unknown" not in expected:
            warn(f"No row is labelled {self.unknown_label!r}, so the limits allow for none.")
        labelled = count_groups(len(division.rows), division.rows.groups)
        unit = "rows" if rows.groups is None else "groups"
        reasons = [refusal.reason(action, labelled, unit) for action, refusal in refusals.items()]
        for reason in reasons:
            warn(reason)
        return Solution(
            selector=rule,
            goal=self._given(rule),
            guarantee=" ".join([*reasons, self._guarantee(grouped=rows.groups is not None)]),
            expected=expected,
        )

    def _given(self, rule: TriageRule) -> dict[str, Any]:
        given = {
            "answer_error": self.answer_error,
            "list_error": self.list_error,
            "max_size": None if self.list_error is None else rule.max_size,
            "confidence": self.confidence,
            "unknown_label": self.unknown_label,
        }
        return plain({name: value for name, value in given.items() if value is not None})

    def _list_size(self, c: int) -> int:
        """The most classes on a shortlist, where there are c classes."""
        if self.max_size is None:
            return 1 if self.list_error is None else min(_USUAL_SIZE, c - 1)
        if not (isinstance(self.max_size, Integral) and 1 <= self.max_size < c):
            raise InputError(
                f"A list's size must be a whole number from 1 to {c - 1}, not {self.max_size!r}. "
                f"A row that needs all {c} classes is handed off."
            )
        return int(self.max_size)

    def _guarantee(self, grouped: bool) -> str:
        limits = f"at most {stated_percent(self.answer_error)} of the answers are wrong"
        if self.list_error is not None:
            limits += (
                f", and at most {stated_percent(self.list_error)} of the shortlists lack the true "
                "class"
            )
        who = "their groups and new groups" if grouped else "they and new rows"
        scope = " The limits are for one random row of each new group." if grouped else ""
        return (
            f"With {stated_percent(self.confidence)} confidence, {limits}. This assumes that the "
            f"classifier never saw the calibration rows, and that {who} are drawn independently "
            f"from one population, with the same share of rows of no class.{scope} Nothing is "
            "promised for a single class or row."
        )


def _expected(rule: TriageRule, leaders: Leaders, rows: LabelledRows) -> dict[str, Any]:
    n_classes = len(rows.classes)
    actions, kept = rule.decide(leaders)
    handed_off = actions == HAND_OFF
    is_true_class = leaders.columns == rows.labels[:, None]
    covered = handed_off | (is_true_class & kept).any(axis=1)
    sizes = np.where(handed_off, n_classes, kept.sum(axis=1))
    sets = Sets(sizes, covered, rows.labels)
    expected = expectation(sets, rows) | {"actions": by_action(actions, sets.sizes, covered)}
    unknown = rows.labels == n_classes
    if unknown.any():
        expected["unknown"] = unknown_rows(unknown, caught=handed_off)
    return expected


def goal_for_refit(selector: TriageRule, record: Record) -> TriageGoal:
    asked = ("answer_error", "list_error", "max_size", "confidence", "unknown_label")
    arguments: dict[str, Any] = {name: record.goal.get(name) for name in asked}
    return TriageGoal(**arguments, seed=0)
