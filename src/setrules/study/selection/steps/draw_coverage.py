"""Draw coverage against mean set size for one dataset's classifiers."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.plots.display import comparison_figure
from setrules.plots.panels import SMALL
from setrules.study.runner.kept import Kept
from setrules.study.selection.figures.saving import save_drawing
from setrules.study.selection.names import PAPER_RULES


def main(
    *, results: list[Path], paper_rules: list[Path], later_rules: list[Path], kept: Kept
) -> None:
    for path, first, second in zip(results, paper_rules, later_rules, strict=True):
        cell = read_json(path)
        curves = {rule: tuple(shape) for rule, shape in cell["shapes"].items()}
        single = (row for row in cell["tables"]["set_quality"] if row["single_point"])
        points = {row["rule"]: (row["mean_size"], row["coverage"]) for row in single}
        frame = (cell["tables"]["classifiers"][0]["accuracy"], cell["classes"])
        name = f"{cell['dataset']}, {cell['classifier']}"
        own = {rule: curve for rule, curve in curves.items() if rule in PAPER_RULES}
        later = {rule: curve for rule, curve in curves.items() if rule not in own or rule == "ha"}
        for figure, shown, title in (
            (first, (own, {}), "the paper's"),
            (second, (later, points), "later"),
        ):
            save_drawing(
                kept, figure, comparison_figure, *shown, *frame, f"{name}: {title} rules", SMALL
            )
