"""Curves of coverage against mean set size."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from setrules.base.arrays import Floats
from setrules.base.wording import stated_percent
from setrules.curves.exact import first_reaching
from setrules.plots.panels import fixed_panel, shortened
from setrules.plots.style import INK, PALETTE, rule_look, styled

_SIZE_TICKS = (1, 1.001, 1.01, 1.03, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, 300)
_COVERAGE_TICKS = (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999)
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
    n_rows: int | None = None,
) -> Figure:
    """Each rule's (mean sizes, coverages) as a line, and single operating points as markers.

    With `n_rows`, coverages near 100% are stretched as far as so many rows can tell them apart.
    """
    # A legend leaves out a name that starts with "_".
    names = {rule: shortened(rule.lstrip("_"), 25) for rule in (*curves, *points)}
    columns = int(size[0] * _CHARACTERS_PER_INCH) // (max(map(len, names.values()), default=0) + 6)
    figure, axes = fixed_panel(title, size, legend_rows=math.ceil(len(names) / columns))
    for rule, curve in curves.items():
        draw_curve(axes, rule, *_dense(*curve), names[rule], linewidth=2.2 if rule == "ha" else 1.2)
    for (rule, point), marker in zip(points.items(), cycle("os^Dv")):
        axes.plot(*point, marker, label=names[rule], color=INK, mfc="white", markersize=4.5)
    _label_axes(axes)
    _stretch_small_sizes(axes, max(1 - accuracy, 0.004) / 2, n_classes)
    room = max(1 - accuracy, 1e-3)
    axes.set_ylim(max(accuracy - 0.12 * room, 0), 1 + 0.03 * room)
    if n_rows:
        _stretch_high_coverages(axes, max(room / 20, 5 / n_rows))
    if names:
        figure.legend(loc="lower center", ncols=columns, fontsize=8, labelspacing=0.3, borderpad=0)
    return figure


class Level(NamedTuple):
    """A coverage, the sizes there with their intervals from the best down, and the curves."""

    coverage: float
    sizes: Mapping[str, tuple[float, float, float]]
    curves: Mapping[str, tuple[Floats, Floats]]


@styled()
def levels_figure(levels: Sequence[Level], of_rules: bool) -> Figure:
    """For each level, the curves around it, and the sizes at it, whose bars are also the legend."""
    heights = [max(3.2, 0.2 * len(level.sizes) + 0.8) for level in levels]
    figure = Figure(figsize=(7.5, sum(heights)))
    panels = figure.subplots(len(levels), 2, squeeze=False, height_ratios=heights)
    for (coverage, sizes, curves), (left, right) in zip(levels, panels, strict=True):
        lowest, highest = max(coverage - 2 * (1 - coverage), 0), 1 - (1 - coverage) / 2
        for place, (name, (size, *ends)) in enumerate(sizes.items()):
            look = rule_look(name) if of_rules else {"color": PALETTE[place % len(PALETTE)]}
            left.plot(*_dense(*curves[name]), **look, linewidth=1.2 if place else 2.2)
            right.plot(ends, [place, place], **look, linewidth=1.2 if place else 2.2)
            right.plot(size, place, "o", color=look["color"], markersize=4)
        _label_axes(left)
        reach = [first_reaching(*curves[x], np.array([lowest, coverage, highest])) for x in sizes]
        (least, _, _), (_, most, _) = np.min(reach, axis=0), np.max(reach, axis=0)
        _size_axis(left, least, max(most, reach[0][2]))
        _size_axis(right, np.min([*sizes.values()]), np.max([*sizes.values()]))
        left.axhline(coverage, color=INK, linewidth=0.8)
        left.set(ylim=(lowest, highest), title=f"Around {stated_percent(coverage)} coverage")
        right.set_yticks(range(len(sizes)), [shortened(name, 25) for name in sizes])
        right.set(ylim=(len(sizes) - 0.5, -0.5), title=f"At {stated_percent(coverage)}")
        right.set_xlabel("Mean set size, with 95% interval")
        right.grid(axis="x")
    return figure


def _dense(sizes: Floats, coverages: Floats) -> tuple[Floats, Floats]:
    """More points between the corners: on a stretched axis, a straight piece of a curve bends."""
    extra = sizes[0] + (sizes[-1] - sizes[0]) * np.geomspace(1e-5, 1, 150, endpoint=False)
    at, between = np.searchsorted(sizes, extra), np.interp(extra, sizes, coverages)
    return np.insert(sizes, at, extra), np.insert(coverages, at, between)


def _size_axis(axes: Axes, least: float, most: float) -> None:
    """A logarithmic axis, so that a poor rule leaves room for the good ones."""
    least, most = max(least, most / 1000) / 1.03, most * 1.03
    axes.set(xscale="log", xlim=(least, most))
    if most > 3 * least:
        ticks = np.outer(
            10.0 ** np.arange(-3, 5), (1, 2, 5) if most > 12 * least else (1, 1.5, 2, 3, 5, 7)
        ).ravel()
    else:
        ticks = np.asarray(MaxNLocator(5).tick_values(least, most))
    ticks = ticks[(least <= ticks) & (ticks <= most)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


def _stretch_high_coverages(axes: Axes, scale: float) -> None:
    def stretch(coverage: Floats) -> Floats:
        return np.arcsinh((np.asarray(coverage) - 1) / scale)

    lowest = axes.get_ylim()[0]
    axes.set_yscale("function", functions=(stretch, lambda y: 1 + scale * np.sinh(y)))
    axes.set(ylim=(lowest, 1 + scale / 10), ylabel="Coverage (%, stretched near 100)")
    gap, ticks = -0.06 * stretch(np.array(lowest)), [1.0]
    for tick in _COVERAGE_TICKS[::-1]:
        if tick >= lowest and np.ptp(stretch(np.array([tick, ticks[-1]]))) >= gap:
            ticks.append(tick)
    axes.set_yticks(ticks, [f"{100 * tick:g}" for tick in ticks])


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
