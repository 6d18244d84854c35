"""From limits and labelled rows to a fitted triage rule."""

from dataclasses import asdict, dataclass
from numbers import Integral

import numpy as np

from setrules.base.errors import InputError, warn
from setrules.base.splits import one_per_group, shuffled
from setrules.base.storage import plain
from setrules.base.wording import stated_percent
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import summarise
from setrules.fitting.expectation import by_action, expectation, unknown_rows
from setrules.fitting.fitted import FittedRule
from setrules.fitting.limits.problem import SMALLEST_FRACTION, fraction
from setrules.fitting.triage.certificate import Refusal, certified_rule, planning_rows
from setrules.fitting.triage.rule import HAND_OFF, Leaders
from setrules.rules.precision import in_single_precision, needs_single_precision
from setrules.rules.rows import LabelledRows

_USUAL_SIZE = 3
_DONE = {"answer": "answered", "shortlist": "shortlisted"}


@dataclass(frozen=True)
class Triage:
    """Everything that `fit_triage` is told, apart from the rows."""

    answer_error: float
    list_error: float | None
    max_size: int | None
    confidence: float
    seed: int

    def __post_init__(self) -> None:
        for name in ("answer_error", "list_error", "confidence"):
            value = getattr(self, name)
            if (name != "list_error" or value is not None) and (
                fraction(name, value) < SMALLEST_FRACTION
            ):
                raise InputError(f"{name} must be at least {SMALLEST_FRACTION:g}, not {value:g}.")
        if self.max_size is not None and self.list_error is None:
            raise InputError(
                "A size for the lists needs a limit on their error: --max-list-error (in Python, "
                "list_error=)."
            )

    def fit(self, rows: LabelledRows, unknown_label: str | int | None) -> FittedRule:
        """The rows that had the `unknown_label` have the label c."""
        if rows.by is not None:
            raise InputError("Triage has no guarantee with `by`. Fit a rule for each subgroup.")
        c, single = len(rows.classes), needs_single_precision(rows.probabilities)
        leaders = _leaders(rows, self._size(c), single)
        own = np.arange(len(rows)) if rows.groups is None else one_per_group(rows.groups, self.seed)
        plans = shuffled(len(own), self.seed) < planning_rows(len(own))
        limits = self.answer_error, self.list_error, self.confidence
        rule, refusals = certified_rule(leaders.take(own), rows.labels[own], plans, *limits)

        actions, kept = rule.decide(leaders)
        handed_off = actions == HAND_OFF
        covered = ((leaders.columns == rows.labels[:, None]) & kept).any(axis=1) | handed_off
        sets = Sets(np.where(handed_off, c, kept.sum(axis=1)), covered, rows.labels)
        expected = expectation(sets, rows) | {"actions": by_action(actions, sets.sizes, covered)}
        if (unknown := rows.labels == c).any():
            expected["unknown"] = unknown_rows(unknown, handed_off)
        elif unknown_label is not None:
            message = f"No row is labelled {unknown_label!r}, so the limits allow for none."
            warn(message)
        reasons = [self._reason(action, refusal) for action, refusal in refusals.items()]
        for reason in reasons:
            warn(reason)
        guarantee = " ".join([*reasons, self._guarantee(rows.groups is not None)])
        size = None if self.list_error is None else rule.max_size
        given = asdict(self) | {"max_size": size, "unknown_label": unknown_label, "seed": None}
        goal = plain({name: x for name, x in given.items() if x is not None})
        reference = summarise(rows, self.seed)
        described = rows.classes, goal, guarantee, expected
        return FittedRule(*described, rule, False, single, _reference=reference)

    def _size(self, c: int) -> int:
        if self.max_size is None:
            return 1 if self.list_error is None else min(_USUAL_SIZE, c - 1)
        if not (isinstance(self.max_size, Integral) and 1 <= self.max_size < c):
            raise InputError(
                f"A list's size must be a whole number from 1 to {c - 1}, not {self.max_size!r}. "
                f"A row that needs all {c} classes is handed off."
            )
        return int(self.max_size)

    def _reason(self, action: str, refusal: Refusal) -> str:
        limit = self.answer_error if action == "answer" else self.list_error
        start = f"No row is {_DONE[action]}: an error of at most {stated_percent(limit or 0)}"
        if refusal.rows < refusal.needed:
            return (
                f"{start} can be certified only on {refusal.needed:,} rows or more, and its test "
                f"had {refusal.rows:,}. Add rows, or raise the limit."
            )
        advice = "Add rows, or raise" if refusal.errors < (limit or 0) * refusal.rows else "Raise"
        return (
            f"{start} could not be certified, since {refusal.errors:,} of the {refusal.rows:,} "
            f"surest rows tested were errors ({refusal.errors / refusal.rows:.1%}). "
            f"{advice} the limit."
        )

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


def _leaders(rows: LabelledRows, k: int, single: bool) -> Leaders:
    """The leaders as a fitted rule will read them."""
    p = rows.probabilities
    if p.dtype != np.float32:
        return Leaders.of(in_single_precision(p) if single else p, k)
    leaders = Leaders.of(p, k)  # their order stays, so the other classes need not be widened
    return Leaders(leaders.columns, in_single_precision(leaders.values))
