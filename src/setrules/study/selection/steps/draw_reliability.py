"""Draw the reliability diagrams of one dataset's classifiers."""

from pathlib import Path

import numpy as np

from setrules.base.posteriors import load_posteriors
from setrules.plots.coverage import reliability_figure
from setrules.plots.style import save_figure
from setrules.study.selection.reliability import reliability_bins


def main(*, dataset: str, posteriors: list[Path], figures: list[Path]) -> None:
    for path, figure in zip(posteriors, figures, strict=True):
        own = load_posteriors(path)
        stages = {"Before calibration": own.uncalibrated, "After calibration": own.probabilities}
        if np.array_equal(own.uncalibrated, own.probabilities):
            stages = {"No calibration is applied": own.probabilities}
        bins = {stage: reliability_bins(values, own.labels) for stage, values in stages.items()}
        save_figure(reliability_figure(bins, f"{dataset}, {figure.stem}: reliability"), figure)
