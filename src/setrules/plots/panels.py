"""Empty panels to draw on, and the figure that stands in for one with no data."""

import math
import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setrules.plots.style import GREY, styled

SMALL = (4.4, 3.5)  # inches: two of these stand side by side


def faceted(
    table: pd.DataFrame, by: str, xlabel: str, ylabel: str
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A small panel for each value of the column `by`, with its rows of the table."""
    groups = table.groupby(by, sort=False)
    columns = min(3, len(groups))
    rows = math.ceil(len(groups) / columns)
    figure, panels = Figure(figsize=(max(2.3 * columns, 4.8), 1.9 * rows + 0.9)), []
    for place, (name, own) in enumerate(groups, start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title(textwrap.fill(name, 24, max_lines=2, placeholder="…"))
        axes.grid()
        panels.append((axes, own))
    figure.supxlabel(xlabel, fontsize=9)
    figure.supylabel(ylabel, fontsize=9)
    return figure, panels


def fixed_panel(
    title: str, size: tuple[float, float] = SMALL, legend_rows: int = 0
) -> tuple[Figure, Axes]:
    """One panel with room for a legend below. Fixed margins spare it the slow layout engine."""
    left, right, bottom, top = 0.76, 0.16, 0.5, 0.28  # inches
    below = 0.15 * legend_rows + 0.1 if legend_rows else 0
    width, height = size[0], size[1] + below
    figure = Figure(figsize=(width, height), layout="none")  # type: ignore[arg-type]
    inner = (width - left - right) / width, (size[1] - bottom - top) / height
    axes = figure.add_axes((left / width, (bottom + below) / height, *inner))
    axes.set_title(shortened(title, 48), y=1)
    axes.grid()
    return figure, axes


def shortened(name: str, most: int) -> str:
    """Too long a name loses its middle, as names often differ at the end."""
    half = (most - 1) // 2
    return name if len(name) <= most else f"{name[:half]}…{name[-half:]}"


def with_legend(figure: Figure, columns: int = 5) -> Figure:
    """Add one legend above all panels, which names each line's gid once."""
    lines = {line.get_gid(): line for axes in figure.axes for line in axes.lines if line.get_gid()}
    figure.legend(lines.values(), map(str, lines), loc="outside upper center", ncols=columns)
    return figure


@styled()
def empty_figure(reason: str) -> Figure:
    figure = Figure(figsize=(3, 0.8))
    figure.text(0.5, 0.5, reason, ha="center", va="center", color=GREY, wrap=True)
    return figure
