"""Curves of coverage against mean set size."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from setrules.base.arrays import Floats
from setrules.plots.panels import fixed_panel, shortened
from setrules.plots.style import INK, rule_look, styled

_SIZE_TICKS = (1, 1.001, 1.01, 1.03, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, 300)
_CHARACTERS_PER_INCH = 15  # in the legend, where a line's sample takes six


def draw_curve(
    ax: Axes, rule: str, sizes: Floats, coverages: Floats, legend: str, **line: Any
) -> Line2D:
    look = {**rule_look(rule), "label": legend, **normalize_kwargs(line, Line2D)}
    (drawn,) = ax.plot(sizes, coverages, **look)
    _label_axes(ax)
    return drawn


@styled()
def comparison_figure(
    curves: Mapping[str, tuple[Floats, Floats]],
    points: Mapping[str, tuple[float, float]],
    accuracy: float,
    n_classes: int,
    title: str = "",
    size: tuple[float, float] = (7, 4.2),
) -> Figure:
    """Each rule's (mean sizes, coverages) as a line, and single operating points as markers."""
    # A legend leaves out a name that starts with "_".
    names = {rule: shortened(rule.lstrip("_"), 25) for rule in (*curves, *points)}
    columns = int(size[0] * _CHARACTERS_PER_INCH) // (max(map(len, names.values()), default=0) + 6)
    figure, axes = fixed_panel(title, size, legend_rows=math.ceil(len(names) / columns))
    for rule, curve in curves.items():
        draw_curve(axes, rule, *curve, names[rule], linewidth=2.2 if rule == "ha" else 1.2)
    for (rule, point), marker in zip(points.items(), cycle("os^Dv")):
        axes.plot(*point, marker, label=names[rule], color=INK, mfc="white", markersize=4.5)
    _label_axes(axes)
    _stretch_small_sizes(axes, max(1 - accuracy, 0.004) / 2, n_classes)
    room = max(1 - accuracy, 1e-3)
    axes.set_ylim(max(accuracy - 0.12 * room, 0), 1 + 0.03 * room)
    if names:
        figure.legend(loc="lower center", ncols=columns, fontsize=8, labelspacing=0.3, borderpad=0)
    return figure


def _label_axes(ax: Axes) -> None:
    ax.set(xlabel="Mean set size", ylabel="Coverage (%)")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.5g}")
    ax.grid(True)


def _stretch_small_sizes(axes: Axes, scale: float, n_classes: int) -> None:
    """Rules differ where the sets are small, on a scale set by the classifier's error rate."""

    def stretch(size: Floats) -> Floats:
        return np.arcsinh((np.asarray(size) - 1) / scale)

    axes.set_xscale("function", functions=(stretch, lambda x: 1 + scale * np.sinh(x)))
    axes.set(xlim=(1, n_classes), xlabel="Mean set size (stretched near 1)")
    gap = 0.085 * stretch(np.array(n_classes))
    ticks = [1.0]
    for tick in _SIZE_TICKS:
        before, here, end = stretch(np.array([ticks[-1], tick, n_classes]))
        if before + gap <= here <= end - gap:
            ticks.append(tick)
    axes.set_xticks([*ticks, n_classes], [f"{tick:g}" for tick in (*ticks, n_classes)])
