"""A rule's checks over time: what each one found, and the evidence against its promises."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from setrules.plots.style import BLUE, GREY, INK, ORANGE, RED, SKY, styled

WINDOW = 7  # checks
_FEW_CHECKS = 60
_WIDTH = 4.6
_PANEL_HEIGHT = 1.7
_MOST_EVIDENCE = 500  # times that of an alarm
_TITLES = {
    "coverage": "Sets that miss the true class",
    "error": "Sets that miss the true class",
    "rejection": "Rejections",
    "mean_size": "Classes in the mean set",
    "answer_error": "Wrong answers",
    "list_error": "Wrong shortlists",
}

Checks = Sequence[Mapping[str, Any]]


@styled()
def history_figure(checks: Checks, alpha: float) -> Figure:
    """A panel for each measure, and one for the evidence. `checks` are those of a history."""
    measures = dict.fromkeys(measure for check in checks for measure in check["means"])
    n_panels = len(measures) + 1
    figure = Figure(figsize=(_WIDTH, 0.6 + _PANEL_HEIGHT * n_panels))
    *panels, last = figure.subplots(n_panels, sharex=True, squeeze=False)[:, 0]
    for axes, measure in zip(panels, measures, strict=True):
        _draw_measure(axes, checks, measure)
    _draw_evidence(last, checks, alpha)
    margin = max(0.5, 0.02 * len(checks))
    last.set(xlabel="Check", xlim=(1 - margin, len(checks) + margin))
    last.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    lines: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        lines.update(zip(labels, handles, strict=True))
    figure.legend(
        handles=list(lines.values()), loc="outside upper center", ncols=3, columnspacing=1
    )
    return figure


def _draw_measure(axes: Axes, checks: Checks, measure: str) -> None:
    means = {
        number: check["means"][measure]
        for number, check in enumerate(checks, start=1)
        if measure in check["means"]
    }
    numbers = list(means)
    rows = np.array([mean["rows"] for mean in means.values()])
    observed = np.array([mean["observed"] for mean in means.values()])
    levels = {mean["level"] for mean in means.values()}
    level = levels.pop() if len(levels) == 1 else None
    if measure == "coverage":
        observed = 1 - observed
        level = None if level is None else 1 - level

    def in_window(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, np.ones(WINDOW))[: len(values)]

    size = 4 if len(checks) <= _FEW_CHECKS else 2
    axes.plot(numbers, observed, "o", color=SKY, ms=size, label="one check", clip_on=False)
    recent = in_window(rows * observed) / in_window(rows)
    axes.plot(numbers, recent, color=BLUE, label=f"the last {WINDOW}")
    if level is not None:
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label="promised")
    if measure != "mean_size":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set_title(_TITLES[measure])
    axes.set_ylim(0, 1.1 * max(observed.max(), level or 0.0, 0.01))
    axes.grid()


def _draw_evidence(axes: Axes, checks: Checks, alpha: float) -> None:
    """That of drift is 1 over its corrected p-value, so that both alarms lie at 1/alpha."""
    numbers = np.arange(1, len(checks) + 1)
    top = _MOST_EVIDENCE / alpha
    log_evidence = np.array([check["log_evidence"] for check in checks], dtype=float)
    drift_p = np.array([check["drift_p"] for check in checks], dtype=float)
    lines = {
        "drift": (ORANGE, 1 / np.maximum(drift_p, 1 / top)),
        "broken promise": (INK, np.exp(np.minimum(log_evidence, np.log(top)))),
    }
    size = 3 if len(checks) <= _FEW_CHECKS else 0
    least = 1.0
    for label, (colour, evidence) in lines.items():
        tested = ~np.isnan(evidence)
        if tested.any():
            points = (numbers[tested], evidence[tested])
            axes.plot(*points, "o-", color=colour, ms=size, lw=1, label=label, clip_on=False)
            least = min(least, evidence[tested].min())
    axes.axhline(1 / alpha, color=RED, linestyle=":", label="alarm")
    axes.set(
        yscale="log", ylim=(least / 2, top), title="Evidence of a broken promise, and of drift"
    )
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid()
