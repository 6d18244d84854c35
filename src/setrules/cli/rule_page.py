"""The page that `fit` and `check` write for those who decide whether to rely on a rule."""

import io
from collections.abc import Mapping
from typing import Any

from setrules.cli import rule_tables
from setrules.cli.page import embedded, render
from setrules.cli.rule_tables import Result
from setrules.fitting.fitted import FittedRule
from setrules.plots.operating_point import coverage_figure, triage_figure
from setrules.plots.style import styled

_WITHOUT_FOLDS = "Nothing: the guarantee of cv needs the folds' models, which a saved rule lacks."


def fit_page(rule: FittedRule, rows: Mapping[str, Any], source: str) -> str:
    """`rows` are the arguments from which the rule was fitted."""
    result = rule.check(**{k: x for k, x in rows.items() if k != "classes"}, curves=True)
    basis = f"The figures are from the {result['rows']:,} rows on which the rule was fitted"
    if (learned := result["rows"] - rule.expected["rows"]) > 0:
        basis += f", {learned:,} of which it learned from"
    return _page(
        rule,
        result | {"promises": []},  # the rows that set a cut cannot test it
        result["curves"],
        title=f"The rule {rule.name}, fitted on {source}",
        verdict=_summary(result),
        findings=[f"{basis}, so new rows may fare somewhat worse."],
    )


def check_page(rule: FittedRule, result: Result, curves: Result, name: str, source: str) -> str:
    return _page(
        rule,
        result,
        curves,
        title=f"A check of {name} on {source}",
        verdict=rule_tables.verdict(result),
        findings=[_summary(result), rule_tables.drift_verdict(result, rule)],
        broken=result["broken"],
    )


def _summary(result: Result) -> str:
    if actions := result.get("actions"):
        answered, listed, handed_off = (f"{x['share']:.1%}" for x in actions.values())
        return (
            f"The rule answers {answered} of the rows, shortlists {listed} and hands off "
            f"{handed_off}."
        )
    text = f"A set has {result['mean_size']:.2f} classes on average"
    if result["coverage"] is not None:
        text += f", and {result['coverage']:.1%} of the sets hold the true class"
    return f"{text}. {result['sizes']['1']['share']:.1%} of the rows get a single class."


def _page(rule: FittedRule, result: Result, curves: Result, **words: Any) -> str:
    is_triage = "actions" in result
    return render(
        "rule.html.j2",
        **{"broken": False} | words,
        guarantee=_WITHOUT_FOLDS if "cv" in rule.goal else rule.guarantee,
        steps=rule_tables.triage_steps(rule) if is_triage else [],
        curve=next(iter(curves), None),
        figure=_figure(rule, result, curves) if curves else None,
        sections=rule_tables.sections(result, rule),
        classes=rule.classes,
    )


@styled()
def _figure(rule: FittedRule, result: Result, curves: Result) -> str:
    goal = rule.goal
    if "actions" in result:
        limits = {"answer": goal["answer_error"], "shortlist": goal.get("list_error")}
        figure = triage_figure(curves, result["actions"], limits)
    else:
        level = 1 - goal["error"] if "error" in goal else goal.get("coverage")
        figure = coverage_figure(curves, result["mean_size"], result["coverage"], level)
    figure.savefig(png := io.BytesIO(), format="png", dpi=250)
    return embedded(png.getvalue())
