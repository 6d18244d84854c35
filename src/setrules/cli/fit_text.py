"""What `setrules fit` prints."""

import math
from collections.abc import Mapping
from typing import Any

from setrules.cli.console import say, show
from setrules.cli.rule_tables import outcome_table, triage_steps
from setrules.fitting.fitted import FittedRule


def describe(fitted: FittedRule, n: int, break_ties: bool) -> None:
    if fitted.name == "triage":
        say("Rule: triage")
        say("\n".join(f"  {step}" for step in triage_steps(fitted)))
        show(outcome_table(fitted.expected, _what_to_expect(fitted, n)))
    else:
        _say_the_cut(fitted, n, break_ties)
        _say_what_to_expect(fitted, n)
    say(f"\n{fitted.guarantee}")


def _say_the_cut(fitted: FittedRule, n: int, break_ties: bool) -> None:
    expected, threshold = fitted.expected, fitted.threshold
    settings = [
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in fitted.parameters.items()
    ]
    if isinstance(threshold, float):
        settings.insert(0, f"threshold {threshold:.6g}")
    elif threshold is not None:
        kinds = {"class": "per_class", "subgroup": "by"}
        parts = " and ".join(kind for kind, key in kinds.items() if key in fitted.goal)
        settings.insert(0, f"one threshold per {parts}")
    say(", ".join([f"Rule: {fitted.name}", *settings]))
    if fitted.recalibration:
        say(f"Recalibration: {fitted.recalibration}")
    if isinstance(threshold, float) and threshold == float("inf") and "coverage" in fitted.goal:
        say("The likeliest class alone covers at least as much as you asked for.")
    elif isinstance(threshold, float) and not break_ties and expected["rows"] == n:
        _say_how_to_repeat(threshold, fitted.goal)


def _what_to_expect(fitted: FittedRule, n: int) -> str:
    expected = fitted.expected
    source = f"{expected['rows']:,} rows"
    if "groups" in expected:
        source += f" in {expected['groups']:,} groups"
    if expected["rows"] < n:
        source += f", apart from the {n - expected['rows']:,} from which the rule learned"
    if "best_tradeoff" in fitted.goal:
        source += ", each at the best trade-off of other rows"
    return f"What to expect (from {source}):"


def _say_what_to_expect(fitted: FittedRule, n: int) -> None:
    expected = fitted.expected
    say(f"\n{_what_to_expect(fitted, n)}")
    low, high = expected["coverage_interval"]
    say(f"  coverage     {expected['coverage']:6.1%}  (95% interval {low:.1%} to {high:.1%})")
    low, high = expected["mean_size_interval"]
    say(f"  mean size    {expected['mean_size']:6.2f}  (95% interval {low:.2f} to {high:.2f})")
    wrong = f"  ({expected['single_error']:.1%} of them wrong)" if expected["single"] else ""
    say(f"  single sets  {expected['single']:6.1%}{wrong}")
    hint = "  (--keep-top avoids them)" if expected["empty"] else ""
    say(f"  empty sets   {expected['empty']:6.1%}{hint}")
    if "rejection" in fitted.goal:
        say(f"  rejections   {expected['rejection']:6.1%}")
    say(f"  worst class  {expected['worst_class_coverage']:6.1%}  covered")
    if subgroups := expected.get("subgroups"):
        name, worst = min(subgroups.items(), key=lambda item: item[1]["coverage"])
        say(
            f"  worst subgroup, {name!r}: {worst['coverage']:.1%} of {worst['rows']:,} rows covered"
        )


def _say_how_to_repeat(threshold: float, goal: Mapping[str, Any]) -> None:
    """--threshold keeps only the scores above it, and the one just printed is rounded."""
    if goal.keys() & {"coverage", "best_tradeoff"}:
        below = math.nextafter(threshold, -math.inf)
        say(f"Ties at the threshold are kept. --threshold {below!r} repeats these sets.")
    elif "mean_size" in goal and float(f"{threshold:.6g}") != threshold:
        say(f"--threshold {threshold!r} repeats these sets.")
