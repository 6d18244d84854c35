"""Figure 6 of Le Capitaine 2014: what the normalised area measures."""

import numpy as np
from matplotlib.figure import Figure

from setrules.curves.exact import TABLE_2_GRID_POINTS, threshold_grid
from setrules.plots.display import draw_curve
from setrules.plots.style import BLUE, GREY, LIGHT_GREY, RED, styled
from setrules.rules.builtin.papers import ha
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.study.selection import toy


@styled()
def area_figure(seed: int) -> Figure:
    points, labels = toy.sample(seed)
    rows = LabelledRows(toy.posteriors(points), labels=labels, classes=(0, 1, 2))
    curve = resolve_rule(ha).outcome(rows).curve
    figure = Figure(figsize=(5.4, 3.5))
    axes = figure.add_subplot()
    sizes, coverages = curve.points
    c, accuracy = curve.n_classes, curve.accuracy
    axes.fill_between([1, c], accuracy, 1, color=LIGHT_GREY, alpha=0.6, linewidth=0)
    axes.fill_between(sizes, accuracy, coverages, color=BLUE, alpha=0.25, linewidth=0)
    draw_curve(axes, "ha", sizes, coverages, f"Exact curve: nauc = {curve.nauc:.1%}")
    thresholds = threshold_grid(TABLE_2_GRID_POINTS)[1:]
    axes.plot(
        np.r_[c, curve.mean_size_at(thresholds)],
        np.r_[1, curve.coverage_at(thresholds)],
        "o--",
        color=RED,
        linewidth=0.8,
        markersize=2.2,
        label=f"Thresholds 0, 0.01 … 1: nauc_grid = {curve.nauc_grid:.1%}",
    )
    axes.axhline(accuracy, color=GREY, linewidth=0.8)
    room = 1 - accuracy
    axes.text(
        c, accuracy - 0.02 * room, f"Top-1 accuracy C0 = {accuracy:.1%}", ha="right", va="top"
    )
    axes.set(xlim=(1, c), ylim=(accuracy - 0.12 * room, 1 + 0.04 * room))
    axes.legend(loc="center right")
    return figure
