"""What a check found and what to do next, in words for the terminal and the page."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path

from setrules.base.names import some_of
from setrules.base.wording import counted, listed, p_is
from setrules.cli.rule_tables import MEASURES, Result, by_doubt, figure, promised, subject
from setrules.fitting.fitted import FittedRule

_RECENT_CHECKS = 7
_MOST_NAMED = 3
_TAKE_A_MIX = {"coverage", "costs", "threshold"}
_NEED_OR_TAKE_NO_MIX = {"per_class", "confidence", "groups", "by", "cross_fit"}


def verdict(result: Result) -> str:
    """The first line of a check: whether a promise is broken, and on which rows."""
    if "history" in result and result["promises"]:
        return _verdict_so_far(result)
    untested = _why_untested(result)
    if untested:
        return untested
    if result["broken"] is None:
        return f"This rule promises nothing, so the {_rows(result['rows'])} can break no promise."
    if not result["promises"]:
        return f"No promise applies to any of the {_rows(result['rows'])}."
    rows = _rows(result["tested_rows"])
    if result["tested_rows"] < result["rows"]:
        rows += " of a known class"
    return " ".join([_finding(result["promises"], f"on the {rows}"), *_left_out(result)])


def _verdict_so_far(result: Result) -> str:
    checks = result["history"]["checks"]
    tested = [check for check in checks if check["log_evidence"] is not None]
    span = f"in the history's {counted(len(tested), 'check')} with labels"
    sentences = [_finding(result["promises"], span)]
    if result["broken"]:
        sentences.append(f"The alarm came at check {_first_alarm(result)}.")
    if result["broken"] and len(tested) > _RECENT_CHECKS:
        sentences.append(f"The last {_RECENT_CHECKS} have {_means(tested[-_RECENT_CHECKS:])}.")
    untested = _why_untested(result)
    return " ".join(sentences + ([untested] if untested else list(_left_out(result))))


def _first_alarm(result: Result) -> int:
    return next(
        number
        for number, check in enumerate(result["history"]["checks"], start=1)
        if math.exp(-max(check["log_evidence"] or 0.0, 0.0)) <= result["alpha"]
    )


def _means(checks: list[Result]) -> str:
    texts = []
    for measure, name in MEASURES.items():
        means = [check["means"][measure] for check in checks if measure in check["means"]]
        if means:
            total = sum(mean["rows"] * mean["observed"] for mean in means)
            observed = total / sum(mean["rows"] for mean in means)
            texts.append(f"{name} {figure(measure, observed)}")
    return listed(texts)


def _why_untested(result: Result) -> str | None:
    rows = _rows(result["rows"])
    if result["coverage"] is not None:
        return None
    if "unknown" in result:
        return f"None of the {rows} belongs to a class, so no promise was tested."
    return f"No labels came with the {rows}, so no promise was tested. Name any with --label."


def _left_out(result: Result) -> Iterator[str]:
    of_no_class = result["rows"] - result["tested_rows"]
    if of_no_class:
        yield (
            f"This rule promises nothing for the other {_rows(of_no_class)}, of no class. "
            "--rule triage fits one that does."
        )
    if result.get("returning_rows"):
        yield f"The tests leave out {_rows(result['returning_rows'])} of groups tested before."


def _finding(promises: list[Result], where: str) -> str:
    broken = [
        f"{subject(promise)} {figure(promise['measure'], promise['observed'])}, "
        f"promised {promised(promise)}"
        for promise in by_doubt(promises)
        if promise["broken"]
    ]
    if not broken:
        return f"No promise is shown to be broken {where}."
    start = "A promise is" if len(broken) == 1 else f"{len(broken):,} promises are"
    return f"{start} broken {where}: {some_of(broken, most=_MOST_NAMED, separator='; ')}."


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def drift_verdict(result: Result, rule: FittedRule) -> str:
    drift = result["drift"]
    if drift["p"] is None:
        return "Drift cannot be tested, as this rule's file is too old. Refit the rule for that."
    start = "The inputs have drifted" if drift["drifted"] else "No drift was found"
    sentences = [f"{start} ({p_is(drift['p'])})."]
    if drift["classes"]:
        moves = (
            f"{moved['class']!r} went from {moved['calibration_share']:.1%} to {moved['share']:.1%}"
            for moved in drift["classes"]
        )
        sentences.append(f"As the likeliest class, {some_of(moves, _MOST_NAMED, '; ')}.")
    then = "under the class mix" if "class_mix" in rule.goal else "when the rule was fitted"
    sentences.append(
        f"The median top probability is {drift['median']:.3f}, and was "
        f"{drift['calibration_median']:.3f} {then}."
    )
    if rule.actions and "unknown" in result:
        before = rule.expected.get("unknown", {}).get("share", 0)
        now = result["unknown"]["share"]
        sentences.append(f"Rows of no class went from {before:.1%} to {now:.1%}.")
    if "history" in result:
        earlier = [check["drift_p"] for check in result["history"]["checks"][:-1]]
        drifted = sum(1 for p in earlier if p <= result["alpha"])
        if drifted:
            sentences.append(f"Drift was found in {counted(drifted, 'earlier check')}.")
    return " ".join(sentences)


def next_steps(result: Result, rule: FittedRule, path: Path) -> list[tuple[str, str]]:
    """After an alarm, what to do, each with its command."""
    drift = result["drift"]
    if result["broken"]:
        advice = "Set the rule's cut anew, on a random sample of recent labelled rows"
    elif drift["drifted"]:
        advice = (
            "Drift alone breaks no promise: only labels can show that. To follow it, set the "
            "rule's cut anew on a random sample of recent labelled rows"
        )
    else:
        return []
    if "history" in result:
        advice += ", and give the new rule a new history"
    steps = [(f"{advice}:", f"setrules refit {shlex.quote(str(path))} RECENT.csv --out NEW.json")]
    asked = set(rule.goal)
    # A new mix moves the top probability too, so the inputs cannot show that it is all that moved.
    if drift["classes"] and asked & _TAKE_A_MIX and not asked & _NEED_OR_TAKE_NO_MIX:
        advice = (
            "If only the classes' shares have changed and you know the new ones, repeat the first "
            "fit with them instead, which needs no new labels:"
        )
        steps.append((advice, "setrules fit ... --class-mix SHARES.csv"))
    return steps
