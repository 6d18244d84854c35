"""Our versions of Figures 1 to 4 of Jrad et al. (2008), and the results over repeated draws."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from setrules.base.arrays import Bools, Floats
from setrules.base.wording import in_symbols
from setrules.plots import style
from setrules.plots.kappa import draw_kappa
from setrules.plots.style import BLUE, GREY, INDIGO, INK, ORANGE, RED, styled
from setrules.study.simulation.experiment import BAGGED_IN_EVERY_DRAW
from setrules.study.simulation.gaussians import LabelledPoints, Scenario

METHOD_LABELS = {
    "cv_5": "5-fold",
    "cv_10": "10-fold",
    "holdout_third": "Holdout 1/3",
    "holdout_half_a": "Holdout 1/2, first",
    "holdout_half_b": "Holdout 1/2, second",
    "bootstrap_5": "Bootstrap 5",
    "bootstrap_10": "Bootstrap 10",
    "scott": "Scott's rule",
    "hindsight": "Best in hindsight",
}
_KAPPA, _MU = in_symbols("kappa"), in_symbols("mu")
_CLASS_COLOURS = (BLUE, ORANGE, style.GREEN, RED, style.OLIVE)
_PARTIAL_COLOURS = (style.WINE, INDIGO, style.PINK)
_DRAWING_GRID = 550
_SHOWN = 3.2  # standard deviations around each mean


@styled()
def partition_figure(scenario: Scenario, sample: LabelledPoints, mu_star: Floats) -> Figure:
    """Figure 1: the densities with one sample, and the theoretical rule."""
    figure = _figure(3.7, note="")
    figure.set_layout_engine("compressed")  # the panels are square
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    low = (scenario.means - _SHOWN * scenario.deviations).min(axis=0)
    high = (scenario.means + _SHOWN * scenario.deviations).max(axis=0)
    steps = np.linspace(-0.5, 0.5, _DRAWING_GRID) * (high - low).max()
    x, y = (low + high)[:, None] / 2 + steps
    logs = scenario.log_densities((x, y))

    names, colours = zip(*map(_option_look, scenario.options), strict=True)
    decisions = scenario.problem.decide(np.exp(logs - logs.max(axis=1, keepdims=True)), mu_star)
    regions = np.array(colours)[decisions.reshape(len(x), len(y)).T]
    right.imshow(regions, origin="lower", extent=(x[0], x[-1], y[0], y[-1]))
    for j, (log, colour, marker) in enumerate(zip(logs.T, _CLASS_COLOURS, "o^sDv", strict=False)):
        density = np.exp(log - log.max()).reshape(len(x), len(y)).T
        levels = [0.05, 0.25, 0.5]  # these enclose 95, 75 and 50%
        for axes, width in ((left, 1.0), (right, 0.4)):
            axes.contour(x, y, density, levels, colors=colour, linewidths=width)
        own = sample.points[sample.labels == j]
        left.scatter(*own.T, s=5, c=colour, marker=marker, lw=0, label=f"class {j + 1}")

    used = {names[option]: colours[option] for option in np.unique(decisions)}
    patches = [Patch(color=colour, label=name) for name, colour in used.items()]
    right.legend(handles=patches, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
    figure.legend(loc="outside upper center", ncols=len(logs.T), markerscale=2.5, handletextpad=0)
    left.set(title="Densities (50, 75, 95%) and sample", ylabel="second feature")
    right.set(title="Theoretical rule", xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    for axes in (left, right):
        axes.set(xlabel="first feature", aspect="equal")
    return figure


def _option_look(option: Bools) -> tuple[str, tuple[float, ...]]:
    """A set's name and colour. Beyond three classes, partial sets of one size share both."""
    members = np.flatnonzero(option)
    name = "{" + ", ".join(map(str, members + 1)) + "}"
    if option.all():
        return "reject", to_rgb(GREY)
    if len(members) == 1:
        return name, tuple(0.3 * part + 0.7 for part in to_rgb(_CLASS_COLOURS[members[0]]))
    if len(option) == 3:
        return name, to_rgb(_PARTIAL_COLOURS[members.sum() - 1])
    return f"{len(members)} classes", to_rgb(_PARTIAL_COLOURS[len(members) - 2])


