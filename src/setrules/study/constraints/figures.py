"""Figures of the study of limits. They take the tables of `summary`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from setrules.plots.style import BLUE, GREEN, GREY, INDIGO, INK, ORANGE, PINK, RED, styled

_CALIBRATIONS = {
    "plugin": ("plug-in", RED, "^"),
    "empirical": ("empirical", ORANGE, "s"),
    "certified": ("certified", BLUE, "o"),
}
_SOURCES = {
    "scored": ("scored rows (exchangeable)", GREEN, "o"),
    "training": ("out-of-fold training rows", PINK, "s"),
    "groups": ("other groups, such as speakers", INDIGO, "D"),
}
_NOTHING = "The top class alone\nmeets these limits"


def _titles(settings: Mapping[str, Any]) -> dict[str, str]:
    error, class_error = (f"{100 * settings[name]:g}%" for name in ("error", "class_error"))
    return {
        "error": f"Error ≤ {error}",
        "class_error": f"Each class's error ≤ {class_error}",
        "several": "Error, size and rejection",
    }


def _say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.85, text, transform=axes.transAxes, ha="center", va="center", color=GREY)


def _marker(label: str, colour: str, marker: str, **look: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=label, **look)


@styled()
def breaks_figure(summary: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    """The share of rules that break a limit, with exchangeable calibration rows."""
    figure = Figure(figsize=(7, 3.3))
    panels, risk = figure.subplots(1, 3, sharey=True), 1 - settings["confidence"]
    table = summary[summary["source"] == "scored"].set_index(["limits", "calibration"])
    for axes, (limits, title) in zip(panels, _titles(settings).items(), strict=True):
        ticks = []
        for x, (calibration, (label, colour, _)) in enumerate(_CALIBRATIONS.items()):
            row = table.loc[limits, calibration]
            refused = f"{1 - row['fitted'] / row['trials']:.0%}" if row["trials"] else ""
            ticks.append(f"{label}\n{refused}")
            if not row["fitted"]:
                continue
            axes.bar(x, row["broken"], width=0.7, color=colour)
            axes.vlines(x - 0.1, row["broken_low"], row["broken_high"], color=INK, linewidth=1)
            axes.plot(x + 0.3, row["exceeded"], "D", color=INK, mfc="white", ms=4.5, clip_on=False)
            top = max(row["broken_high"], risk)
            axes.text(x - 0.1, top + 0.02, f"{row['broken']:.1%}", ha="center", fontsize=8.5)
        if not table.loc[limits, "trials"].any():
            _say(axes, _NOTHING)
        axes.axhline(risk, color=INK, linestyle="--", linewidth=0.8)
        axes.set_xticks(range(3), ticks)
        axes.set(title=title, xlim=(-0.6, 2.6), ylim=(0, 1.1))
    panels[0].set_ylabel("Share of fitted rules")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    panels[1].set_xlabel("Calibration, and the share of trials that it refused")
    handles = [
        Patch(color=GREY, label="breaks a limit (with 95% interval)"),
        _marker("seems to, on held-out rows", INK, "D", mfc="white", ms=4.5),
        Line2D([], [], color=INK, linestyle="--", linewidth=0.8, label="certified risk"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


@styled()
def sizes_figure(cells: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    """Each cell's error against its set size, with exchangeable calibration rows."""
    figure = Figure(figsize=(7, 3.3))
    panels = figure.subplots(1, 3, sharey=True)
    shown = cells[(cells["source"] == "scored") & cells["binds"]]
    for axes, (limits, title) in zip(panels, _titles(settings).items(), strict=True):
        rate = "worst_class_error" if limits == "class_error" else "error"
        limit = settings["class_error" if limits == "class_error" else "error"]
        binding = shown[shown["limits"] == limits]
        fitted = binding.dropna(subset="size_ratio")
        for calibration, (_, colour, marker) in _CALIBRATIONS.items():
            rows = fitted[fitted["calibration"] == calibration]
            axes.plot(
                rows["size_ratio"], rows[rate] / limit, marker, color=colour, ms=4, alpha=0.7, mew=0
            )
        if fitted.empty:
            _say(axes, _NOTHING if binding.empty else "No rules to compare")
        axes.axhline(1, color=INK, linestyle="--", linewidth=0.8)
        reach = 1.15 * max([2.0, *fitted["size_ratio"], *(1 / fitted["size_ratio"])])
        axes.set(title=title, xscale="log", xlim=(1 / reach, reach))
        axes.xaxis.set_major_locator(LogLocator(base=2 if reach < 6 else 4))
        # Linear near zero, since a rule may make no errors at all.
        axes.set_yscale("symlog", base=2, linthresh=0.5, linscale=0.5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
            axis.set_minor_formatter(NullFormatter())
        axes.minorticks_off()
    panels[0].set_ylim(0, max(2.0, panels[0].get_ylim()[1]))
    panels[0].set_ylabel("Error (or worst class's) ÷ its limit")
    panels[1].set_xlabel("Mean set size ÷ that of the empirical rule")
    handles = [_marker(*look) for look in _CALIBRATIONS.values()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


@styled()
def exchangeability_figure(trials: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    """The certified error limit on each dataset, by where its calibration rows came from."""
    chosen = trials[(trials["calibration"] == "certified") & (trials["limits"] == "error")]
    datasets = list(dict.fromkeys(chosen["dataset"]))
    figure = Figure(figsize=(7, 1.5 + 0.36 * max(3, len(datasets))))
    errors, shares = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    shown = chosen[chosen["binds"] & chosen["fitted"]]
    for y, dataset in enumerate(datasets):
        own = shown[shown["dataset"] == dataset]
        if own.empty:
            binds = chosen.loc[chosen["dataset"] == dataset, "binds"].any()
            reason = " too few rows" if binds else " limit met by the top class"
            shares.text(0, y, reason, va="center", color=GREY)
        sources = [source for source in _SOURCES if (own["source"] == source).any()]
        for place, source in enumerate(sources):
            rows, (_, colour, marker) = own[own["source"] == source], _SOURCES[source]
            height = y + 0.26 * (place - (len(sources) - 1) / 2)
            low, middle, high = rows["error"].quantile([0.05, 0.5, 0.95])
            errors.hlines(height, low, high, color=colour)
            errors.plot(middle, height, marker, color=colour, ms=4.5, clip_on=False)
            share = rows["clearly_exceeded"].mean()
            shares.plot(share, height, marker, color=colour, ms=4.5, clip_on=False)
    errors.axvline(settings["error"], color=INK, linestyle="--", linewidth=0.8)
    errors.set_yticks(range(len(datasets)), datasets)
    errors.set(title="Error of certified rules", ylim=(len(datasets) - 0.5, -0.5))
    right = max(1.25 * settings["error"], errors.get_xlim()[1])
    errors.set_xlim(-0.025 * right, right)
    errors.set_xlabel("Median and 5-95% range; the dashed line is the limit")
    shares.set(title="Above the limit, beyond noise", xlabel="Share of rules", xlim=(-0.04, 1))
    for axes in (errors, shares):
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))
        axes.set_yticks(np.arange(len(datasets)) + 0.5, minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(axis="y", which="minor")
    handles = [
        _marker(*look) for name, look in _SOURCES.items() if (chosen["source"] == name).any()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3, title="Calibrated on")
    return figure
