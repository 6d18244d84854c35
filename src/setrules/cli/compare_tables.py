"""A comparison as tables of text, which the terminal and the report share."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.text_table import TextTable
from setrules.base.wording import number, percent, stated_percent
from setrules.curves.metrics import EVEN_COVERAGE, METRICS, Metric

Result = Mapping[str, Any]


def headline(result: Result) -> str:
    counts = {"row": result["rows"], "group": result.get("groups")}
    parts = [f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n]
    text = f"{' in '.join(parts)}, {len(result['classes']):,} classes"
    if "models" in result:
        return f"{text}, {len(result['models'])} models."
    text += f", accuracy {result['accuracy']:.1%}."
    if maps := next(
        (x["recalibration"] for x in result["rules"].values() if "recalibration" in x), None
    ):
        text += f" Recalibration of each fifth: {', '.join(maps)}."
        text += " Columns headed ha's are without it."
    return text


def verdicts(result: Result) -> list[str]:
    """One for each level that was ranked, or else the only one."""
    best = "best_model" if "models" in result else "best"
    levels = [x for x in result.get(f"{best}_by_coverage", []) if x.get("rule") or x.get("name")]
    return [level["verdict"] for level in levels or [result[best]]]


def sections(result: Result, levels_first: bool = False) -> list[TextTable]:
    """A terminal leaves the last table in view, and a page the first."""
    if "models" in result:
        return [x for best in result["best_model_by_coverage"] for x in _models(result, best)]
    rules, overall = result["rules"], []
    distinct = [name for name, rule in rules.items() if not {"point", "same_as"} & rule.keys()]
    distinct.sort(key=lambda name: -round(rules[name]["nauc"] or 0, 12))
    if ranked := {name: rules[name] for name in distinct}:
        overall += [_areas(ranked, rules, result["best"]["by"] == "nauc"), _at_mean_size(ranked)]
    if points := {name: rule["point"] for name, rule in rules.items() if "point" in rule}:
        overall.append(_utility_points(points))
    levels = [
        table
        for level in zip(*(rule.get("calibrated", []) for rule in ranked.values()), strict=True)
        for table in _at_coverage(dict(zip(ranked, level, strict=True)))
    ]
    return levels + overall if levels_first else overall + levels


def best_rules(result: Result, best: Result) -> dict[str, Result]:
    """The figures of each model's best rule at one level, with the model's rank and p-value."""
    level = result["best_model_by_coverage"].index(best)
    return {
        f"{name}: {x['rule']}": result["models"][name]["rules"][x["rule"]]["calibrated"][level] | x
        for name, x in best["standings"].items()
    }


def _models(result: Result, best: Result) -> Iterator[TextTable]:
    if best["standings"]:
        accuracy = ", ".join(
            f"{x} {result['models'][x]['accuracy']:.1%}" for x in best["standings"]
        )
        note = f"Each model has its best rule; compare one file to see all. Accuracy: {accuracy}."
        yield from _at_coverage(best_rules(result, best), "model", note)


def _areas(ranked: Result, rules: Result, tested: bool) -> TextTable:
    sizes = list(next(iter(ranked.values()))["coverage_at_size"])
    rows = [
        [
            name,
            percent(rule["nauc"]),
            "n/a" if None in (ends := rule["nauc_interval"]) else " to ".join(map(percent, ends)),
            *[_p(rule)] * tested,
            *map(percent, rule["coverage_at_size"].values()),
        ]
        for name, rule in ranked.items()
    ]
    notes = [
        "nAUC is the share of the classifier's errors that the sets mend, averaged over all mean "
        "sizes." + " A small p says that the rule is not the best." * tested
    ]
    for name, rule in rules.items():
        if "same_as" in rule:
            notes.append(f"{name} is another name for {rule['same_as']}, and is ranked once.")
        elif "lambdas" in rule:
            tuned = ", ".join(f"{float(lam):g}" for lam in rule["lambdas"])
            notes.append(f"{name} is scored on rows that did not tune it. Its lambdas: {tuned}.")
    headers = ["rule", "nAUC", "95% interval", *["p"] * tested, *(f"at {size}" for size in sizes)]
    return TextTable(
        "Area under the curve, and coverage at equal mean sizes (%)", headers, rows, notes=notes
    )


def _at_mean_size(ranked: Result) -> TextTable:
    points = {name: rule["at_mean_size"] for name, rule in ranked.items()}
    note = (
        "u65 and u80 score 100 for the true class alone, 65 or 80 for a pair that holds it, "
        "and 0 for a miss. Worst class is the lowest coverage within a class."
    )
    size = next(iter(points.values()))["target"]
    return _metrics_table(f"The sets at a mean size of {size:g} (%)", points, note)


def _utility_points(points: Result) -> TextTable:
    note = "Each is one point and has no area. Beside it is ha's coverage at the same mean size."
    caption = "Rules that maximise an expected utility (%)"
    return _metrics_table(
        caption, points, note, ha_coverage=METRICS["coverage"]._replace(title="ha's")
    )


def _at_coverage(points: Result, kind: str = "rule", *notes: str) -> Iterator[TextTable]:
    first = next(iter(points.values()))
    level = stated_percent(first["target"])
    title = f"Mean size at {level} coverage"
    ranked = sorted((x for x in points if "note" not in points[x]), key=lambda x: points[x]["rank"])
    if not ranked:
        yield TextTable(title, [], [], notes=[first["note"]])
        return
    points = {name: points[name] for name in ranked}
    rows = [
        [
            name,
            number(point["size_at_coverage"], 3),
            " to ".join(map(number, point["size_at_coverage_interval"])),
            _p(point),
            percent(point["coverage"]),
            number(point["mean_size"]),
            *(percent(point[key]) for key in ("empty", "single")),
        ]
        for name, point in points.items()
    ]
    note = (
        "The first size has its cut from all rows, with ties broken at random. A small p says that "
        f"the {kind} is not the best. The other columns are for the sets that fit would give: each "
        "fifth of the rows has its cut from the others. Shares are in percent."
    )
    headers = [
        kind,
        "size",
        "95% interval",
        "p",
        "fit's\ncoverage",
        "fit's\nsize",
        "empty",
        "single",
    ]
    yield TextTable(title, headers, rows, notes=[note, *notes])
    yield _even_coverage(points, kind, level)


def _even_coverage(points: Result, kind: str, level: str) -> TextTable:
    columns = {"worst_class_coverage": METRICS["worst_class_coverage"], **EVEN_COVERAGE}
    titles = [x.title for x in columns.values()]
    rows = [[name, *(percent(point[key]) for key in columns)] for name, point in points.items()]
    if "subgroups" in next(iter(points.values())):
        titles.append("worst subgroup")
        for row, point in zip(rows, points.values(), strict=True):
            row.append(percent(min(x["coverage"] for x in point["subgroups"].values())))
    note = (
        "Hard rows are the fifth with the lowest top probability. The class gap is the mean "
        f"distance of a class's coverage from {level}, and a perfect rule would show the gap by "
        "chance. The gap by size is the largest such distance among sets of like size."
    )
    headers = [kind, *(textwrap.fill(title, 8) for title in titles)]
    return TextTable(f"How evenly fit's sets cover at {level} (%)", headers, rows, notes=[note])


def _p(entrant: Result) -> str:
    untested = entrant.get("p_best") is None or entrant["rank"] == 1
    return "" if untested else f"{entrant['p_best']:.3f}"


def _metrics_table(caption: str, points: Result, note: str, **beside: Metric) -> TextTable:
    """Each rule's size and coverage, the columns `beside` them, and its other metrics."""
    columns = {name: METRICS[name] for name in ("mean_size", "coverage")} | beside | METRICS
    rows = [
        [name, *((percent if x.is_share else number)(point[key]) for key, x in columns.items())]
        for name, point in points.items()
    ]
    return TextTable(caption, ["rule", *(x.title for x in columns.values())], rows, notes=[note])
