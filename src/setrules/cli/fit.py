"""`setrules fit`: choose a rule's threshold, and save the rule."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import setrules
from setrules.base.errors import InputError
from setrules.cli import options, outputs, reading
from setrules.cli.console import diverting_prints, note, print_json
from setrules.cli.options import flag, option

logger = logging.getLogger(__name__)

_GOALS = "--threshold, --mean-size, --costs, --coverage and --best-tradeoff"
_TRIAGE = "--max-answer-error, --max-list-error, --max-size"


def fit(
    file: reading.LabelledFile,
    rule: Annotated[
        str,
        option(
            "NAME",
            "A rule such as ha or lac, the dotted path of your own, limits for the least-cost "
            "rule under several limits, or triage to answer, shortlist or hand off.",
        ),
    ],
    out: Annotated[Path, option("RULE.json", "Where to save the rule.")],
    report: Annotated[Path | None, option("PAGE.html", "Also describe it on a page.")] = None,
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
    max_answer_error: Annotated[
        float | None, option("E", "For triage: share of answers that are wrong.")
    ] = None,
    max_list_error: Annotated[
        float | None, option("E", "For triage: share of shortlists that miss.")
    ] = None,
    max_size: Annotated[
        int | None, option("K", "For triage: most classes on a shortlist. By default, 3.")
    ] = None,
    unknown_label: reading.UnknownLabel = None,
    label: reading.Label = None,
    labels: reading.Labels = None,
    classes: reading.Classes = None,
    features: reading.Features = None,
    group: reading.Group = None,
    by: reading.By = None,
    softmax: reading.Softmax = False,
    encoding: reading.Encoding = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Fit a rule for one goal, save it, and say what to expect of it."""
    from setrules.base.storage import write_text
    from setrules.cli.fit_text import describe
    from setrules.rules.registry import resolve_rule

    columns = options.parse_names(features), group, by
    source = reading.Source(
        file, label, labels, classes, softmax, encoding, *columns, unknown_label
    )
    written = {out: outputs.starts_with(r'{\s*"format":\s*"setrules rule"')}
    if report is not None:
        written[report] = outputs.page_titled("The rule")
    outputs.check_outputs(written, source.files, force)
    if report is not None and report.resolve() == out.resolve():
        raise InputError("--out and --report name the same file.")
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
    triage: dict[str, Any] = {
        "answer_error": max_answer_error,
        "list_error": max_list_error,
        "max_size": max_size,
        "unknown_label": unknown_label,
    }
    goal, limits, triage = (
        {k: v for k, v in x.items() if v is not None} for x in (goal, limits, triage)
    )
    others = bool(goal or per_class or parameter or features)
    if triage and rule != "triage":
        raise InputError(f"{_TRIAGE} and --unknown-label go with --rule triage only.")
    settings: dict[str, Any] = {} if confidence is None else {"confidence": confidence}
    fitter: Callable[..., setrules.FittedRule]
    if rule == "triage":
        if others or limits or break_ties or max_answer_error is None:
            raise InputError(
                f"--rule triage takes {_TRIAGE}, of which it needs the first, and no other goal, "
                "limit or parameter."
            )
        fitter, settings = setrules.fit_triage, settings | triage
    elif rule == "limits":
        if others or not limits:
            raise InputError(
                "--rule limits takes one or more of --max-error, --max-mean-size, "
                "--max-class-error and --max-rejection, and no other goal or parameter."
            )
        if settings and calibration not in (None, "certified"):
            raise InputError("--confidence goes with --calibration certified only.")
        fitter, settings = setrules.fit_limits, settings | limits
    else:
        values = _single_values(options.parse_parameters(parameter))
        with diverting_prints():
            has_threshold = resolve_rule(rule, values).has_threshold
        if limits:
            raise InputError("The options for limits go with --rule limits only.")
        if has_threshold and len(goal) != 1:
            raise InputError(f"Give exactly one of {_GOALS}.")
        flags = {"per_class": per_class, "keep_top": keep_top, "break_ties": break_ties}
        settings |= {"rule": rule, "parameters": values} | goal | flags
        fitter = setrules.fit_rule
    rows = source.labelled(for_saved_rule=True)
    if max_class_error:
        settings["class_error"] = _class_limits(max_class_error, rows["classes"])
    logger.info("Fitting %s to %s rows", rule, f"{len(rows['labels']):,}")
    with diverting_prints():
        with source.naming_the_file():
            fitted = fitter(**rows, **settings, recalibrate=recalibrate, seed=seed)
        if report is not None:
            from setrules.cli.rule_page import fit_page

            logger.info("Writing %s", report)
            page = fit_page(fitted, rows, file.name)
        replace(fitted, _reader=replace(fitted._reader, softmax=softmax)).save(out.resolve())
    if report is not None:
        write_text(report.resolve(), page)
    if as_json:
        names = ("classes", "parameters", "threshold", "goal", "guarantee", "expected")
        described = {name: getattr(fitted, name) for name in (*names, "recalibration")}
        print_json({"rule": fitted.name, **described})
    else:
        describe(fitted, len(rows["labels"]), break_ties)
    note(f"Saved the rule to {out}" + ("." if report is None else f", and its page to {report}."))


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
