"""Figures 1 to 6 of Le Capitaine 2014, which show what the decision rules do."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from setrules.base.arrays import Floats
from setrules.curves.exact import TABLE_2_GRID_POINTS, threshold_grid
from setrules.curves.ranking import sort_rows
from setrules.plots.display import draw_curve
from setrules.plots.style import BLUE, GREEN, GREY, INDIGO, INK, LIGHT_GREY, RED, rule_look, styled
from setrules.rules.builtin import papers
from setrules.rules.builtin.pe import pe
from setrules.rules.equivalence import equivalence
from setrules.rules.registry import resolve_rule
from setrules.rules.rejection import distance_rejected
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.scorer import scorer
from setrules.study.selection import toy

X_LIMITS, Y_LIMITS = (-7.0, 9.0), (-5.0, 7.0)
GRID_X, GRID_Y = np.linspace(*X_LIMITS, 481), np.linspace(*Y_LIMITS, 361)
GRID = np.stack(np.meshgrid(GRID_X, GRID_Y), axis=-1).reshape(-1, 2)
POSTERIORS = toy.posteriors(GRID)

SLICE_HEIGHT = 1.8  # all three classes compete along this line
CHOW_THRESHOLD, HA_THRESHOLD = 0.3, 0.15
SHARE_REJECTED_BY_DISTANCE = 0.05
LAMBDAS = (-math.inf, -2, 0, 0.5, 1, 2)
SPECIAL_CASES = {-math.inf: "Ha", 0: "LC", 1: "Horiuchi"}

CLASS_NAMES = ("θ₁", "θ₂", "θ₃")
CLASS_COLOURS = (RED, GREEN, BLUE)
# The paper's RGB cube with softer corners. Bit i of a colour's index says if class i is in the set.
SET_COLOURS = to_rgba_array(
    ["#D9D9D9", "#E58A45", "#4DBB9D", "#F5EC7A", "#3F8FC4", "#E3B3D0", "#B4E0F7", "#FFFFFF"]
)[:, :3]
MEMBERS = np.array([[bool(index >> i & 1) for i in range(3)] for index in range(8)])


@styled()
def rejection_figure(seed: int) -> Figure:
    """Figure 1: distance rejection, Chow's rule and Ha's rule, along a line and in the plane."""
    figure = Figure(figsize=(7, 4.05))
    lines, planes = figure.subplots(2, 3, sharex=True, height_ratios=(1, 1.25))
    along = np.column_stack([GRID_X, np.full_like(GRID_X, SLICE_HEIGHT)])
    mixture_threshold, class_thresholds = _log_thresholds(seed)

    joint = np.exp(toy.log_densities(along)) * toy.PRIORS
    lines[0].plot(GRID_X, joint.sum(axis=1), color=INK)
    _draw_curves(lines[0], joint, math.exp(mixture_threshold), "h")
    lines[0].set(title="(a) Distance rejection", ylabel="Density")
    _draw_curves(lines[1], toy.posteriors(along), 1 - CHOW_THRESHOLD, "h = 1 \N{MINUS SIGN} t")
    lines[1].set_title(f"(b) Chow's rule, t = {CHOW_THRESHOLD}")
    _draw_curves(lines[2], toy.posteriors(along), HA_THRESHOLD, "h = t")
    lines[2].set_title(f"(c) Ha's rule, t = {HA_THRESHOLD}")
    for axes in lines[1:]:
        axes.set(ylabel="Posterior", yticks=(0, 0.5, 1))

    densities = toy.log_densities(GRID)
    far = distance_rejected(densities, toy.PRIORS, log_threshold=mixture_threshold)
    chow, ha = (resolve_rule(rule).scores(Rows(POSTERIORS)) for rule in (papers.chow, papers.ha))
    selections = (chow > 1) & ~far[:, None], chow > CHOW_THRESHOLD, ha > HA_THRESHOLD
    for axes, sets in zip(planes, selections, strict=True):
        _draw_plane(axes, SET_COLOURS[sets @ (1, 2, 4)])
        axes.axhline(SLICE_HEIGHT, color=INK, linewidth=0.7, linestyle=":")
        axes.set(xlabel="x₁", ylabel="x₂")
    far_by_class = distance_rejected(densities, log_threshold=class_thresholds)
    border = far_by_class.reshape(len(GRID_Y), len(GRID_X))
    planes[0].contour(GRID_X, GRID_Y, border, levels=[0.5], colors=INK, linewidths=0.7)

    keys = [
        Line2D([], [], color=INK, linewidth=0.7, label="Border with one h per class"),
        Line2D([], [], color=INK, label="Mixture density"),
        Line2D([], [], color=GREY, linewidth=1, linestyle="--", label="Threshold h"),
        Line2D([], [], color=INK, linewidth=0.7, linestyle=":", label="Cut shown above"),
    ]
    handles = [*_set_keys((1, 2, 4, 3, 5, 6, 7, 0)), *keys]
    figure.legend(handles=handles, loc="outside lower center", ncols=4)
    return figure


def _log_thresholds(seed: int) -> tuple[float, Floats]:
    """Log densities with one share of a sample below them: of all rows, and of each class's own."""
    points, labels = toy.sample(seed)
    densities = toy.log_densities(points)
    own = [densities[labels == label, label] for label in range(len(toy.CLASSES))]
    mixture = np.log(np.exp(densities) @ toy.PRIORS)
    share = SHARE_REJECTED_BY_DISTANCE
    return float(np.quantile(mixture, share)), np.quantile(own, share, axis=1)


