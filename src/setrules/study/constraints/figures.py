"""Figures of the study of limits. They take the tables of `summary`."""

from collections.abc import Mapping
from fractions import Fraction
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, PercentFormatter

from setrules.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INDIGO,
    INK,
    OLIVE,
    ORANGE,
    PINK,
    RED,
    SKY,
    styled,
)

_LOOKS = {
    "plugin": ("plug-in", RED, "^"),
    "recalibrated": ("recalibrated", PINK, "v"),
    "empirical": ("empirical", ORANGE, "s"),
    "certified": ("certified", BLUE, "o"),
}
_CLASSIFIERS = {False: ("uncalibrated", OLIVE, -0.2), True: ("calibrated", SKY, 0.2)}
_SOURCES = {
    "scored": ("rows like the test rows", GREEN, "o"),
    "training": ("out-of-fold training rows", PINK, "s"),
    "groups": ("other groups, such as speakers", INDIGO, "D"),
}
_LOWEST_ERROR = 1 / 8  # of the limit; a logarithmic axis needs an end
_NOTHING = "The top class alone\nmeets these limits"


def _titles(settings: Mapping[str, Any]) -> dict[str, str]:
    error, class_error = (f"{100 * settings[name]:g}%" for name in ("error", "class_error"))
    return {
        "error": f"Error ≤ {error}",
        "class_error": f"Error per class ≤ {class_error}",
        "several": "Error, size, rejection",
    }


def _say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.85, text, transform=axes.transAxes, ha="center", va="center", color=GREY)


def _marker(label: str, colour: str, marker: str, **look: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=label, **look)


@styled()
def breaks_figure(split: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    """How often rules break a limit, and below that how often none was found."""
    figure = Figure(figsize=(7, 5.2))
    above, below = figure.subplots(2, 3, sharey=True, height_ratios=(3, 2.4))
    risk, certified = 1 - settings["confidence"], list(_LOOKS).index("certified")
    table = split[(split["source"] == "scored") & (split["trials"] > 0)]
    for breaks, refusals, (limits, title) in zip(
        above, below, _titles(settings).items(), strict=True
    ):
        own = table[table["limits"] == limits]
        for row in own.itertuples():
            _, colour, offset = _CLASSIFIERS[row.calibrated]
            y = list(_LOOKS).index(row.calibration) + offset
            refused = 1 - row.fitted / row.trials
            _bar(refusals, y, refused, refused, colour)
            if row.fitted:
                _bar(breaks, y, row.broken, max(row.broken_high, risk), colour)
                breaks.hlines(y, row.broken_low, row.broken_high, color=INK, linewidth=1)
        if own.empty:
            _say(breaks, _NOTHING)
        breaks.vlines(risk, certified - 0.5, certified + 0.5, color=INK, linestyle=":", lw=1.2)
        breaks.set_title(title)
    for axes in (*above, *below):
        axes.set(xlim=(0, 1.28), ylim=(len(_LOOKS) - 0.5, -0.5), xticks=(0, 0.5, 1))
        axes.set_yticks(range(len(_LOOKS)), [look[0] for look in _LOOKS.values()])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines["bottom"].set_bounds(0, 1)
    above[1].set_xlabel("Fitted rules that break a limit, with 95% interval")
    below[1].set_xlabel("Trials refused: no rule was fitted")
    handles: list[Patch | Line2D] = [
        Patch(color=_CLASSIFIERS[kind][1], label=f"{_CLASSIFIERS[kind][0]}: {shorten(names, 24)}")
        for kind, names in dict(zip(split["calibrated"], split["classifiers"], strict=True)).items()
    ]
    handles.append(Line2D([], [], color=INK, linestyle=":", lw=1.2, label="risk of a certificate"))
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


def _bar(axes: Axes, y: float, share: float, label_from: float, colour: str) -> None:
    axes.barh(y, share, height=0.36, color=colour)
    axes.text(label_from + 0.03, y, f"{share:.0%}", va="center", fontsize=8)


@styled()
def sizes_figure(cells: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    """Each cell's error against its set size, with exchangeable calibration rows."""
    figure = Figure(figsize=(7, 3.6))
    panels = figure.subplots(1, 3, sharex=True)
    shown = cells[(cells["source"] == "scored") & cells["binds"]]
    for axes, (limits, title) in zip(panels, _titles(settings).items(), strict=True):
        per_class = limits == "class_error"
        limit = settings["class_error" if per_class else "error"]
        binding = shown[shown["limits"] == limits]
        fitted = binding.dropna(subset="size_ratio")
        lowest = _LOWEST_ERROR * limit
        errors = fitted["worst_class_error" if per_class else "error"].clip(lower=lowest)
        for calibration, (_, colour, marker) in _LOOKS.items():
            own = fitted["calibration"] == calibration
            sizes = fitted.loc[own, "size_ratio"]
            axes.plot(sizes, errors[own], marker, color=colour, ms=4, alpha=0.7, mew=0)
        if fitted.empty:
            _say(axes, _NOTHING if binding.empty else "No rules to compare")
        axes.axhline(limit, color=INK, linestyle="--", linewidth=0.8)
        highest = max([2 * limit, *errors])
        axes.set(title=title, xscale="log", yscale="log", ylim=(lowest / 1.15, highest * 1.15))
        ticks = [tick for tick in lowest * 2.0 ** np.arange(12) if tick <= highest * 1.15]
        labels = [f"{100 * tick:.3g}%" for tick in ticks]
        if (errors == lowest).any():
            labels[0] = f"≤ {labels[0]}"
        axes.set_yticks(ticks, labels)
        axes.set_ylabel(f"{'Error of the worst class' if per_class else 'Error'} (log scale)")
        axes.minorticks_off()
    ratios = shown["size_ratio"].dropna()
    left, right = min([0.5, *ratios]) / 1.2, max([2.0, *ratios]) * 1.2
    step = Fraction(2 if right / left < 40 else 4)
    multiples = [step**power for power in range(-10, 11) if left <= step**power <= right]
    panels[0].set_xticks(list(map(float, multiples)), list(map(str, multiples)))
    panels[0].set_xlim(left, right)
    panels[1].set_xlabel("Mean set size, as a multiple of the empirical rule's (log scale)")
    handles = [_marker(*look) for look in _LOOKS.values()]
    handles.append(Line2D([], [], color=INK, linestyle="--", linewidth=0.8, label="limit"))
    figure.legend(handles=handles, loc="outside upper center", ncols=5, columnspacing=1)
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
