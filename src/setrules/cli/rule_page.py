"""The page that `fit` and `check` write for those who decide whether to rely on a rule."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from setrules.base.pages import data_url
from setrules.cli import check_text, rule_tables
from setrules.cli.page import render
from setrules.cli.rule_tables import Result
from setrules.fitting.fitted import FittedRule
from setrules.plots.history import WINDOW, history_figure
from setrules.plots.operating_point import coverage_figure, triage_figure
from setrules.plots.style import styled

_WITHOUT_FOLDS = "Nothing: the guarantee of cv needs the folds' models, which a saved rule lacks."


def fit_page(rule: FittedRule, rows: Mapping[str, Any], source: str) -> str:
    """`rows` are the arguments from which the rule was fitted."""
    remembered = ("classes", "softmax", "rescale")
    arguments = {name: value for name, value in rows.items() if name not in remembered}
    result = rule.check(**arguments, curves=True)
    basis = f"The chart and tables are from the {result['rows']:,} rows on which it was fitted"
    learned = result["rows"] - rule.expected["rows"]
    if learned > 0:
        basis += f", {learned:,} of which it learned from"
    return _page(
        rule,
        result | {"promises": []},  # the rows that set a cut cannot test it
        result["curves"],
        title=f"The rule {rule.name}, fitted on {source}",
        verdict=_summary(rule.expected),
        findings=[f"That is what to expect of the rule on new rows. {basis}, and may look better."],
    )


def check_page(rule: FittedRule, result: Result, curves: Result, path: Path, source: str) -> str:
    summary = _summary(result)
    if "history" in result:
        summary = f"This check has {result['rows']:,} rows. {summary}"
    return _page(
        rule,
        result,
        curves,
        title=f"A check of {path.name} on {source}",
        verdict=check_text.verdict(result),
        findings=[summary, check_text.drift_verdict(result, rule)],
        broken=result["broken"],
        next_steps=check_text.next_steps(result, rule, Path(path.name)),
    )


def _summary(result: Result) -> str:
    """One or two sentences on the result of a check, or on what a rule is expected to give."""
    if "actions" in result:
        shares = {action: f"{tally['share']:.1%}" for action, tally in result["actions"].items()}
        return (
            f"The rule answers {shares['answer']} of the rows, shortlists {shares['shortlist']} "
            f"and hands off {shares['hand_off']}."
        )
    text = f"A set has {result['mean_size']:.2f} classes on average"
    if result["coverage"] is not None:
        text += f", and {result['coverage']:.1%} of the sets hold the true class"
    single = result["sizes"]["1"]["share"] if "sizes" in result else result["single"]
    return f"{text}. {single:.1%} of the rows get a single class."


def _page(
    rule: FittedRule,
    result: Result,
    curves: Result,
    *,
    title: str,
    verdict: str,
    findings: list[str],
    broken: bool | None = False,
    next_steps: Sequence[tuple[str, str]] = (),
) -> str:
    return render(
        "rule.html.j2",
        title=title,
        verdict=verdict,
        findings=findings,
        broken=broken,
        next_steps=next_steps,
        over_time=_over_time(result) if "history" in result else None,
        window=WINDOW,
        guarantee=_WITHOUT_FOLDS if "cv" in rule.goal else rule.guarantee,
        steps=rule.steps,
        curve=next(iter(curves), None),
        figure=_figure(rule, result, curves) if curves else None,
        sections=rule_tables.sections(result, rule),
        classes=rule.classes,
    )


@styled()
def _figure(rule: FittedRule, result: Result, curves: Result) -> str:
    goal = rule.goal
    if rule.actions:
        limits = {"answer": goal["answer_error"], "shortlist": goal.get("list_error")}
        figure = triage_figure(curves, result["actions"], limits)
    else:
        level = 1 - goal["error"] if "error" in goal else goal.get("coverage")
        figure = coverage_figure(curves, result["mean_size"], result["coverage"], level)
    return _as_url(figure)


@styled()
def _over_time(result: Result) -> str:
    return _as_url(history_figure(result["history"]["checks"], result["alpha"]))


def _as_url(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=250)
    return data_url(png.getvalue(), "png")
