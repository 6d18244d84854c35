"""Draw the reliability diagrams of one dataset's classifiers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from setrules.base.arrays import Floats, Ints
from setrules.base.posteriors import load_posteriors
from setrules.plots.panels import fixed_panel
from setrules.plots.style import BLUE, GREY, ORANGE, save_figure, styled
from setrules.study.selection.reliability import reliability_bins

_FEWEST_ROWS = 10  # a line through sparser bins would draw the eye to noise


def main(*, dataset: str, posteriors: list[Path], figures: list[Path]) -> None:
    for path, figure in zip(posteriors, figures, strict=True):
        own = load_posteriors(path)
        stages = {"Before calibration": own.uncalibrated, "After calibration": own.probabilities}
        if np.array_equal(own.uncalibrated, own.probabilities):
            stages = {"No calibration is applied": own.probabilities}
        bins = {stage: reliability_bins(values, own.labels) for stage, values in stages.items()}
        save_figure(reliability_figure(bins, f"{dataset}, {figure.stem}: reliability"), figure)


@styled()
def reliability_figure(bins: Mapping[str, tuple[Floats, Floats, Ints]], title: str) -> Figure:
    """Accuracy against the top posterior. `bins` holds confidence, accuracy and rows by label."""
    figure, axes = fixed_panel(title)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    for (label, (confidence, accuracy, rows)), colour in zip(
        bins.items(), (ORANGE, BLUE)[-len(bins) :], strict=True
    ):
        joined = rows >= _FEWEST_ROWS
        axes.plot(confidence[joined], accuracy[joined], color=colour, linewidth=1.2, label=label)
        areas = 4 + 130 * np.sqrt(rows / rows.sum())
        axes.scatter(confidence, accuracy, areas, colour, alpha=0.7, linewidths=0, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Top posterior, in ten bins", ylabel="Accuracy")
    axes.legend(loc="lower right")
    return figure
