"""The study's figures, from its tables."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from setrules.base.tables import where
from setrules.base.wording import counted, p_is
from setrules.compare.ranks.friedman import friedman, mean_ranks
from setrules.plots.panels import shortened
from setrules.plots.ranks import critical_difference_figure
from setrules.plots.style import BLUE, GREY, INK, ORANGE, PALETTE, styled
from setrules.study.benchmark.names import (
    ALL_LEVELS,
    RANK_FIGURES,
    RECALIBRATED,
    REFERENCE,
    SCOPES,
)
from setrules.study.benchmark.summary import log_sizes, scopes

_RATIO = f"mean set size over {REFERENCE}'s"


def all_figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Figure]:
    """By the stems of their files. One that has nothing to show is left out."""
    board = tables["benchmark_leaderboard"]
    if board.empty:
        return {}
    return {
        "leaderboard": leaderboard_figure(board),
        "hard_rows": hard_rows_figure(board),
        "recalibration": recalibration_figure(where(tables["benchmark_tasks"], measured=True)),
    } | {
        Path(RANK_FIGURES[scope]).stem: ranks_figure(own, scope)
        for scope, own in scopes(tables["benchmark"])
        if scope in RANK_FIGURES
    }


@styled()
def leaderboard_figure(board: pd.DataFrame) -> Figure:
    board = _with_variants(board)
    overall = where(board, scope=ALL_LEVELS).sort_values(
        "never_empty", ascending=False, kind="stable"
    )
    order = pd.Index(overall["variant"].unique())
    figure, panels = _row_per_name(order, _RATIO)
    for scope, axes in panels.items():
        for recalibrated, colour, shift in ((False, ORANGE, -0.17), (True, BLUE, 0.17)):
            own = where(board, scope=scope, recalibrated=recalibrated)
            y = order.get_indexer(own["variant"]) + shift
            label = f"recalibrated ({RECALIBRATED})" if recalibrated else "the model's posteriors"
            axes.hlines(y, own["size_ratio_low"], own["size_ratio_high"], colour, linewidth=1)
            axes.plot(
                own["size_ratio"], y, "o" if recalibrated else "s", c=colour, ms=3.5, label=label
            )
        _ratio_ticks(axes.xaxis)
        if (edge := where(overall, never_empty=True)["variant"].nunique()) < len(order):
            axes.axhline(edge - 0.5, color=INK, linewidth=0.8)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


@styled()
def recalibration_figure(tasks: pd.DataFrame) -> Figure:
    tasks = tasks.assign(ratio=tasks["recalibrated_size"] / tasks["size"])
    order = np.log(tasks["ratio"]).groupby(tasks["dataset"]).mean().sort_values(kind="stable").index
    figure, panels = _row_per_name(order, f"{REFERENCE}'s mean set size, after over before")
    for scope, axes in panels.items():
        own = where(tasks, level=SCOPES[scope])
        colours = np.select([own["ratio"] > 1, own["ratio"] < 1], [ORANGE, BLUE], GREY)
        axes.scatter(own["ratio"], order.get_indexer(own["dataset"]), 14, colours, alpha=0.75, lw=0)
        _ratio_ticks(axes.xaxis)
    return figure


@styled()
def hard_rows_figure(board: pd.DataFrame) -> Figure:
    board = _with_variants(board)
    order = where(board, scope=ALL_LEVELS)["variant"].unique()
    figure = Figure(figsize=(8.5, 5.5 + 0.04 * len(order)))
    for axes, (scope, level) in zip(figure.subplots(1, len(SCOPES)), SCOPES.items(), strict=True):
        own = where(board, scope=scope).sort_values("recalibrated")
        for name, colour, marker in zip(order, cycle(PALETTE), cycle("osD^vP<X>")):
            points = where(own, variant=name)
            x, y = points["size_ratio"], 100 * points["hard_coverage"]
            look = {"color": colour, "marker": marker, "markersize": 5, "linewidth": 0.7}
            axes.plot(x, y, markerfacecolor="white", **look)
            axes.plot(x[1:], y[1:], linestyle="", zorder=3, **look)
        axes.axhline(100 * level, color=INK, linestyle="--", linewidth=0.8)
        axes.set(title=f"{scope} coverage", xscale="log")
        axes.grid()
        _ratio_ticks(axes.xaxis)
    figure.axes[0].set_ylabel("coverage of hard rows (%)")
    figure.supxlabel(_RATIO, fontsize=9)
    names = [shortened(name, 22) for name in order]
    figure.legend(axes.lines[1::2], names, loc="outside upper center", ncols=5)
    return figure


def ranks_figure(means: pd.DataFrame, scope: str) -> Figure:
    """The recalibrated methods that give no empty set, and the plain reference."""
    shown = (means["never_empty"] & means["recalibrated"]) | (means["method"] == REFERENCE)
    merits = -log_sizes(means[shown])
    names = merits.columns.str.removesuffix(RECALIBRATED)
    merits.columns = names.where(merits.columns != REFERENCE, f"plain {REFERENCE}")
    title = f"Size at {scope} after recalibration, on {counted(len(merits), 'dataset')}"
    if len(merits) < 2:
        return critical_difference_figure(mean_ranks(merits), None, title)
    test = friedman(merits)
    return critical_difference_figure(
        test.ranks, test.cd_nemenyi, f"{title} (Friedman: {p_is(test.p)})"
    )


def _with_variants(board: pd.DataFrame) -> pd.DataFrame:
    without = board["method"].str.removesuffix(RECALIBRATED)
    return board.assign(variant=without.where(board["recalibrated"], board["method"]))


def _row_per_name(names: pd.Index, label: str) -> tuple[Figure, dict[str, Axes]]:
    """A panel of ratios for each level."""
    figure = Figure(figsize=(8.5, 1.1 + 0.22 * len(names)))
    panels = dict(zip(SCOPES, figure.subplots(1, len(SCOPES), sharey=True), strict=True))
    for scope, axes in panels.items():
        axes.set(title=f"{scope} coverage", xscale="log", ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), [shortened(name, 28) for name in names])
        axes.axvline(1, color=GREY, linewidth=0.8)
        axes.grid()
    figure.supxlabel(label, fontsize=9)
    return figure, panels


def _ratio_ticks(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis, which may span much less than a decade."""
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
