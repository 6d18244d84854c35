"""Figures of one dataset and classifier: coverage against mean set size, and reliability."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setrules.base.arrays import Floats, Ints
from setrules.plots.style import BLUE, GREY, INK, ORANGE, rule_look, styled

# Fixed margins spare these many figures the layout engine, which is most of a figure's time.
_WIDTH, _HEIGHT, _LEGEND_ROW = 4.4, 3.5, 0.15  # inches, as are the margins
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.76, 0.16, 0.5, 0.28
_LEGEND_COLUMNS = 4
_SIZE_TICKS = (1, 1.001, 1.01, 1.03, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, 300)
_FEWEST_ROWS = 10  # a line through sparser bins would draw the eye to noise
_MARKERS = "os^Dv"


def _panel(title: str, legend_rows: int = 0) -> tuple[Figure, Axes]:
    below = _LEGEND_ROW * legend_rows + (0.1 if legend_rows else 0)
    height = _HEIGHT + below
    figure = Figure(figsize=(_WIDTH, height))
    figure.set_layout_engine("none")
    size = (_WIDTH - _LEFT - _RIGHT) / _WIDTH, (_HEIGHT - _BOTTOM - _TOP) / height
    axes = figure.add_axes((_LEFT / _WIDTH, (_BOTTOM + below) / height, *size))
    axes.set_title(title if len(title) <= 48 else f"{title[:23]}…{title[-23:]}", y=1)
    axes.grid()
    return figure, axes


@styled()
def coverage_figure(
    curves: Mapping[str, tuple[Floats, Floats]],
    points: Mapping[str, tuple[float, float]],
    accuracy: float,
    n_classes: int,
    title: str,
) -> Figure:
    """Each rule's (mean sizes, coverages) as a line, and single operating points as markers."""
    names = [_short(rule) for rule in (*curves, *points)]
    columns = _LEGEND_COLUMNS if all(len(name) <= 10 for name in names) else 2
    figure, axes = _panel(title, legend_rows=math.ceil(len(names) / columns))
    for rule, (sizes, coverages) in curves.items():
        width = 2.2 if rule == "ha" else 1.2
        axes.plot(sizes, coverages, label=_short(rule), linewidth=width, **rule_look(rule))
    for (rule, point), marker in zip(points.items(), _MARKERS, strict=False):
        axes.plot(*point, marker, label=rule, color=INK, markerfacecolor="white", markersize=4.5)
    _stretch_small_sizes(axes, max(1 - accuracy, 0.004) / 2, n_classes)
    room = max(1 - accuracy, 1e-3)
    axes.set_ylim(max(accuracy - 0.12 * room, 0), 1 + 0.03 * room)
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.5g}")
    axes.set(xlabel="Mean set size (stretched near 1)", ylabel="Coverage (%)")
    if names:
        figure.legend(loc="lower center", ncols=columns, fontsize=8, labelspacing=0.3, borderpad=0)
    return figure


def _short(rule: str) -> str:
    name = rule.rpartition(".")[2].lstrip("_")
    return name if len(name) <= 24 else f"{name[:23]}…"


def _stretch_small_sizes(axes: Axes, scale: float, n_classes: int) -> None:
    """Rules differ where the sets are small, on a scale set by the classifier's error rate."""

    def stretch(size: Floats) -> Floats:
        return np.arcsinh((np.asarray(size) - 1) / scale)

    axes.set_xscale("function", functions=(stretch, lambda x: 1 + scale * np.sinh(x)))
    axes.set_xlim(1, n_classes)
    gap = 0.085 * stretch(np.array(n_classes))
    ticks = [1.0]
    for tick in _SIZE_TICKS:
        before, here, end = stretch(np.array([ticks[-1], tick, n_classes]))
        if before + gap <= here <= end - gap:
            ticks.append(tick)
    axes.set_xticks([*ticks, n_classes], [f"{tick:g}" for tick in (*ticks, n_classes)])


@styled()
def reliability_figure(bins: Mapping[str, tuple[Floats, Floats, Ints]], title: str) -> Figure:
    """Accuracy against the top posterior. `bins` holds confidence, accuracy and rows by label."""
    figure, axes = _panel(title)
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
