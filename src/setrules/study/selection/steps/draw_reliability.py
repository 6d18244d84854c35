"""Draw the reliability diagrams of one dataset's classifiers."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from setrules.base.arrays import Floats, Ints
from setrules.base.posteriors import read_posteriors
from setrules.plots.panels import fixed_panel
from setrules.plots.style import BLUE, GREY, ORANGE, save_figure, styled
from setrules.study.selection.reliability import reliability_bins

_FEWEST_ROWS = 10  # a line through sparser bins would draw the eye to noise


def main(*, dataset: str, posteriors: list[Path], figures: list[Path]) -> None:
    for path, figure in zip(posteriors, figures, strict=True):
        own = read_posteriors(path)
        stages = {"Before calibration": own.uncalibrated, "After calibration": own.probabilities}
        if np.array_equal(own.uncalibrated, own.probabilities):
            stages = {"No calibration is applied": own.probabilities}
        title = f"{dataset}, {figure.stem}: reliability"
        save_figure(_reliability_figure(stages, own.labels, title), figure)


@styled()
def _reliability_figure(stages: dict[str, Floats], labels: Ints, title: str) -> Figure:
    """Accuracy against the top posterior, for each stage's posteriors."""
    figure, axes = fixed_panel(title)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    for label, colour in zip(stages, (ORANGE, BLUE)[-len(stages) :], strict=True):
        confidence, accuracy, rows = reliability_bins(stages[label], labels)
        joined = rows >= _FEWEST_ROWS
        axes.plot(confidence[joined], accuracy[joined], color=colour, linewidth=1.2, label=label)
        areas = 4 + 130 * np.sqrt(rows / rows.sum())
        axes.scatter(confidence, accuracy, areas, colour, alpha=0.7, linewidths=0, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Top posterior, in ten bins", ylabel="Accuracy")
    axes.legend(loc="lower right")
    return figure