@styled()
def equivalence_figure() -> Figure:
    """Figure 2: E(0.5, y) of eq. (29) for several lambdas."""
    figure = Figure(figsize=(5.8, 3.3))
    axes = figure.subplots()
    y = np.arange(2001) / 2000
    looks = {lam: rule_look(name.lower()) for lam, name in SPECIAL_CASES.items()}
    for lam, colour, pattern in ((-2, INDIGO, "--"), (0.5, GREY, ":"), (2, RED, "-.")):
        looks[lam] = {"color": colour, "linestyle": pattern}
    for lam in LAMBDAS[::-1]:
        values = equivalence(np.maximum(y, 0.5), np.minimum(y, 0.5), lam)
        axes.plot(y, values, label=_lambda_label(lam), clip_on=False, **looks[lam])
    axes.set(xlabel="y", ylabel="Equivalence E(0.5, y)", xlim=(0, 1), ylim=(0, 1))
    axes.set_xticks(np.linspace(0, 1, 5))
    axes.grid()
    figure.legend(loc="outside right center")
    return figure


@styled()
def toy_problem_figure(seed: int) -> Figure:
    """Figure 3: a sample of the toy problem, and its posteriors as colours."""
    figure = Figure(figsize=(7, 3.35))
    drawn, plane = figure.subplots(1, 2, sharex=True, sharey=True)
    points, labels = toy.sample(seed)
    for label, (colour, marker) in enumerate(zip(CLASS_COLOURS, "o^s", strict=True)):
        look = {"color": colour, "marker": marker, "alpha": 0.65, "linewidths": 0}
        drawn.scatter(*points[labels == label].T, s=6, label=CLASS_NAMES[label], **look)
    drawn.legend(loc="lower right", markerscale=2, handletextpad=0)
    drawn.set(title=f"(a) {len(points):,} rows", xlabel="x₁", ylabel="x₂", aspect="equal")

    # Each posterior, as a share of the largest, is one coordinate in the cube of colours.
    shares = (POSTERIORS / POSTERIORS.max(axis=1, keepdims=True))[:, None]
    _draw_plane(plane, np.where(MEMBERS, shares, 1 - shares).prod(axis=2) @ SET_COLOURS)
    for name, place in zip(CLASS_NAMES, ((3.5, 0.5), (-2.3, 3.7), (-4, -0.3)), strict=True):
        plane.text(*place, name, ha="center", va="center", fontsize=11, color=INK)
    plane.set(title="(b) Posteriors", xlabel="x₁")
    figure.legend(handles=_set_keys((1, 2, 4, 3, 5, 6, 7)), loc="outside lower center", ncols=7)
    return figure


