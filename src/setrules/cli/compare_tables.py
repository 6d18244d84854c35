"""A comparison as tables of text, which the terminal and the report share."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from setrules.base.text_table import TextTable
from setrules.base.wording import number, percent, stated_percent
from setrules.curves.metrics import EVEN_COVERAGE, METRICS, Metric

Result = Mapping[str, Any]

NO_PROOF = "The rules were cross-fitted, so their coverage is measured here, and has no proof."


def headline(result: Result) -> str:
    text = _counted(result["rows"], "row")
    if result.get("groups"):
        text += f" in {_counted(result['groups'], 'group')}"
    text += f", {len(result['classes']):,} classes"
    if "models" in result:
        return f"{text}, {len(result['models'])} models."
    text += f", accuracy {result['accuracy']:.1%}."
    maps = [rule["recalibration"] for rule in result["rules"].values() if "recalibration" in rule]
    if maps:
        text += f" Recalibration of each fifth: {', '.join(maps[0])}."
        text += " Columns headed ha's are without it."
    return text


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def verdicts(result: Result) -> list[str]:
    """One for each level that was ranked, or else the only one. Cross-fitting adds its caution."""
    best = "best_model" if "models" in result else "best"
    levels = result.get(f"{best}_by_coverage", [])
    ranked = [level for level in levels if level.get("rule") or level.get("name")]
    texts = [level["verdict"] for level in ranked or [result[best]]]
    return [NO_PROOF, *texts] if result.get("cross_fit") else texts


def sections(result: Result, levels_first: bool = False) -> list[TextTable]:
    """The tables. A terminal leaves the last one in view, and a page the first."""
    if "models" in result:
        levels = result["best_model_by_coverage"]
        return [table for best in levels for table in _models(result, best)]
    rules = result["rules"]
    distinct = [name for name, rule in rules.items() if not {"point", "same_as"} & rule.keys()]
    distinct.sort(key=lambda name: -round(rules[name]["nauc"] or 0, 12))
    ranked = {name: rules[name] for name in distinct}
    points = {name: rule["point"] for name, rule in rules.items() if "point" in rule}
    overall = []
    if ranked:
        overall.append(_areas(ranked, rules, tested=result["best"]["by"] == "nauc"))
        overall.append(_at_mean_size(ranked))
    if points:
        overall.append(_utility_points(points))
    by_level: list[TextTable] = []
    for level in zip(*(rule.get("calibrated", []) for rule in ranked.values()), strict=True):
        by_level += _at_coverage(dict(zip(ranked, level, strict=True)), kind="rule")
    return by_level + overall if levels_first else overall + by_level


def best_rules(result: Result, best: Result) -> dict[str, Result]:
    """The figures of each model's best rule at one level, with the model's rank and p-value."""
    level = result["best_model_by_coverage"].index(best)
    figures = {}
    for model, standing in best["standings"].items():
        rule = result["models"][model]["rules"][standing["rule"]]
        figures[f"{model}: {standing['rule']}"] = rule["calibrated"][level] | standing
    return figures


def _models(result: Result, best: Result) -> Iterator[TextTable]:
    if best["standings"]:
        accuracy = ", ".join(
            f"{model} {result['models'][model]['accuracy']:.1%}" for model in best["standings"]
        )
        note = f"Each model has its best rule; compare one file to see all. Accuracy: {accuracy}."
        yield from _at_coverage(best_rules(result, best), kind="model", notes=[note])


def _areas(ranked: Result, rules: Result, tested: bool) -> TextTable:
    rows = []
    for name, rule in ranked.items():
        ends = rule["nauc_interval"]
        interval = "n/a" if None in ends else " to ".join(map(percent, ends))
        row = [name, percent(rule["nauc"]), interval]
        if tested:
            row.append(_p(rule))
        rows.append([*row, *map(percent, rule["coverage_at_size"].values())])
    headers = ["rule", "nAUC", "95% interval"]
    meaning = (
        "nAUC is the share of the classifier's errors that the sets mend, averaged over all mean "
        "sizes."
    )
    if tested:
        headers.append("p")
        meaning += " A small p says that the rule is not the best."
    headers += [f"at {size}" for size in next(iter(ranked.values()))["coverage_at_size"]]
    notes = [meaning]
    for name, rule in rules.items():
        if "same_as" in rule:
            notes.append(f"{name} is another name for {rule['same_as']}, and is ranked once.")
        elif "lambdas" in rule:
            tuned = ", ".join(f"{float(lam):g}" for lam in rule["lambdas"])
            notes.append(f"{name} is scored on rows that did not tune it. Its lambdas: {tuned}.")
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


def _at_coverage(points: Result, kind: str, notes: Sequence[str] = ()) -> Iterator[TextTable]:
    first = next(iter(points.values()))
    level = stated_percent(first["target"])
    title = f"Mean size at {level} coverage"
    ranked = [name for name in points if "note" not in points[name]]
    ranked.sort(key=lambda name: points[name]["rank"])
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
        "The first size has its cut from all rows, and treats ties as fit would. A small p says "
        f"that the {kind} is not the best. The other columns are for the sets that fit would give: "
        "each fifth of the rows has its cut from the others. Shares are in percent."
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
    titles = [metric.title for metric in columns.values()]
    rows = [[name, *(percent(point[key]) for key in columns)] for name, point in points.items()]
    if "subgroups" in next(iter(points.values())):
        titles.append("worst subgroup")
        for row, point in zip(rows, points.values(), strict=True):
            coverages = [subgroup["coverage"] for subgroup in point["subgroups"].values()]
            row.append(percent(min(coverages)))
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
        [name, *(_cell(point[key], metric) for key, metric in columns.items())]
        for name, point in points.items()
    ]
    headers = ["rule", *(metric.title for metric in columns.values())]
    return TextTable(caption, headers, rows, notes=[note])


def _cell(value: float | None, metric: Metric) -> str:
    return percent(value) if metric.is_share else number(value)
