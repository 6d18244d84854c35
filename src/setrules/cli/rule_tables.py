"""What a fitted rule does on some rows, in tables for the terminal and the page."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.intervals import clopper_pearson
from setrules.base.text_table import TextTable
from setrules.base.wording import UNDEFINED, p_value, stated_percent
from setrules.fitting.fitted import FittedRule

Result = Mapping[str, Any]

_MOST_PROMISES = 10
_MOST_WORST = 5
MEASURES = {
    "coverage": "coverage",
    "error": "error",
    "rejection": "rejections",
    "mean_size": "mean size",
    "answer_error": "wrong answers",
    "list_error": "wrong shortlists",
}
_PLACES = {"class": "of", "subgroup": "in"}
_ERRORS = ["errors", "error", "95% interval"]


def sections(result: Result, rule: FittedRule) -> Iterator[TextTable]:
    if result["promises"]:
        yield _promise_table(result, rule)
    scope = ", in this check" if "history" in result else ""
    yield outcome_table(result, ("By action" if rule.actions else "By set size") + scope)
    for key, kind in (("classes", "class"), ("subgroups", "subgroup")):
        erring = {name: tally for name, tally in result.get(key, {}).items() if tally["errors"]}
        if erring:
            yield _worst_table(erring, caption=f"The worst {key}{scope}", kind=kind)


def outcome_table(result: Result, caption: str) -> TextTable:
    """The rows and errors of each action, or else of each size of set."""
    if "actions" in result:
        heading = "action"
        rows = [_outcome(name, tally) for name, tally in result["actions"].items()]
        notes = _action_notes(result)
    else:
        heading = "classes"
        rows = [_outcome(name, tally) for name, tally in result["sizes"].items() if tally["rows"]]
        notes = _size_notes(result)
    headings = [heading, "rows", "share", *_ERRORS]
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
    chance = stated_percent(result["alpha"])
    caption = "The promises"
    risk = f"a check of a sound rule raises a false alarm at most {chance} of the time"
    if "history" in result:
        caption = "The promises, over all checks"
        risk = f"the chance that a sound rule ever raises a false alarm is at most {chance}"
    notes = [
        "Chance alone can put a figure past its promise. A promise counts as broken at "
        f"p ≤ {result['alpha']:g}, so {risk}."
    ]
    if len(promises) > _MOST_PROMISES:
        notes.append(f"These are the most doubtful of {len(promises):,} promises.")
        promises = by_doubt(promises)[:_MOST_PROMISES]
    if "groups" in rule.goal:
        notes.append("Each test takes one random row of each group.")
    rows = [
        [
            subject(promise),
            figure(promise["measure"], promise["observed"]),
            promised(promise),
            "yes" if promise["broken"] else "no",
            f"{promise['rows']:,}",
            p_value(promise["p"]),
        ]
        for promise in promises
    ]
    headings = ["promise", "found", "promised", "broken", "rows", "p"]
    return TextTable(caption, headings, rows, notes=_as_one_note(notes))


def _worst_table(tallies: Result, caption: str, kind: str) -> TextTable:
    def least_error(name: str) -> float:
        return clopper_pearson(tallies[name]["errors"], tallies[name]["rows"])[0]

    worst = sorted(tallies, key=least_error, reverse=True)[:_MOST_WORST]
    rows = [
        [name or "(missing)", f"{tallies[name]['rows']:,}", *_errors(tallies[name])]
        for name in worst
    ]
    note = "The order is by the interval's lower end. The worst of many look worse than they are."
    return TextTable(caption, [kind, "rows", *_ERRORS], rows, notes=[note])


def _errors(tally: Result) -> list[str]:
    if "errors" not in tally:
        return []
    if not tally["rows"]:
        return ["0", UNDEFINED, UNDEFINED]
    low, high = clopper_pearson(tally["errors"], tally["rows"])
    return [f"{tally['errors']:,}", f"{tally['error']:.1%}", f"{low:.1%} to {high:.1%}"]


def by_doubt(promises: list[Result]) -> list[Result]:
    def shortfall(promise: Result) -> float:
        excess = float(promise["observed"] - promise["level"])
        return -excess if promise["measure"] == "coverage" else excess

    return sorted(promises, key=lambda promise: (promise["p"], -shortfall(promise)))


def subject(promise: Result) -> str:
    places = (f"{word} {promise[key]!r}" for key, word in _PLACES.items() if key in promise)
    return " ".join([MEASURES[promise["measure"]], *places])


def figure(measure: str, value: float) -> str:
    return format(value, ".2f" if measure == "mean_size" else ".1%")


def promised(promise: Result) -> str:
    level = promise["level"]
    if promise["measure"] == "mean_size":
        return f"at most {level:g}"
    if promise["measure"] == "coverage":
        return f"at least {stated_percent(level)}"
    return f"at most {stated_percent(level)}"
