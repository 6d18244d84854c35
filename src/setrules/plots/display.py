"""Curves of coverage against mean set size, for a user's own posteriors."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from setrules.base.arrays import Floats
from setrules.curves.exact import first_reaching
from setrules.plots.style import INK, rule_look, styled

_MOST_ERRORS = 0.8  # the close view ends where the best rule has mended this share of the errors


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
) -> Figure:
    """All mean sizes from 1 to c, beside the small ones at which the rules differ most."""
    figure = Figure(figsize=(7, 3.9))
    whole, close = figure.subplots(1, 2)
    for ax in (whole, close):
        _label_axes(ax)
        for place, (rule, (sizes, coverages)) in enumerate(curves.items()):
            draw_curve(ax, rule, sizes, coverages, rule, zorder=3 - place / len(curves))
        for (rule, point), marker in zip(points.items(), cycle("osD")):
            ax.plot(*point, marker, color=INK, mfc="white", ms=5, label=rule, zorder=4)
    margin = max(0.04 * (1 - accuracy), 0.001)
    floor = min([accuracy, *(np.interp(1, *curve) for curve in curves.values())]) - margin
    whole.set(title="All set sizes", xlim=(1, n_classes), ylim=(floor, 1 + margin))
    level = np.array(accuracy + _MOST_ERRORS * (1 - accuracy))
    reach = min((float(first_reaching(*curve, level)) for curve in curves.values()), default=1)
    widest = max([reach, 1.1, *(size for size, _ in points.values())])
    end = min(1 + 1.05 * (widest - 1), n_classes)
    tops = [np.interp(end, *curve) for curve in curves.values()] + [y for _, y in points.values()]
    close.set(title="Small sets", xlim=(1, end), ylim=(floor, max(tops) + margin), ylabel="")
    longest = max(map(len, [*curves, *points]))
    columns = max(1, min(5, 70 // (longest + 6)))
    figure.legend(*whole.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    return figure


def _label_axes(ax: Axes) -> None:
    ax.set(xlabel="Mean set size", ylabel="Coverage")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(True)
