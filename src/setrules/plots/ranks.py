"""The critical-difference diagram of mean ranks."""

import math
import re
import textwrap
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from setrules.base.names import unknown_name
from setrules.compare.ranks.friedman import best_first, rank_groups
from setrules.plots.style import BLUE, GREY, INK, RED, styled

# The diagram is laid out in inches, so that its text has the same room for any number of methods.
WIDTH = 6.8
NARROW = 5.0  # below this width, names on both sides would leave the axis no room
MARGIN = 0.12
LINE = 0.155
BAR_SPACING = 0.11
WIDEST_NAME = 1.45
RANK_LABEL = 0.42
MOST_NAME_LINES = 4
FONT = 8


@styled()
def critical_difference_figure(
    ranks: pd.Series,
    cd: float | None,
    title: str,
    control: str | None = None,
    *,
    width: float = WIDTH,
    highlighted: Collection[str] = (),
) -> Figure:
    """Mean ranks on an axis: Demšar's critical-difference diagram.

    Bars join the methods that are less than `cd` (Nemenyi's) apart. With a `control`, a band
    reaches `cd` (Bonferroni and Dunn's) to either side of it. If `cd` is None there is no test.
    """
    if control is not None and control not in ranks.index:
        raise unknown_name("control method", control, map(str, ranks.index))
    ranks = best_first(ranks)
    names = {name: _wrap(str(name), WIDEST_NAME, MOST_NAME_LINES) for name in ranks.index}
    is_narrow = width < NARROW
    colours = dict.fromkeys(highlighted, RED)
    if control is not None:
        colours[control] = BLUE
    widest = max(_text_width(text, is_bold=name in colours) for name, text in names.items())
    side = MARGIN + RANK_LABEL + max(0.3, widest) + 0.08
    other_side = MARGIN if is_narrow else side
    last = max(len(ranks), math.ceil(ranks.max()), 2)
    inch = (last - 1) / (width - side - other_side)

    # x is the rank, and y is inches below the rank axis.
    figure = Figure(layout="none")  # type: ignore[arg-type]
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    _draw_rank_axis(axes, last, inch)
    top = -0.42
    depth = 0.08
    if cd is not None and control is None:
        top = _draw_ruler(axes, cd, last, inch)
        depth = _draw_bars(axes, ranks, cd, inch)
    # The better half is led to the left and the others to the right, if there is room.
    half = len(ranks) if is_narrow else math.ceil(len(ranks) / 2)
    bottom = max(
        _draw_methods(axes, ranks.iloc[:half], names, colours, depth, edge=1, outwards=-inch),
        _draw_methods(axes, ranks.iloc[half:][::-1], names, colours, depth, last, outwards=inch),
    )
    if cd is not None and control is not None:
        start, end = max(ranks[control] - cd, 1), min(ranks[control] + cd, last)
        axes.add_patch(Rectangle((start, 0), end - start, bottom, color=BLUE, alpha=0.12, lw=0))
        axes.hlines(0, start, end, color=BLUE, linewidth=3)

    left = 1 - (side - MARGIN) * inch
    heading = _wrap(title, (width - 2 * MARGIN) * 0.88)  # it is set a size larger
    key = _wrap(_key(ranks, cd, control), width - 2 * MARGIN)
    axes.text(left, top - 0.04, heading, va="bottom", fontsize=FONT + 1)
    axes.text(left, bottom + 0.1, key, va="top", fontsize=FONT, color=INK, alpha=0.75)
    top -= 1.1 * _text_height(heading) + MARGIN
    bottom += _text_height(key) + 0.06 + MARGIN
    axes.set(xlim=(1 - side * inch, last + other_side * inch), ylim=(bottom, top))
    figure.set_size_inches(width, bottom - top)
    return figure


def _key(ranks: pd.Series, cd: float | None, control: str | None) -> str:
    if cd is None:
        return "Ranks only: a test of the differences needs more datasets."
    if control is not None:
        return (
            f"The band reaches CD = {cd:.2f} to either side of the control, in bold. Methods "
            "inside it are not told apart from the control (Bonferroni-Dunn test)."
        )
    if len(rank_groups(ranks, cd)) == len(ranks):
        return "All methods are at least the critical difference CD apart (Nemenyi test)."
    return "A bar joins methods less than CD apart, which the Nemenyi test cannot separate."