@styled()
def equivalence_map_figure(order: int) -> Figure:
    """Figures 4 and 5: phi_1 or phi_2 of the PE rule, eq. (33), over the toy problem's plane."""
    figure = Figure(figsize=(7, 3.75), layout="compressed")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    pair = sort_rows(POSTERIORS)[:, order - 1 : order + 1]
    for axes, lam in zip(panels.flat, LAMBDAS, strict=True):
        image = _draw_plane(axes, pe(pair, lam)[:, 0])
        axes.set(title=_lambda_label(lam), xlabel="x₁", ylabel="x₂")
        axes.label_outer()
    which = ("first and second", "second and third")[order - 1]
    figure.colorbar(image, ax=panels, aspect=30, pad=0.02, label=f"E of the {which} posteriors")
    return figure


@styled()
def area_figure(seed: int) -> Figure:
    """Figure 6: what the normalised area measures."""
    points, labels = toy.sample(seed)
    rows = LabelledRows(toy.posteriors(points), labels=labels, classes=(0, 1, 2))
    curve = scorer(resolve_rule(papers.ha)).outcome(rows).curve
    figure = Figure(figsize=(5.4, 3.5))
    axes = figure.add_subplot()
    sizes, coverages = curve.points
    c, accuracy = curve.n_classes, curve.accuracy
    axes.fill_between([1, c], accuracy, 1, color=LIGHT_GREY, alpha=0.6, linewidth=0)
    axes.fill_between(sizes, accuracy, coverages, color=BLUE, alpha=0.25, linewidth=0)
    draw_curve(axes, "ha", sizes, coverages, f"Exact curve: nauc = {curve.nauc:.1%}")
    thresholds = threshold_grid(TABLE_2_GRID_POINTS)[1:]
    on_grid = np.r_[c, curve.mean_size_at(thresholds)], np.r_[1, curve.coverage_at(thresholds)]
    label = f"Thresholds 0, 0.01 … 1: nauc_grid = {curve.nauc_grid:.1%}"
    axes.plot(*on_grid, "o--", color=RED, linewidth=0.8, markersize=2.2, label=label)
    axes.axhline(accuracy, color=GREY, linewidth=0.8)
    room, label = 1 - accuracy, f"Top-1 accuracy C0 = {accuracy:.1%}"
    axes.text(c, accuracy - 0.02 * room, label, ha="right", va="top")
    axes.set(xlim=(1, c), ylim=(accuracy - 0.12 * room, 1 + 0.04 * room))
    axes.legend(loc="center right")
    return figure


def _draw_plane(axes: Axes, values: Floats) -> AxesImage:
    """Show one colour, or one grey from 0 to 1, per point of the grid."""
    pixels = values.clip(0, 1).reshape(len(GRID_Y), len(GRID_X), *values.shape[1:])
    axes.spines[:].set_visible(True)
    axes.set(xticks=range(-4, 9, 4), yticks=range(-4, 7, 4))
    extent = (*X_LIMITS, *Y_LIMITS)
    return axes.imshow(pixels, cmap="gray", vmin=0, vmax=1, origin="lower", extent=extent)


def _draw_curves(axes: Axes, curves: Floats, threshold: float, label: str) -> None:
    """One curve per class, and the threshold that they are held against."""
    for curve, colour in zip(curves.T, CLASS_COLOURS, strict=True):
        axes.plot(GRID_X, curve, color=colour, linewidth=1.2)
    axes.axhline(threshold, color=GREY, linestyle="--", linewidth=1)
    right_end = X_LIMITS[1], threshold
    axes.annotate(label, right_end, (-2, 3), textcoords="offset points", ha="right", fontsize=8)
    axes.set_ylim(bottom=0)


def _set_keys(indices: tuple[int, ...]) -> list[Patch]:
    keys = []
    for index in indices:
        names = [name for name, member in zip(CLASS_NAMES, MEMBERS[index], strict=True) if member]
        label = "All three" if len(names) == 3 else ", ".join(names) or "No class"
        keys.append(Patch(facecolor=SET_COLOURS[index], edgecolor=GREY, linewidth=0.5, label=label))
    return keys


def _lambda_label(lam: float) -> str:
    label = f"λ = {lam:g}".replace("inf", "∞").replace("-", "\N{MINUS SIGN}")
    return f"{label} ({SPECIAL_CASES[lam]})" if lam in SPECIAL_CASES else label