@styled()
def multipliers_figure(multipliers: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Figure 2: one half holdout's estimate of kappa, with each rule's multipliers in turn."""
    figure = _figure(4.0)
    axes = figure.subplots()
    shades = ListedColormap(colormaps["viridis"](np.linspace(0, 0.9, 256)))
    scale = ScalarMappable(Normalize(0, max(multipliers["mu_error"].max(), 1.0)), shades)
    for _, curve in multipliers.groupby("mu_sigma"):
        colour = scale.to_rgba(curve["mu_error"].iloc[0])
        draw_kappa(axes, curve["sigma"], curve["kappa"], color=colour, lw=0.9)
    plain = _curves_of(curves, BAGGED_IN_EVERY_DRAW)[0]
    _line(axes, plain, "kappa_median", RED, "--", f"with the median {_MU}", width=1.5)
    figure.colorbar(scale, ax=axes, label=f"multiplier of the error limit in {_MU}", aspect=30)
    axes.set(title=f"Half holdout: one curve for each rule's {_MU}", ylabel=f"estimated {_KAPPA}")
    _finish(figure, axes)
    return figure


@styled()
def bootstrap_figure(curves: pd.DataFrame) -> Figure:
    """Figure 3: true and estimated kappa for the bootstrap, without and with bagging."""
    figure = _figure(3.5)
    panels = figure.subplots(1, 2, sharey=True)
    variants = _curves_of(curves, "bootstrap_10")
    for axes, replicates in zip(panels, (0, max(variants)), strict=True):
        curve = variants[replicates]
        _line(axes, curve, "kappa_true", INK, "-", f"true {_KAPPA}", width=1.8)
        _line(axes, curve, "kappa_median", BLUE, "o-", f"estimate with the median {_MU}")
        _line(axes, curve, "kappa_star", ORANGE, "*--", f"estimate with {_MU}*")
        axes.set_title(f"Bootstrap 10, {_bagging_label(replicates)}")
    panels[0].set_ylabel(_KAPPA)
    _finish(figure, panels[0])
    return figure


@styled()
def holdout_figure(curves: pd.DataFrame) -> Figure:
    """Figure 4: two half holdouts, without bagging and with ever more replicates."""
    figure = _figure(3.5)
    panels = figure.subplots(1, 2, sharey=True)
    looks = ((RED, "o-"), (style.SKY, "^--"), (INDIGO, "s-."))
    for axes, method in zip(panels, ("holdout_half_a", "holdout_half_b"), strict=True):
        variants = _curves_of(curves, method)
        _line(axes, variants[0], "kappa_true", INK, "-", f"true {_KAPPA}", width=1.8)
        for (replicates, curve), look in zip(variants.items(), looks, strict=False):
            _line(axes, curve, "kappa_median", *look, _bagging_label(replicates))
        axes.set_title(METHOD_LABELS[method])
    panels[0].set_ylabel(f"{_KAPPA}, estimated with the median {_MU}")
    _finish(figure, panels[0])
    return figure


@styled()
def repeats_figure(summary: pd.DataFrame) -> Figure:
    """Bias, regret and broken limits of each method, with their intervals."""
    count = summary["draws"].max()
    note = f"Means of {count} draws, with 95% intervals." if count > 1 else "One draw."
    figure = _figure(3.7, note)
    panels = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.08})
    order = summary["method"].map(list(METHOD_LABELS).index) + 0.5 * summary["bagging"]
    rows = summary.loc[order.sort_values().index].reset_index(drop=True)
    colours = np.where(rows["bagging"], RED, np.where(rows["bias"].isna(), GREY, BLUE))
    measures = {
        "bias": ("Bias", f"estimated less true {_KAPPA}"),
        "regret": ("Regret", f"true {_KAPPA} above the best"),
        "broken": ("A limit is broken", "share of draws"),
    }
    for axes, (name, (title, label)) in zip(panels, measures.items(), strict=True):
        axes.axvline(0, color=GREY, lw=0.8)
        axes.hlines(rows.index, rows[f"{name}_low"], rows[f"{name}_high"], colors=list(colours))
        axes.scatter(rows[name], rows.index, c=colours, s=18, zorder=3, clip_on=False)
        axes.set(title=title, xlabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    panels[2].set_xlim(0, 1)
    panels[2].xaxis.set_major_formatter(PercentFormatter(1))
    labels = rows["method"].map(METHOD_LABELS) + np.where(rows["bagging"], ", bagged", "")
    panels[0].set_yticks(rows.index, labels)
    panels[0].invert_yaxis()
    return figure


def _figure(height: float, note: str = "Rings mark the minima.") -> Figure:
    figure = Figure(figsize=(7, height))
    text = f"{note} The Gaussians are a substitute: the paper does not give its own."
    figure.supxlabel(text.strip(), fontsize=8, color=GREY)
    return figure


def _finish(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def _curves_of(curves: pd.DataFrame, method: str) -> dict[int, pd.DataFrame]:
    return dict(list(curves[curves["method"] == method].groupby("replicates")))


def _bagging_label(replicates: int) -> str:
    return f"bagged, T = {replicates}" if replicates else "without bagging"


def _line(
    axes: Axes,
    curve: pd.DataFrame,
    column: str,
    colour: str,
    form: str,
    label: str,
    width: float = 1.0,
) -> None:
    look = {"color": colour, "lw": width, "ms": 5 if "*" in form else 3}
    draw_kappa(axes, curve["sigma"], curve[column], form, label=label, **look)
