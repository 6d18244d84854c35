"""Figures on what reproduces of the first paper, and why its conclusions move."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from setrules.base.tables import where
from setrules.base.wording import in_symbols
from setrules.plots.panels import faceted, with_legend
from setrules.plots.style import BLUE, GREY, INK, PALETTE, RED, rule_look, styled
from setrules.study.selection.names import QUALITY_SIZE


@styled()
def stages_figure(stages: pd.DataFrame) -> Figure:
    """Each rule's mean rank after each change of protocol."""
    figure = Figure(figsize=(6.6, 3.9))
    axes = figure.add_subplot()
    for rule, rows in stages.groupby("rule", sort=False):
        axes.plot(rows["step"], rows["mean_rank"], marker="o", ms=4, gid=rule, **rule_look(rule))
    changes = stages.groupby("step")["change"].first()
    axes.set_xticks(changes.index, [textwrap.fill(change, 15) for change in changes], fontsize=8.5)
    axes.set(ylim=(stages["rule"].nunique() + 0.2, 0.8), ylabel="Mean rank (1 is best)")
    axes.set_xlabel("Changes, each added to those on its left")
    axes.grid()
    return with_legend(figure, columns=7)


@styled()
def grid_step_figure(steps: pd.DataFrame) -> Figure:
    """The area on finer and finer grids, by classifier and averaged over datasets."""
    labels = "Step of the threshold grid (dotted: matches the printed table)", "Mean area (%)"
    figure, panels = faceted(steps, "classifier", *labels)
    for axes, rows in panels:
        for rule, own in rows.groupby("rule", sort=False):
            means = 100 * own.groupby("step")[["nauc_on_grid", "nauc"]].mean()
            look = rule_look(rule)
            axes.plot(-np.log10(means.index), means["nauc_on_grid"], gid=rule, **look)
            axes.plot(6.3, means["nauc"].iloc[0], "o", markersize=4, color=look["color"])
        axes.axvline(2, color=GREY, linewidth=0.8, linestyle=":")
        axes.set_xticks([1, 2, 3, 5, 6.3], ["0.1", "0.01", "1e-3", "1e-5", "exact"], fontsize=7)
    return with_legend(figure)


@styled()
def lambda_figure(sweep: pd.DataFrame) -> Figure:
    """PE's two areas against lambda, by classifier and averaged over datasets."""
    labels = "λ (\N{MINUS SIGN}∞ is ha, 0 is lc, 1 is horiuchi)", "Mean area of pe (%)"
    figure, panels = faceted(sweep, "classifier", *labels)
    for axes, rows in panels:
        means = 100 * rows.groupby("lambda")[["nauc", "nauc_grid"]].mean()
        for area, name, colour in (("nauc", "exact", BLUE), ("nauc_grid", "grid", RED)):
            axes.plot(means.index, means[area], color=colour, gid=f"{area} ({name})")
            axes.plot(means[area].idxmax(), means[area].max(), "o", color=colour, markersize=4)
        axes.set_xscale("symlog", linthresh=1)
        _set_ticks(axes, [-10, -1, 0, 1, 10])
    return with_legend(figure)


@styled()
def threshold_area_figure(areas: pd.DataFrame) -> Figure:
    """Eq. (43) and the exact area, against how much a rule selects."""
    figure = Figure(figsize=(6.6, 3.2))
    panels = figure.subplots(1, 2, sharey=True)
    columns = ["share_selected", "nauc_threshold", "nauc"]
    means = areas.dropna(subset=columns).groupby("rule", sort=False)[columns].mean()
    titles = {"nauc_threshold": "Eq. (43) as printed", "nauc": "Exact area"}
    for axes, (area, title) in zip(panels, titles.items(), strict=True):
        for (rule, mean), marker in zip(means.iterrows(), "osD^vP<X", strict=False):
            colour = GREY if rule == "everything" else rule_look(rule)["color"]
            axes.plot(mean["share_selected"], mean[area], marker, color=colour, gid=rule, ms=6)
        axes.set_xscale("symlog", linthresh=0.01, linscale=0.4)
        axes.set_xticks([0, 0.01, 0.1, 1], ["0", "1%", "10%", "100%"])
        axes.set(title=title, xlim=(0, 1.3), ylim=(0, 1.04))
        axes.grid()
    panels[0].set_ylabel("Mean score")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("Share of the other classes selected, averaged over thresholds", fontsize=9)
    return with_legend(figure, columns=4)


