"""`setrules fit`: choose a rule's threshold, and save the rule."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import setrules
from setrules.base.errors import InputError
from setrules.cli import options, reading
from setrules.cli.console import check_outputs, note, print_json, say
from setrules.cli.options import flag, option

_GOALS = "--threshold, --mean-size, --costs, --coverage and --best-tradeoff"


def fit(
    file: reading.LabelledFile,
    rule: Annotated[
        str,
        option(
            "NAME",
            "A rule such as ha or lac, the dotted path of your own, or limits for the "
            "least-cost rule under the --max-... options.",
        ),
    ],
    out: Annotated[Path, option("RULE.json", "Where to save the rule.")],
    threshold: Annotated[float | None, option("T", "Goal: this threshold.")] = None,
    mean_size: Annotated[float | None, option("S", "Goal: this mean set size.")] = None,
    costs: Annotated[
        str | None,
        option(
            "ERROR,CLASS[,CORRECT]",
            "Goal: the least cost. CLASS is the cost of each selected class, or for chow "
            "that of a rejection.",
        ),
    ] = None,
    coverage: Annotated[float | None, option("C", "Goal: guarantee this coverage.")] = None,
    best_tradeoff: Annotated[bool, flag("--best-tradeoff", "Goal: best trade-off.")] = False,
    confidence: options.Confidence = None,
    per_class: options.PerClass = False,
    keep_top: options.KeepTop = False,
    break_ties: options.BreakTies = False,
    recalibrate: options.Recalibrate = None,
    parameter: options.Parameters = None,
    max_error: Annotated[float | None, option("E", "Limit: share of sets that miss.")] = None,
    max_mean_size: Annotated[float | None, option("S", "Limit: mean set size.")] = None,
    max_class_error: Annotated[
        list[str] | None, option("[CLASS=]E", "Limit: the error in every class, or in one.")
    ] = None,
    max_rejection: Annotated[float | None, option("R", "Limit: share of rejections.")] = None,
    rejection_size: Annotated[
        int | None, option("K", "For limits: sets this large are rejections. By default, all.")
    ] = None,
    class_cost: Annotated[
        float | None, option("COST", "For limits: the cost of a class, where an error costs 1.")
    ] = None,
    calibration: Annotated[
        str | None, option("NAME", "For limits: certified (default), empirical or plugin.")
    ] = None,
    label: reading.Label = None,
    labels: reading.Labels = None,
    classes: reading.Classes = None,
    features: reading.Features = None,
    group: reading.Group = None,
    by: reading.By = None,
    softmax: reading.Softmax = False,
    encoding: reading.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Fit a rule for one goal, save it, and say what to expect of it."""
    from setrules.rules.registry import resolve_rule

    source = reading.Source(
        file, label, labels, classes, softmax, encoding, options.parse_names(features), group, by
    )
    check_outputs([out], source.files)
    goal: dict[str, Any] = {
        "threshold": threshold,
        "mean_size": mean_size,
        "costs": None if costs is None else options.parse_numbers("--costs", costs),
        "coverage": coverage,
        "best_tradeoff": best_tradeoff or None,
    }
    limits: dict[str, Any] = {
        "error": max_error,
        "mean_size": max_mean_size,
        "class_error": max_class_error or None,
        "rejection": max_rejection,
        "rejection_size": rejection_size,
        "class_cost": class_cost,
        "calibration": calibration,
    }
    goal, limits = ({k: v for k, v in x.items() if v is not None} for x in (goal, limits))
    if rule == "limits":
        if recalibrate is not None:
            raise InputError("--recalibrate does not go with --rule limits.")
        if goal or per_class or parameter or features or not limits:
            raise InputError(
                "--rule limits takes one or more of --max-error, --max-mean-size, "
                "--max-class-error and --max-rejection, and no other goal or parameter."
            )
        if confidence is not None:
            if calibration not in (None, "certified"):
                raise InputError("--confidence goes with --calibration certified only.")
            limits["confidence"] = confidence
        rows = source.labelled()
        limits["class_error"] = _class_limits(max_class_error or [], rows["classes"])
        fitted = setrules.fit_limits(**rows, **limits, seed=seed)
    else:
        values = _single_values(options.parse_parameters(parameter))
        has_threshold = resolve_rule(rule, values).has_threshold
        if limits:
            raise InputError("The options for limits go with --rule limits only.")
        if has_threshold and len(goal) != 1:
            raise InputError(f"Give exactly one of {_GOALS}.")
        rows = source.labelled()
        fitted = setrules.fit_rule(
            **rows,
            **goal,
            rule=rule,
            parameters=values,
            confidence=confidence,
            per_class=per_class,
            keep_top=keep_top,
            break_ties=break_ties,
            recalibrate=recalibrate,
            seed=seed,
        )
    replace(fitted, softmax=softmax).save(out.resolve())
    if as_json:
        names = ("classes", "parameters", "threshold", "goal", "guarantee", "expected")
        described = {name: getattr(fitted, name) for name in (*names, "recalibration")}
        print_json({"rule": fitted.name, **described})
    else:
        _describe(fitted, len(rows["labels"]), break_ties)
    note(f"Saved the rule to {out}.")


def _single_values(parameters: dict[str, list[Any]]) -> dict[str, Any]:
    for name, values in parameters.items():
        if len(values) > 1:
            raise InputError(f"--parameter {name} has several values. Fit takes one, compare any.")
    return {name: values[0] for name, values in parameters.items()}


def _class_limits(texts: list[str], classes: Iterable[object]) -> float | dict[str, float] | None:
    """A bare number limits every class that has no limit of its own."""
    named: dict[str, float] = {}
    for text in texts:
        name, equals, value = text.rpartition("=")
        limit = options.parse_number("--max-class-error", value)
        if named.setdefault(name + equals, limit) != limit:
            raise InputError(f"--max-class-error gives {name or 'every class'} two limits.")
    bare = named.pop("", None)
    named = {name.removesuffix("="): limit for name, limit in named.items()}
    if bare is None:
        return named or None
    return dict.fromkeys(map(str, classes), bare) | named if named else bare


def _describe(fitted: "setrules.FittedRule", n: int, break_ties: bool) -> None:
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
    source = f"{expected['rows']:,} rows"
    if "groups" in expected:
        source += f" in {expected['groups']:,} groups"
    if expected["rows"] < n:
        source += f", apart from the {n - expected['rows']:,} from which the rule learned"
    if "best_tradeoff" in fitted.goal:
        source += ", each at the best trade-off of other rows"
    say(f"\nWhat to expect (from {source}):")
    low, high = expected["coverage_interval"]
    say(f"  coverage     {expected['coverage']:6.1%}  (95% interval {low:.1%} to {high:.1%})")
    low, high = expected["mean_size_interval"]
    say(f"  mean size    {expected['mean_size']:6.2f}  (95% interval {low:.2f} to {high:.2f})")
    say(f"  single sets  {expected['single']:6.1%}")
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
    say(f"\n{fitted.guarantee}")


def _say_how_to_repeat(threshold: float, goal: Mapping[str, Any]) -> None:
    """--threshold keeps only the scores above it, and the one just printed is rounded."""
    if goal.keys() & {"coverage", "best_tradeoff"}:
        below = math.nextafter(threshold, -math.inf)
        say(f"Ties at the threshold are kept. --threshold {below!r} repeats these sets.")
    elif "mean_size" in goal and float(f"{threshold:.6g}") != threshold:
        say(f"--threshold {threshold!r} repeats these sets.")
