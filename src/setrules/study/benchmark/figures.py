"""The study's figures, from its tables. Their text keeps its size at any width."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from setrules.base.tables import where
from setrules.base.wording import counted, number, p_is, percent, stated_percent
from setrules.compare.ranks.friedman import friedman, mean_ranks
from setrules.plots.panels import shortened
from setrules.plots.ranks import NARROW, critical_difference_figure
from setrules.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY, styled
from setrules.study.benchmark.names import ALL_LEVELS, CROSS_FITTED, RECALIBRATED, REFERENCE, stem
from setrules.study.benchmark.standings import Standings
from setrules.study.benchmark.summary import log_sizes, scopes

_FONT = 8
_OVERVIEW_WIDTH = 3.7
_OVERVIEW_ROWS = 9
_LEVEL_LOOKS = list(zip((SKY, BLUE, INK, GREEN, ORANGE, PINK), "osD^vP", strict=True))
_NO_PROOF = "without a proof:"


def all_figures(tables: Mapping[str, pd.DataFrame], width: float) -> dict[str, Figure]:
    """By the stems of their files. One that has nothing to show is left out."""
    if tables["benchmark"].empty:
        return {}
    standings = Standings(tables)
    tasks = where(tables["benchmark_tasks"], measured=True)
    figures = {
        "overview": overview_figure(standings),
        "leaderboard": leaderboard_figure(standings, width),
        "hard_rows": hard_rows_figure(standings, width),
        "recalibration": recalibration_figure(tasks, width),
    }
    featured = where(standings.board(), featured=True).index
    for scope, results in scopes(where(tables["benchmark"], method=tuple(featured))):
        figures[stem("ranks", scope)] = ranks_figure(results, scope, width)
    return figures


@styled()
def overview_figure(standings: Standings) -> Figure:
    """The top of the leaderboard over all levels, small enough for a phone."""
    featured = where(standings.board(), featured=True)
    is_top = np.arange(len(featured)) < _OVERVIEW_ROWS
    methods = featured[is_top | featured["own"] | (featured.index == standings.control)]
    names = _names_in_sections(methods)
    figure = Figure(figsize=(_OVERVIEW_WIDTH, 0.5 + 0.19 * len(names)))
    axes = figure.subplots()
    _label_rows(axes, names, own=where(methods, own=True).index)
    _draw_changes(axes, methods, names.get_indexer(methods.index), BLUE, "o")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    changes = [percent(ratio - 1, signed=True) for ratio in methods["size_ratio"]]
    values = axes.secondary_yaxis("right")
    values.set_ticks(names.get_indexer(methods.index), changes, fontsize=_FONT)
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    figure.supxlabel(_size_label(standings, methods), fontsize=_FONT)
    return figure


@styled()
def leaderboard_figure(standings: Standings, width: float) -> Figure:
    methods = where(standings.board(), featured=True)
    names = _names_in_sections(methods)
    own = where(methods, own=True).index
    figure, panels = _row_per_name(names, own, standings.levels, width)
    for scope, (axes, shift, colour, marker) in panels.items():
        y = names.get_indexer(methods.index) + shift
        _draw_changes(axes, standings.board(scope).loc[methods.index], y, colour, marker)
    _change_axes(figure.axes)
    figure.supxlabel(_size_label(standings, methods), fontsize=_FONT)
    return figure


@styled()
def hard_rows_figure(standings: Standings, width: float) -> Figure:
    """The featured methods, with and without their top class, from the smallest sets down."""
    board = standings.board()
    kinds = pd.MultiIndex.from_frame(board[["rule", "recalibrated", "proven"]])
    methods = board[kinds.isin(kinds[board["featured"]])]
    names = _names_in_sections(methods)
    own = where(methods, own=True).index
    figure, panels = _row_per_name(names, own, standings.levels, width)
    for scope, (axes, shift, colour, marker) in panels.items():
        coverages = 100 * standings.board(scope)["hard_coverage"][methods.index]
        y = names.get_indexer(methods.index) + shift
        axes.scatter(coverages, y, s=12, color=colour, marker=marker)
        axes.axvline(float(scope.removesuffix("%")), color=colour, linestyle="--", linewidth=0.8)
    figure.supxlabel("coverage of the hardest fifth of rows (%)", fontsize=_FONT)
    return figure


@styled()
def recalibration_figure(tasks: pd.DataFrame, width: float) -> Figure:
    logs = np.log(tasks["size_ratio"]).groupby(tasks["dataset"]).mean()
    names = logs.round(9).sort_values(kind="stable").index
    by_level = {stated_percent(level): rows for level, rows in tasks.groupby("level")}
    figure, panels = _row_per_name(names, [], list(by_level), width)
    for scope, (axes, shift, colour, marker) in panels.items():
        rows = by_level[scope]
        beyond_noise = (rows["size_ratio_low"] > 1) | (rows["size_ratio_high"] < 1)
        axes.scatter(
            100 * (rows["size_ratio"] - 1),
            names.get_indexer(rows["dataset"]) + shift,
            s=12,
            marker=marker,
            facecolors=np.where(beyond_noise, colour, "white"),
            edgecolors=colour,
            linewidths=0.7,
        )
    _change_axes(figure.axes)
    label = f"mean set size of {REFERENCE}{RECALIBRATED} against {REFERENCE} (%)"
    figure.supxlabel(f"{label}\nopen marks: within the noise of the splits", fontsize=_FONT)
    return figure


def ranks_figure(results: pd.DataFrame, scope: str, width: float) -> Figure:
    merits = -log_sizes(results)
    where_measured = "over the levels" if scope == ALL_LEVELS else f"at {scope}"
    title = f"Size {where_measured}, on {counted(len(merits), 'dataset')}"
    cd = None
    if min(merits.shape) > 1:
        test = friedman(merits)
        title += " " + f"(Friedman: {p_is(test.p)})".replace(" ", "\N{NO-BREAK SPACE}")
        cd = test.cd_nemenyi
    if not results["proven"].all():
        title += f". {CROSS_FITTED} has no proof."
    own = set(where(results, own=True)["method"])
    return critical_difference_figure(mean_ranks(merits), cd, title, width=width, highlighted=own)


def _names_in_sections(methods: pd.DataFrame) -> pd.Index:
    """The labels of the rows. Methods without a proof come last, under a heading."""
    unproven = where(methods, proven=False).index
    heading = [_NO_PROOF] if len(unproven) else []
    return pd.Index([*where(methods, proven=True).index, *heading, *unproven])


def _row_per_name(
    names: pd.Index, own: Sequence[str], levels: list[str], width: float
) -> tuple[Figure, dict[str, tuple[Axes, float, str, str]]]:
    """For each level its panel, its shift within a row, its colour and its marker.

    The levels stand side by side if there is room, and otherwise share one panel.
    """
    is_shared = width < NARROW or len(levels) > width - 3
    row_height = 0.08 + 0.05 * len(levels) if is_shared else 0.17
    figure = Figure(figsize=(width, 0.9 + max(row_height, 0.17) * len(names)))
    all_axes = figure.subplots(1, 1 if is_shared else len(levels), sharey=True, squeeze=False)[0]
    for axes in all_axes:
        _label_rows(axes, names, own)
    if not is_shared:
        for axes, scope in zip(all_axes, levels, strict=True):
            axes.set_title(f"{scope} coverage", fontsize=_FONT + 1)
        return figure, {x: (axes, 0, BLUE, "o") for x, axes in zip(levels, all_axes, strict=True)}
    panels = {}
    keys = []
    for place, scope in enumerate(levels):
        colour, marker = _LEVEL_LOOKS[place]
        shift = 0.75 * ((place + 0.5) / len(levels) - 0.5)
        panels[scope] = (all_axes[0], shift, colour, marker)
        keys.append(Line2D([], [], color=colour, marker=marker, markersize=3.5, linestyle=""))
    spacing = {"columnspacing": 0.8, "handletextpad": 0.1}
    figure.legend(keys, levels, loc="outside upper right", ncols=3, fontsize=_FONT, **spacing)
    return figure, panels


def _label_rows(axes: Axes, names: pd.Index, own: Sequence[str]) -> None:
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_yticks(range(len(names)), [shortened(name, 26) for name in names])
    axes.tick_params(labelsize=_FONT)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    for row, name in enumerate(names):
        label = axes.yaxis.get_major_ticks()[row].label1
        if name in own:
            label.set(color=RED, fontweight="bold")
            axes.axhspan(row - 0.5, row + 0.5, color=RED, alpha=0.12, linewidth=0)
        elif name == _NO_PROOF:
            label.set(color=GREY, fontstyle="italic")
            axes.axhline(row, color=INK, linewidth=0.8)
        elif row % 2:
            axes.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.07, linewidth=0)


def _draw_changes(
    axes: Axes, methods: pd.DataFrame, y: np.ndarray, colour: str, marker: str
) -> None:
    """Each method's size with its interval. The mark is open if its sets can be empty."""
    changes = 100 * (methods[["size_ratio", "size_ratio_low", "size_ratio_high"]] - 1)
    axes.hlines(y, changes["size_ratio_low"], changes["size_ratio_high"], colour, linewidth=1)
    faces = np.where(methods["never_empty"], colour, "white")
    x = changes["size_ratio"]
    axes.scatter(x, y, 12, marker=marker, facecolors=faces, edgecolors=colour, lw=0.8, zorder=3)


def _size_label(standings: Standings, methods: pd.DataFrame) -> str:
    label = f"mean set size against {shortened(standings.control, 22)} (%)"
    if methods["never_empty"].all():
        return label
    return f"{label}\nopen marks: sets can be empty"


def _change_axes(panels: list[Axes]) -> None:
    """One scale of changes in percent. A long one is compressed, so that small ones stay apart."""
    axes = panels[0]
    for panel in panels:
        panel.axvline(0, color=GREY, linewidth=0.8)
    for panel in panels[1:]:
        panel.sharex(axes)
    if max(np.abs(panel.dataLim.intervalx).max() for panel in panels) < 30:
        axes.autoscale(axis="x")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        return
    axes.set_xscale("asinh", linear_width=10)
    axes.autoscale(axis="x")
    low, high = axes.get_xlim()
    axes.set_xticks([tick for tick in (-50, -10, 0, 10, 50, 200, 1000) if low < tick < high])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 0)))