def _draw_rank_axis(axes: Axes, last: int, inch: float) -> None:
    axes.hlines(0, 1, last, color=INK, linewidth=1, capstyle="projecting")
    axes.vlines(range(1, last + 1), 0, -0.05, color=INK, linewidth=1)
    for tick in range(1, last + 1, math.ceil(0.22 * inch)):
        axes.text(tick, -0.07, str(tick), ha="center", va="bottom", fontsize=FONT)
    label = "Mean rank (1 is best)"
    axes.text((1 + last) / 2, -0.24, label, ha="center", va="bottom", fontsize=FONT)


def _draw_ruler(axes: Axes, cd: float, last: int, inch: float) -> float:
    """Show how long `cd` is. Return the height reached."""
    y = -0.47
    fits = 1 + cd <= last
    axes.hlines(y, 1, min(1 + cd, last), color=BLUE, linewidth=1.2)
    axes.vlines([1, 1 + cd] if fits else [1], y - 0.035, y + 0.035, color=BLUE, linewidth=1.2)
    if not fits:
        axes.plot(last, y, marker=">", markersize=4, color=BLUE)
    label = f"CD = {cd:.2f}" + ("" if fits else ", longer than the axis")
    start = min(1, last - _text_width(label) * inch)
    axes.text(start, y - 0.05, label, va="bottom", color=BLUE, fontsize=FONT)
    return y - 0.08 - LINE


def _draw_bars(axes: Axes, ranks: pd.Series, cd: float, inch: float) -> float:
    """Join each group, with a dot on each member so that ties show. Return the depth reached."""
    ends: list[float] = []  # where the last bar on each level ends
    for group in (group for group in rank_groups(ranks, cd) if len(group) > 1):
        members = ranks.loc[group].to_numpy()
        free = (level for level, end in enumerate(ends) if members[0] - end > 0.25 * inch)
        level = next(free, len(ends))
        ends[level : level + 1] = [members[-1]]
        y = np.full(len(members), 0.04 + (level + 1) * BAR_SPACING)
        axes.plot(members, y, "o-", color=BLUE, linewidth=2.6, markersize=4.5, zorder=3, gid="bar")
    return 0.08 + len(ends) * BAR_SPACING


def _draw_methods(
    axes: Axes,
    ranks: pd.Series,
    names: Mapping[str, str],
    colours: Mapping[str, str],
    depth: float,
    edge: int,
    outwards: float,
) -> float:
    """Lead each method to one edge of the axis. Return the depth reached.

    `outwards` is an inch in that direction. The methods in `colours` stand out.
    """
    depth += 0.06
    align = "right" if outwards < 0 else "left"
    for name, rank in ranks.items():
        height = _text_height(names[name]) + 0.02
        y = depth + height / 2
        depth += height
        colour = colours.get(name, INK)
        line = [rank, rank, edge + 0.06 * outwards], [0, y, y]
        axes.plot(*line, color=colour, linewidth=1.4 if name in colours else 0.7)
        place = {"ha": align, "va": "center_baseline", "fontsize": FONT}
        axes.text(edge + 0.1 * outwards, y, f"{rank:.2f}", place, color=GREY)
        if "\n" in names[name]:
            place["va"] = "center"
        weight = "bold" if name in colours else "normal"
        x = edge + (RANK_LABEL + 0.08) * outwards
        axes.text(x, y, names[name], place, color=colour, fontweight=weight)
    return depth


def _text_width(text: str, is_bold: bool = True) -> float:
    """Inches that the widest line takes."""
    font = FontProperties(weight="bold" if is_bold else "normal", size=FONT)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def _text_height(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def _wrap(text: str, inches: float, most_lines: int | None = None) -> str:
    """Break lines to fit. Too long a text loses its middle, as names often differ at the end."""
    text = re.sub(r"\s+", " ", text, flags=re.ASCII).strip()
    characters = max(len(text), 1)
    while True:
        lines = textwrap.wrap(text, characters)
        if most_lines and len(lines) > most_lines:
            half = characters // 2
            lines = [*lines[: most_lines - 1], f"{lines[most_lines - 1][:half]}…{text[-half:]}"]
        wrapped = "\n".join(lines)
        if (width := _text_width(wrapped)) <= inches:
            return wrapped
        characters = min(characters - 1, math.ceil(characters * inches / width))
