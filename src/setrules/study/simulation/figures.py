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

from setrules.base.arrays import Floats, Ints
from setrules.base.wording import in_symbols
from setrules.fitting.constrained.resampling import BAGGED_IN_EVERY_DRAW
from setrules.plots import style
from setrules.plots.style import BLUE, GREY, INDIGO, INK, ORANGE, RED, styled
from setrules.study.simulation.gaussians import BOUNDS, OPTIONS, PROBLEM, make_grid, true_masses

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
_SIGMA, _KAPPA, _MU = map(in_symbols, ("sigma", "kappa", "mu"))
_CLASS_COLOURS = style.PALETTE[:3]
_DRAWING_GRID = 800


@styled()
def partition_figure(points: Floats, labels: Ints, mu_star: Floats) -> Figure:
    """Figure 1: the densities with one sample, and the theoretical rule."""
    figure = _figure(3.5, note="")
    figure.set_layout_engine("compressed")  # the panels are square
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    x, y = grid = make_grid(_DRAWING_GRID)
    masses = true_masses(grid)

    tints = [0.3 * np.array(to_rgb(colour)) + 0.7 for colour in _CLASS_COLOURS]
    colours = np.array([*tints, *map(to_rgb, (style.WINE, INDIGO, style.PINK, GREY))])
    decisions = PROBLEM.decide(masses, mu_star).reshape(len(x), len(y))
    right.imshow(colours[decisions.T], origin="lower", extent=(*BOUNDS[0], *BOUNDS[1]))
    for j, (colour, marker) in enumerate(zip(_CLASS_COLOURS, "o^s", strict=True)):
        density = masses[:, j].reshape(len(x), len(y)).T
        levels = density.max() * np.array([0.05, 0.25, 0.5])  # these enclose 95, 75 and 50%
        for axes, width in ((left, 1.0), (right, 0.4)):
            axes.contour(x, y, density, levels, colors=colour, linewidths=width)
        own = points[labels == j]
        left.scatter(*own.T, s=5, c=colour, marker=marker, lw=0, label=f"class {j + 1}")

    names = ["{" + ", ".join(map(str, np.flatnonzero(option) + 1)) + "}" for option in OPTIONS]
    names[-1] = "reject"
    patches = [Patch(color=c, label=name) for c, name in zip(colours, names, strict=True)]
    right.legend(handles=patches, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
    left.legend(loc="upper left", markerscale=2.5, handletextpad=0, borderaxespad=0)
    left.set(title="Densities (50, 75, 95%) and sample", ylabel="second feature")
    right.set(title="Theoretical rule", xlim=(-5.5, 5.5), ylim=(-4, 7))
    for axes in (left, right):
        axes.set(xlabel="first feature", aspect="equal")
    return figure


@styled()
def multipliers_figure(multipliers: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Figure 2: one half holdout's estimate of kappa, with each rule's multipliers in turn."""
    figure = _figure(4.0)
    axes = figure.subplots()
    shades = ListedColormap(colormaps["viridis"](np.linspace(0, 0.9, 256)))
    scale = ScalarMappable(Normalize(0, max(multipliers["mu_error"].max(), 1.0)), shades)
    for _, curve in multipliers.groupby("mu_sigma"):
        colour = scale.to_rgba(curve["mu_error"].iloc[0])
        axes.plot(curve["sigma"], curve["kappa"], color=colour, lw=0.9)
        _ring(axes, curve, "kappa", colour)
    plain = _curves_of(curves, BAGGED_IN_EVERY_DRAW)[0]
    axes.plot(
        plain["sigma"], plain["kappa_median"], "--", color=RED, label=f"with the median {_MU}"
    )
    _ring(axes, plain, "kappa_median", RED)
    figure.colorbar(scale, ax=axes, label=f"multiplier of the error limit in {_MU}", aspect=30)
    axes.set(title=f"Half holdout: one curve for each rule's {_MU}", ylabel=f"estimated {_KAPPA}")
    _finish(figure, [axes])
    return figure


@styled()
def bootstrap_figure(curves: pd.DataFrame) -> Figure:
    """Figure 3: true and estimated kappa for the bootstrap, without and with bagging."""
    figure = _figure(3.5)
    panels = figure.subplots(1, 2, sharey=True)
    variants = _curves_of(curves, "bootstrap_10")
    for axes, replicates in zip(panels, (0, max(variants)), strict=True):
        curve = variants[replicates]
        _line(axes, curve, "kappa_true", INK, "-", f"true {_KAPPA}")
        _line(axes, curve, "kappa_median", BLUE, "o-", f"estimate with the median {_MU}")
        _line(axes, curve, "kappa_star", ORANGE, "*--", f"estimate with {_MU}*")
        axes.set_title(f"Bootstrap 10, {_bagging_label(replicates)}")
    panels[0].set_ylabel(_KAPPA)
    _finish(figure, list(panels))
    return figure


@styled()
def holdout_figure(curves: pd.DataFrame) -> Figure:
    """Figure 4: two half holdouts, without bagging and with ever more replicates."""
    figure = _figure(3.5)
    panels = figure.subplots(1, 2, sharey=True)
    looks = ((RED, "o-"), (style.SKY, "^--"), (INDIGO, "s-."))
    for axes, method in zip(panels, ("holdout_half_a", "holdout_half_b"), strict=True):
        variants = _curves_of(curves, method)
        _line(axes, variants[0], "kappa_true", INK, "-", f"true {_KAPPA}")
        for (replicates, curve), look in zip(variants.items(), looks, strict=False):
            _line(axes, curve, "kappa_median", *look, _bagging_label(replicates))
        axes.set_title(METHOD_LABELS[method])
    panels[0].set_ylabel(f"{_KAPPA}, estimated with the median {_MU}")
    _finish(figure, list(panels))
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


def _finish(figure: Figure, panels: list[Axes]) -> None:
    for axes in panels:
        axes.set_xlabel(f"kernel width {_SIGMA}")
        axes.grid()
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def _curves_of(curves: pd.DataFrame, method: str) -> dict[int, pd.DataFrame]:
    return dict(list(curves[curves["method"] == method].groupby("replicates")))


def _bagging_label(replicates: int) -> str:
    return f"bagged, T = {replicates}" if replicates else "without bagging"


def _line(axes: Axes, curve: pd.DataFrame, column: str, colour: str, form: str, label: str) -> None:
    width, size = (1.8 if column == "kappa_true" else 1.0), (5 if "*" in form else 3)
    axes.plot(curve["sigma"], curve[column], form, color=colour, lw=width, ms=size, label=label)
    _ring(axes, curve, column, colour)


def _ring(axes: Axes, curve: pd.DataFrame, column: str, colour: object) -> None:
    least = curve.loc[curve[column].idxmin()]
    axes.plot(least["sigma"], least[column], "o", ms=9, mfc="none", mec=colour, zorder=3)
