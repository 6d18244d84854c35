"""The files of `setrules compare --out`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from setrules.base.arrays import Floats
from setrules.base.pages import data_url
from setrules.base.storage import write_json, write_text
from setrules.base.tables import write_table
from setrules.cli.compare_tables import Result, best_rules, headline, sections, verdicts
from setrules.cli.outputs import writing_into
from setrules.cli.page import render
from setrules.plots.display import Level, comparison_figure, levels_figure
from setrules.plots.panels import empty_figure
from setrules.plots.style import save_figure

Curves = dict[str, tuple[Floats, Floats]]


def write_comparison(folder: Path, source: str, result: Result) -> None:
    """Write the files. The curves move from `result` to a table of their own."""
    models = result.get("models", {"": result})
    curves = {name: _take_curves(model["rules"]) for name, model in models.items()}
    corners = _corners(models, curves)
    if "models" not in result:
        corners = corners.drop(columns="model")
    with writing_into(folder) as staging:
        save_figure(_figure(result, curves), staging / "curves.png")
        write_table(staging / "curves.csv", corners)
        write_json(staging / "comparison.json", result, indent=2)
        write_text(staging / "report.html", _report(source, result, staging / "curves.png"))


def _corners(models: Result, curves: dict[str, Curves]) -> pd.DataFrame:
    """The corners of every curve, and the points of the rules that have no curve."""
    parts = []
    for name, model in models.items():
        for rule, (sizes, coverages) in (curves[name] | _points(model["rules"])).items():
            values = {"mean_size": np.ravel(sizes), "coverage": np.ravel(coverages)}
            parts.append(pd.DataFrame({"model": name, "rule": rule, **values}))
    return pd.concat(parts)


def _take_curves(rules: Result) -> Curves:
    """Each distinct rule's corners, from the best rule down."""
    curves = {name: rule.pop("curve") for name, rule in rules.items() if "curve" in rule}
    return {
        name: (np.array(curves[name]["mean_size"]), np.array(curves[name]["coverage"]))
        for name in sorted(curves, key=lambda name: rules[name].get("rank", 0))
        if "same_as" not in rules[name]
    }


def _points(rules: Result) -> dict[str, tuple[Any, Any]]:
    points = {name: rule["point"] for name, rule in rules.items() if "point" in rule}
    return {name: (point["mean_size"], point["coverage"]) for name, point in points.items()}


def _figure(result: Result, curves: dict[str, Curves]) -> Figure:
    """A close view of each level that was ranked, or else the whole curves."""
    levels = []
    for best in result.get("best_model_by_coverage", []):
        best_curves = [curves[name][model["rule"]] for name, model in best["standings"].items()]
        figures = best_rules(result, best)
        levels.append(_level(best, figures, dict(zip(figures, best_curves, strict=True))))
    for place, best in enumerate(result.get("best_by_coverage", [])):
        figures = {name: result["rules"][name]["calibrated"][place] for name in curves[""]}
        levels.append(_level(best, figures, curves[""]))
    levels = [level for level in levels if level.sizes]
    if levels:
        return levels_figure(levels, of_rules="models" not in result)
    if "models" in result:
        return empty_figure(result["best_model"]["verdict"])
    points = _points(result["rules"])
    n_classes = len(result["classes"])
    return comparison_figure(
        curves[""], points, result["accuracy"], n_classes, n_rows=result["rows"]
    )


def _level(best: Result, figures: Result, curves: Curves) -> Level:
    ranked = [name for name in figures if "rank" in figures[name]]
    ranked.sort(key=lambda name: figures[name]["rank"])
    sizes = {
        name: (figures[name]["size_at_coverage"], *figures[name]["size_at_coverage_interval"])
        for name in ranked
    }
    return Level(best["coverage"], sizes, curves)


def _report(source: str, result: Result, figure: Path) -> str:
    return render(
        "compare.html.j2",
        source=source,
        headline=headline(result),
        classes=result["classes"],
        verdicts=verdicts(result),
        unit="groups" if "groups" in result else "rows",
        sections=sections(result, levels_first=True),
        figure=data_url(figure.read_bytes(), "png"),
    )
