"""What a fitted rule does on some rows, in words and tables for the terminal and the page."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.intervals import clopper_pearson
from setrules.base.names import some_of
from setrules.base.text_table import TextTable
from setrules.base.wording import UNDEFINED, p_is, p_value, stated_percent
from setrules.fitting.fitted import FittedRule

Result = Mapping[str, Any]

_MOST_PROMISES, _WORST = 10, 5
_MEASURES = {
    "coverage": "coverage",
    "error": "error",
    "rejection": "rejections",
    "mean_size": "mean size",
    "answer_error": "wrong answers",
    "list_error": "wrong shortlists",
}
_PLACES = {"class": "of", "subgroup": "in"}
_ERRORS = ["errors", "error", "95% interval"]


def triage_steps(rule: FittedRule) -> list[str]:
    levels, steps = rule.parameters, []
    mapped = rule.recalibration not in (None, "none")
    first = [f"Recalibrate the probabilities with the map {rule.recalibration}."] * mapped
    if (answer_from := levels["answer_from"]) == 0:
        return [*first, "Answer every row with its likeliest class."]
    if answer_from is not None:
        steps.append(f"answer if the top probability is at least {answer_from:.6g}")
    if (list_from := levels["list_from"]) is not None:
        size = levels["max_size"]
        step = "shortlist the " + (f"{size} likeliest classes" if size > 1 else "likeliest class")
        if list_from:
            step += f" if the list holds a probability of at least {list_from:.6g}"
        if levels["list_floor"]:
            step += f", but after the second only those above {levels['list_floor']:.6g}"
        steps.append(step)
    if list_from != 0:
        steps.append("hand off" if steps else "hand off every row")
    return [*first, f"{steps[0].capitalize()}.", *(f"Otherwise, {step}." for step in steps[1:])]


def verdict(result: Result) -> str:
    rows = "1 row" if result["rows"] == 1 else f"{result['rows']:,} rows"
    promises = result["promises"]
    if result["coverage"] is None and "unknown" not in result:
        return f"No labels came with the {rows}, so no promise was tested. Name any with --label."
    if result["coverage"] is None:
        return f"None of the {rows} belongs to a class, so no promise was tested."
    if result["broken"] is None:
        return f"This rule promises nothing, so the {rows} can break no promise."
    if not promises:
        return f"No promise applies to any of the {rows}."
    if not result["broken"]:
        return f"No promise is shown to be broken on the {rows}."
    broken = [
        f"{_subject(x)} {_value(x)}, promised {_bound(x)}"
        for x in _by_doubt(promises)
        if x["broken"]
    ]
    start = "A promise is" if len(broken) == 1 else f"{len(broken):,} promises are"
    return (
        f"{start} broken on the {rows}: {some_of(broken, 3, '; ')}. Fit the rule again on "
        "recent labelled rows."
    )


def drift_verdict(result: Result, rule: FittedRule) -> str:
    drift = result["drift"]
    if drift["p"] is None:
        return (
            "Drift cannot be tested, as this rule's file is too old. Fit the rule again for that."
        )
    facts = (
        f"({p_is(drift['p'])}). The median top probability is {drift['median']:.3f}, and was "
        f"{drift['calibration_median']:.3f} when the rule was fitted."
    )
    if "actions" in result and "unknown" in result:
        before = rule.expected.get("unknown", {}).get("share", 0)
        facts += f" Rows of no class went from {before:.1%} to {result['unknown']['share']:.1%}."
    if not drift["drifted"]:
        return f"No drift was found {facts}"
    return (
        f"The inputs have drifted {facts} Drift alone does not mean that a promise is broken: only "
        "labels can show that."
    )


def sections(result: Result, rule: FittedRule) -> Iterator[TextTable]:
    if result["promises"]:
        yield _promise_table(result, rule)
    yield outcome_table(result, "By action" if "actions" in result else "By set size")
    for key, kind in (("classes", "class"), ("subgroups", "subgroup")):
        if erring := {name: x for name, x in result.get(key, {}).items() if x["errors"]}:
            yield _worst_table(erring, key, kind)


def outcome_table(result: Result, caption: str) -> TextTable:
    is_triage = "actions" in result
    tallies = result["actions" if is_triage else "sizes"]
    rows = [
        [name.replace("_", " "), f"{x['rows']:,}", f"{x['share']:.1%}", *_errors(x)]
        if name != "hand_off" or "errors" not in x
        else ["hand off", f"{x['rows']:,}", f"{x['share']:.1%}", "", "", ""]
        for name, x in tallies.items()
        if x["rows"] or is_triage
    ]
    notes = []
    if is_triage and (size := tallies["shortlist"]["mean_size"]):
        notes.append(f"The mean shortlist has {size:.2f} classes.")
    if unknown := result.get("unknown"):
        fate = "were handed off" if is_triage else "got no class or every class"
        notes.append(
            f"Of the {unknown['rows']:,} rows of no class, {unknown['caught']:,} "
            f"({unknown['catch_rate']:.1%}) {fate}."
        )
        if unknown["caught"] < unknown["rows"] and is_triage:
            notes.append("The others count as errors.")
        elif not is_triage and result["coverage"] is not None:
            notes.append(
                f"{unknown['single']:.1%} got a single class. The rule promises nothing for such "
                "rows, so the tables leave them out."
            )
    headings = ["action" if is_triage else "classes", "rows", "share", *_ERRORS]
    return TextTable(caption, headings[: len(rows[0])], rows, notes=notes)


def _promise_table(result: Result, rule: FittedRule) -> TextTable:
    promises = result["promises"]
    notes = [
        "Chance alone can put a figure past its promise. A promise counts as broken at "
        f"p ≤ {result['alpha']:g}, so a check of a sound rule raises a false alarm at most "
        f"{stated_percent(result['alpha'])} of the time."
    ]
    if len(promises) > _MOST_PROMISES:
        notes.append(f"These are the most doubtful of {len(promises):,} promises.")
        promises = _by_doubt(promises)[:_MOST_PROMISES]
    if "groups" in rule.goal:
        notes.append("Each test takes one random row of each group.")
    rows = [
        [
            _subject(x),
            _value(x),
            _bound(x),
            "yes" if x["broken"] else "no",
            f"{x['rows']:,}",
            p_value(x["p"]),
        ]
        for x in promises
    ]
    headings = ["promise", "found", "promised", "broken", "rows", "p"]
    return TextTable("The promises", headings, rows, notes=notes)


def _worst_table(tallies: Result, plural: str, kind: str) -> TextTable:
    def least_error(name: str) -> float:
        return clopper_pearson(tallies[name]["errors"], tallies[name]["rows"])[0]

    worst = sorted(tallies, key=least_error, reverse=True)[:_WORST]
    rows = [[x or "(missing)", f"{tallies[x]['rows']:,}", *_errors(tallies[x])] for x in worst]
    note = "The order is by the interval's lower end. The worst of many look worse than they are."
    return TextTable(f"The worst {plural}", [kind, "rows", *_ERRORS], rows, notes=[note])


def _errors(tally: Result) -> list[str]:
    if "errors" not in tally:
        return []
    if not tally["rows"]:
        return ["0", UNDEFINED, UNDEFINED]
    low, high = clopper_pearson(tally["errors"], tally["rows"])
    return [f"{tally['errors']:,}", f"{tally['error']:.1%}", f"{low:.1%} to {high:.1%}"]


def _by_doubt(promises: list[Result]) -> list[Result]:
    def shortfall(x: Result) -> float:
        return float(x["observed"] - x["level"]) * (-1 if x["measure"] == "coverage" else 1)

    return sorted(promises, key=lambda x: (x["p"], -shortfall(x)))


def _subject(promise: Result) -> str:
    places = (f"{word} {promise[key]!r}" for key, word in _PLACES.items() if key in promise)
    return " ".join([_MEASURES[promise["measure"]], *places])


def _value(promise: Result) -> str:
    return format(promise["observed"], ".2f" if promise["measure"] == "mean_size" else ".1%")


def _bound(promise: Result) -> str:
    measure, level = promise["measure"], promise["level"]
    value = f"{level:g}" if measure == "mean_size" else stated_percent(level)
    return f"{'at least' if measure == 'coverage' else 'at most'} {value}"
