"""Draw how often each calibration broke its limits, at what set size, and on which rows."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.plots.style import save_figure
from setrules.study.constraints.figures import breaks_figure, exchangeability_figure, sizes_figure
from setrules.study.constraints.summary import by_cell, split, trial_frame


def main(*, trials: list[Path], figures: list[Path]) -> None:
    documents = [read_json(path) for path in trials]
    frame, settings = trial_frame(documents), documents[0]["settings"]
    drawn = {
        "breaks": breaks_figure(split(frame), settings),
        "sizes": sizes_figure(by_cell(frame), settings),
        "exchangeability": exchangeability_figure(frame, settings),
    }
    for path in figures:
        save_figure(drawn[path.stem], path)