@styled()
def pe_star_figure(variants: pd.DataFrame, table2: pd.DataFrame) -> Figure:
    """PE*'s readings beside the printed values, `ha`, and the bound that is given the label."""
    honest, bound = (where(variants, uses_true_label=flag) for flag in (False, True))
    readings = honest.groupby(["neighbours", "infeasible"], sort=False)
    rows = {", ".join(key): (own["nauc_grid"], RED) for key, own in readings}
    printed = table2.merge(variants[["dataset", "classifier"]].drop_duplicates())
    rows["ha, for comparison"] = (printed.loc[printed["rule"] == "ha", "ours"], BLUE)
    rows["PE* as printed"] = (printed.loc[printed["rule"] == "pe_star", "printed"], INK)
    rows["Bound: GIVEN THE TRUE LABEL"] = (bound["nauc_grid"], GREY)
    shown = {name: row for name, row in rows.items() if row[0].notna().any()}
    figure = Figure(figsize=(6.4, 0.3 * len(shown) + 0.9))
    axes = figure.add_subplot()
    for place, (values, colour) in enumerate(shown.values()):
        axes.plot(100 * values, np.full(len(values), place), "|", color=colour, alpha=0.45, ms=9)
        axes.plot(100 * values.mean(), place, "o", color=colour, markeredgecolor="white", ms=8)
    axes.set_yticks(range(len(shown)), list(shown))
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel="nauc_grid (%): each cell, and the mean")
    axes.grid(axis="x")
    return figure


@styled()
def error_reject_figure(points: pd.DataFrame) -> Figure:
    """Chow's error against his reject rate, by dataset."""
    labels = "Rows rejected (%)", "Rows accepted and wrong (% of all)"
    figure, panels = faceted(points, "dataset", *labels)
    colours = dict(zip(points["classifier"].unique(), PALETTE * 10, strict=False))
    for axes, rows in panels:
        for classifier, own in rows.groupby("classifier", sort=False):
            rates, errors = 100 * own["reject_rate"], 100 * own["error"]
            axes.plot(rates, errors, color=colours[classifier], linewidth=1.2, gid=classifier)
        axes.set(xlim=(0, 100), ylim=(0, None))
    return with_legend(figure)


@styled()
def gain_figure(gains: pd.DataFrame) -> Figure:
    """Coverage gained over `ha` at one mean size. `gains` has a row per cell, a column per rule."""
    points = 100 * gains[gains.mean().sort_values(ascending=False).index]
    figure = Figure(figsize=(6.4, 0.3 * points.shape[1] + 1.2))
    axes = figure.add_subplot()
    groups = list(points.groupby("classifier", sort=False))
    offsets = np.linspace(-0.3, 0.3, len(groups) + 2)[1:-1] * 1.4
    for (classifier, rows), offset, colour in zip(groups, offsets, PALETTE * 10, strict=False):
        places = np.tile(np.arange(points.shape[1]) + offset, len(rows))
        axes.plot(rows.to_numpy().ravel(), places, "o", ms=2.6, color=colour, gid=classifier)
    axes.plot(points.mean(), range(points.shape[1]), "|", color=INK, ms=15, mew=1.8, gid="mean")
    axes.plot(points.median(), range(points.shape[1]), "D", color=INK, mfc="w", ms=4, gid="median")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xscale("symlog", linthresh=1)
    reach = 1.3 * max(points.abs().max().max(), 1)
    _set_ticks(axes, [t for t in (-30, -10, -3, -1, -0.5, 0, 0.5, 1, 3, 10, 30) if abs(t) < reach])
    axes.set_yticks(range(points.shape[1]), points.columns)
    axes.set(ylim=(points.shape[1] - 0.5, -0.5), xlim=(-reach, reach))
    axes.set_xlabel(f"Coverage at mean size {QUALITY_SIZE:g} minus ha's (points, log beyond ±1)")
    axes.grid(axis="x")
    return with_legend(figure, columns=7)


def _set_ticks(axes: Axes, ticks: Sequence[float]) -> None:
    axes.set_xticks(ticks, [in_symbols(f"{tick:g}") for tick in ticks])
    axes.minorticks_off()
