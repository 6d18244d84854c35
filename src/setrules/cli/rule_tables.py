"""What a fitted rule does on some rows, in words and tables for the terminal and the page."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.intervals import clopper_pearson
from setrules.base.names import some_of
from setrules.base.text_table import TextTable
from setrules.base.wording import UNDEFINED, p_is, p_value, stated_percent
from setrules.fitting.fitted import FittedRule

Result = Mapping[str, Any]

_MOST_PROMISES = 10
_MOST_WORST = 5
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


def verdict(result: Result) -> str:
    """The first line of a check: whether a promise is broken, and on which rows."""
    rows = _rows(result["rows"])
    if result["coverage"] is None and "unknown" not in result:
        return f"No labels came with the {rows}, so no promise was tested. Name any with --label."
    if result["coverage"] is None:
        return f"None of the {rows} belongs to a class, so no promise was tested."
    if result["broken"] is None:
        return f"This rule promises nothing, so the {rows} can break no promise."
    if not result["promises"]:
        return f"No promise applies to any of the {rows}."
    n_untested = result["rows"] - result["tested_rows"]
    if not n_untested:
        return _finding(result["promises"], rows)
    finding = _finding(result["promises"], f"{_rows(result['tested_rows'])} of a known class")
    return (
        f"{finding} This rule promises nothing for the other {_rows(n_untested)}, of no class. "
        "--rule triage fits one that does."
    )


def _finding(promises: list[Result], rows: str) -> str:
    broken = [
        f"{_subject(promise)} {_value(promise)}, promised {_bound(promise)}"
        for promise in _by_doubt(promises)
        if promise["broken"]
    ]
    if not broken:
        return f"No promise is shown to be broken on the {rows}."
    start = "A promise is" if len(broken) == 1 else f"{len(broken):,} promises are"
    return (
        f"{start} broken on the {rows}: {some_of(broken, most=3, separator='; ')}. Fit the rule "
        "again on recent labelled rows."
    )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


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
    if rule.actions and "unknown" in result:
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
    yield outcome_table(result, "By action" if rule.actions else "By set size")
    for key, kind in (("classes", "class"), ("subgroups", "subgroup")):
        erring = {name: tally for name, tally in result.get(key, {}).items() if tally["errors"]}
        if erring:
            yield _worst_table(erring, plural=key, kind=kind)


def outcome_table(result: Result, caption: str) -> TextTable:
    """The rows and errors of each action, or else of each size of set."""
    if "actions" in result:
        subject = "action"
        rows = [_outcome(name, tally) for name, tally in result["actions"].items()]
        notes = _action_notes(result)
    else:
        subject = "classes"
        rows = [_outcome(name, tally) for name, tally in result["sizes"].items() if tally["rows"]]
        notes = _size_notes(result)
    headings = [subject, "rows", "share", *_ERRORS]
    n_columns = len(rows[0])  # without labels there are no errors
    return TextTable(caption, headings[:n_columns], rows, notes=_as_one_note(notes))


def _outcome(name: str, tally: Result) -> list[str]:
    errors = _errors(tally)
    if name == "hand_off":  # it cannot be wrong
        errors = [""] * len(errors)
    return [name.replace("_", " "), f"{tally['rows']:,}", f"{tally['share']:.1%}", *errors]


def _action_notes(result: Result) -> list[str]:
    notes = []
    size = result["actions"]["shortlist"]["mean_size"]
    if size:
        notes.append(f"The mean shortlist has {size:.2f} classes.")
    unknown = result.get("unknown")
    if unknown:
        notes.append(f"{_caught(unknown)} were handed off.")
        if unknown["caught"] < unknown["rows"]:
            notes.append("The others count as errors.")
    return notes


def _size_notes(result: Result) -> list[str]:
    unknown = result.get("unknown")
    if not unknown:
        return []
    notes = [f"{_caught(unknown)} got no class or every class."]
    if result["coverage"] is not None:
        notes.append(
            f"{unknown['single']:.1%} got a single class. The rule promises nothing for such "
            "rows, so the tables leave them out."
        )
    return notes


def _caught(unknown: Result) -> str:
    return (
        f"Of the {unknown['rows']:,} rows of no class, {unknown['caught']:,} "
        f"({unknown['catch_rate']:.1%})"
    )


def _as_one_note(sentences: list[str]) -> list[str]:
    return [" ".join(sentences)] if sentences else []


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
            _subject(promise),
            _value(promise),
            _bound(promise),
            "yes" if promise["broken"] else "no",
            f"{promise['rows']:,}",
            p_value(promise["p"]),
        ]
        for promise in promises
    ]
    headings = ["promise", "found", "promised", "broken", "rows", "p"]
    return TextTable("The promises", headings, rows, notes=_as_one_note(notes))


def _worst_table(tallies: Result, plural: str, kind: str) -> TextTable:
    def least_error(name: str) -> float:
        return clopper_pearson(tallies[name]["errors"], tallies[name]["rows"])[0]

    worst = sorted(tallies, key=least_error, reverse=True)[:_MOST_WORST]
    rows = [
        [name or "(missing)", f"{tallies[name]['rows']:,}", *_errors(tallies[name])]
        for name in worst
    ]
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
    def shortfall(promise: Result) -> float:
        excess = float(promise["observed"] - promise["level"])
        return -excess if promise["measure"] == "coverage" else excess

    return sorted(promises, key=lambda promise: (promise["p"], -shortfall(promise)))


def _subject(promise: Result) -> str:
    places = (f"{word} {promise[key]!r}" for key, word in _PLACES.items() if key in promise)
    return " ".join([_MEASURES[promise["measure"]], *places])


def _value(promise: Result) -> str:
    return format(promise["observed"], ".2f" if promise["measure"] == "mean_size" else ".1%")


def _bound(promise: Result) -> str:
    level = promise["level"]
    if promise["measure"] == "mean_size":
        return f"at most {level:g}"
    if promise["measure"] == "coverage":
        return f"at least {stated_percent(level)}"
    return f"at most {stated_percent(level)}"
