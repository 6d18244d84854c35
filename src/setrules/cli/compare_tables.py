"""A comparison as tables of text, which the terminal and the report share."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.text_table import TextTable
from setrules.base.wording import number, percent
from setrules.curves.metrics import METRICS, Metric

Result = Mapping[str, Any]


def headline(result: Result) -> str:
    classes = len(result["classes"])
    text = f"{result['rows']:,} rows, {classes:,} classes, accuracy {result['accuracy']:.1%}."
    if maps := next(
        (x["recalibration"] for x in result["rules"].values() if "recalibration" in x), None
    ):
        text += f" Recalibration of each fifth: {', '.join(maps)}."
        text += " Columns headed ha's are without it."
    return text


def sections(result: Result) -> Iterator[TextTable]:
    rules = result["rules"]
    distinct = [name for name, rule in rules.items() if not {"point", "same_as"} & rule.keys()]
    ranked = {name: rules[name] for name in sorted(distinct, key=lambda n: rules[n].get("rank", 0))}
    if ranked:
        yield _areas(ranked, rules)
        yield _at_mean_size(ranked)
    if points := {name: rule["point"] for name, rule in rules.items() if "point" in rule}:
        yield _utility_points(points)
    for level in zip(*(rule.get("calibrated", []) for rule in ranked.values()), strict=True):
        yield _calibrated(dict(zip(ranked, level, strict=True)))


def _areas(ranked: Result, rules: Result) -> TextTable:
    sizes = list(next(iter(ranked.values()))["coverage_at_size"])
    rows = [
        [
            name,
            percent(rule["nauc"]),
            "n/a" if None in (ends := rule["nauc_interval"]) else " to ".join(map(percent, ends)),
            "" if rule.get("p_best") is None or rule["rank"] == 1 else f"{rule['p_best']:.3f}",
            *map(percent, rule["coverage_at_size"].values()),
        ]
        for name, rule in ranked.items()
    ]
    notes = [
        "nAUC is the share of the classifier's errors that the sets mend, averaged over all mean "
        "sizes. A small p says that the rule is not the best."
    ]
    for name, rule in rules.items():
        if "same_as" in rule:
            notes.append(f"{name} is another name for {rule['same_as']}, and is ranked once.")
        elif "lambdas" in rule:
            tuned = ", ".join(f"{float(lam):g}" for lam in rule["lambdas"])
            notes.append(f"{name} is scored on rows that did not tune it. Its lambdas: {tuned}.")
    headers = ["rule", "nAUC", "95% interval", "p", *(f"at {size}" for size in sizes)]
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


def _calibrated(points: Result) -> TextTable:
    first = next(iter(points.values()))
    target = f"{100 * first['target']:.10g}"
    title = f"Calibrated for {target}% coverage"
    points = {name: point for name, point in points.items() if "note" not in point}
    if not points:
        return TextTable(title, [], [], notes=[first["note"]])
    rows = [
        [
            name,
            percent(point["coverage"]),
            number(point["mean_size"]),
            number(point["ha_mean_size"]),
            number(point["mean_size_at_target"]),
            *(percent(point[key]) for key in ("empty", "single", "worst_class_coverage")),
        ]
        for name, point in sorted(points.items(), key=lambda item: item[1]["mean_size_at_target"])
    ]
    notes = [
        "Each fifth of the rows is scored with the cut from the others. Rules reach different "
        "coverages, so compare a size with ha's at the coverage reached, or the sizes that the "
        f"curves have at {target}%."
    ]
    sizes = ["size", "ha's", f"size at {target}%"]
    headers = ["rule", "coverage", *sizes, "empty", "single", "worst class"]
    return TextTable(f"{title} (%)", headers, rows, notes=notes)


def _metrics_table(caption: str, points: Result, note: str, **beside: Metric) -> TextTable:
    """Each rule's size and coverage, the columns `beside` them, and its other metrics."""
    columns = {name: METRICS[name] for name in ("mean_size", "coverage")} | beside | METRICS
    rows = [
        [name, *((percent if x.is_share else number)(point[key]) for key, x in columns.items())]
        for name, point in points.items()
    ]
    return TextTable(caption, ["rule", *(x.title for x in columns.values())], rows, notes=[note])
