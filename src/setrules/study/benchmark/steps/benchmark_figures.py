"""Draw the leaderboard, the ranks, the cost on hard rows and the gains of recalibration."""

from pathlib import Path

from setrules.base.tables import read_table
from setrules.plots.panels import empty_figure
from setrules.plots.style import save_figure
from setrules.study.benchmark.figures import all_figures


def main(*, tables: list[Path], width: float, figures: list[Path], ranks: list[Path]) -> None:
    drawn = all_figures({path.stem: read_table(path) for path in tables}, width)
    for path in [*figures, *ranks]:
        save_figure(drawn.get(path.stem) or empty_figure("No dataset has enough rows here."), path)
