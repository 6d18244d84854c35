"""A fitted rule as a point on its curve. The figures are small, so that a phone can show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from setrules.plots.style import BLUE, GREY, INK, RED, styled

_SIZE = (4.0, 3.1)
_COLOURS = {"answer": BLUE, "shortlist": RED}


@styled()
def coverage_figure(
    curves: Mapping[str, Any], mean_size: float, coverage: float, level: float | None
) -> Figure:
    figure, axes = _panel("Classes in the mean set", "Sets that hold the true class")
    (curve,) = curves.values()
    axes.plot(curve["mean_size"], curve["coverage"], color=BLUE, label="other thresholds")
    axes.plot(mean_size, coverage, "o", color=INK, label="this rule", clip_on=False)
    if level is not None:
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label="asked for")
    left = 0.9 * min(mean_size, 1)
    low = min(float(np.interp(left, curve["mean_size"], curve["coverage"])), coverage, level or 1)
    axes.set_xlim(left, min(2 * mean_size + 1, max(curve["mean_size"][-1], mean_size)))
    axes.set_ylim(low - 0.01, 1.002)
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1)
    return figure


@styled()
def triage_figure(
    curves: Mapping[str, Any], actions: Mapping[str, Any], limits: Mapping[str, Any]
) -> Figure:
    figure, axes = _panel("Share of all rows that get the action", "Error among those rows")
    highest = 0.0
    for action, curve in curves.items():
        colour, own, limit = _COLOURS[action], actions[action], limits[action]
        axes.plot(curve["share"], curve["error"], color=colour, label=action)
        axes.axhline(limit, color=colour, linestyle="--", linewidth=1, label="its limit")
        if own["rows"]:
            axes.plot(own["share"], own["error"], "o", color=colour, mec=INK, clip_on=False)
        highest = max(highest, limit, own["error"] or 0, min(curve["error"]))
    axes.set(xlim=(0, 1), ylim=(0, min(1.6 * highest, 1)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handlelength=1.5)
    return figure


def _panel(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_SIZE)
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figure, axes
