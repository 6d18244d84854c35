"""The files of `setrules compare --out`."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from setrules.base.storage import write_json, write_text
from setrules.base.tables import write_table
from setrules.cli.compare_tables import Result, headline, sections
from setrules.cli.page import embedded, render
from setrules.plots.display import comparison_figure
from setrules.plots.style import save_figure


def write_comparison(
    folder: Path, source: str, result: Result, curves: Mapping[str, Mapping[str, list[float]]]
) -> None:
    """Replace the folder's files only once all are made, so that they never mix two runs."""
    folder.mkdir(parents=True, exist_ok=True)
    rules = result["rules"]
    ranked = {
        name: (np.array(curves[name]["mean_size"]), np.array(curves[name]["coverage"]))
        for name in sorted(curves, key=lambda name: rules[name].get("rank", 0))
        if "same_as" not in rules[name]
    }
    points = {
        name: (rule["point"]["mean_size"], rule["point"]["coverage"])
        for name, rule in rules.items()
        if "point" in rule
    }
    with TemporaryDirectory(dir=folder, prefix=".part-") as name:
        staging = Path(name)
        figure = comparison_figure(ranked, points, result["accuracy"], len(result["classes"]))
        save_figure(figure, staging / "curves.png")
        corners = (
            pd.DataFrame({"rule": name, "mean_size": np.ravel(x), "coverage": np.ravel(y)})
            for name, (x, y) in {**ranked, **points}.items()
        )
        write_table(staging / "curves.csv", pd.concat(corners))
        write_json(staging / "comparison.json", result, indent=2)
        write_text(staging / "report.html", _report(source, result, staging / "curves.png"))
        for path in staging.iterdir():
            path.replace(folder / path.name)


def _report(source: str, result: Result, figure: Path) -> str:
    return render(
        "compare.html.j2",
        source=source,
        headline=headline(result),
        classes=result["classes"],
        verdict=result["best"]["verdict"],
        method=result["method"],
        sections=sections(result),
        figure=embedded(figure.read_bytes()),
    )
