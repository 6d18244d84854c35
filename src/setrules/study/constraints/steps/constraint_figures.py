"""Draw how often each calibration broke its limits, at what set size, and on which rows."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.plots.style import save_figure
from setrules.study.constraints.figures import breaks_figure, exchangeability_figure, sizes_figure
from setrules.study.constraints.summary import by_cell, overall, trial_frame


def main(*, trials: list[Path], breaks: Path, sizes: Path, exchangeability: Path) -> None:
    documents = [read_json(path) for path in trials]
    frame, settings = trial_frame(documents), documents[0]["settings"]
    save_figure(breaks_figure(overall(frame), settings), breaks)
    save_figure(sizes_figure(by_cell(frame), settings), sizes)
    save_figure(exchangeability_figure(frame, settings), exchangeability)
