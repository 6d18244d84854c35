"""The curves on which a rule's operating point is shown."""

from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.exact import Curve
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.triage.certificate import counts_from
from setrules.fitting.triage.rule import ANSWER, Leaders, TriageRule
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows

_POINTS = 200
_FEWEST_ROWS = 20  # the error of fewer is all noise


def coverage_curve(selector: object, rows: LabelledRows) -> dict[str, Any]:
    """Coverage against mean size as one threshold moves. `ha` stands in for a rule with none."""
    rule = resolve_rule("ha")
    if isinstance(selector, ThresholdRule) and selector.rule.has_threshold:
        rule = selector.rule
    sizes, coverages = Curve(rule.scored(rows), overwrite=True).points
    return {rule.name: {"mean_size": sizes.tolist(), "coverage": coverages.tolist()}}


def triage_curves(rule: TriageRule, rows: LabelledRows, has_lists: bool) -> dict[str, Any]:
    """For each action, its error against the share of all rows that get it, as its level falls."""
    leaders = Leaders.of(rows.probabilities, rule.max_size)
    actions, wrong = rule.decide(leaders)[0], leaders.columns[:, 0] != rows.labels
    curves = {"answer": _error_curve(leaders.top, wrong, len(rows))}
    if has_lists and (left := actions != ANSWER).any():
        missed = leaders.miss(rows.labels, rule.list_floor)
        curves["shortlist"] = _error_curve(leaders.mass[left], missed[left], len(rows))
    return curves


def _error_curve(scores: Floats, wrong: Bools, n: int) -> dict[str, list[float]]:
    levels = np.unique(np.quantile(scores, np.linspace(0, 1, _POINTS), method="lower"))[::-1]
    rows, errors = counts_from(levels, scores, wrong)
    shown = rows >= min(_FEWEST_ROWS, len(scores))
    return {"share": (rows / n)[shown].tolist(), "error": (errors / rows)[shown].tolist()}
