"""Matrices of signed differences: from the printed areas, and between the rules' mean ranks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from setrules.base.wording import number
from setrules.plots.style import INK, styled
from setrules.study.selection.names import TABLE_2_RULES
from setrules.study.selection.views import agreeing_cells


@styled()
def difference_figure(table2: pd.DataFrame) -> Figure:
    """Ours minus printed, with a panel per classifier and a frame on each cell that agrees."""
    blocks = list(table2.groupby(["classifier", "printed_classifier"], sort=False))
    datasets, agrees = table2["dataset"].unique(), agreeing_cells(table2)
    rules = [rule for rule in TABLE_2_RULES if rule in set(table2["rule"])]
    width, height = max(0.34 * len(datasets) + 0.7, 2.4), 0.2 * len(rules) + 0.85
    figure, panels = _panels(len(blocks), width, height)
    for axes, ((ours, printed), block) in zip(panels, blocks, strict=True):
        wide = block.pivot(index="rule", columns="dataset", values="difference")
        mesh = _draw_matrix(axes, 100 * wide.reindex(index=rules, columns=datasets), reach=30)
        for column, dataset in enumerate(datasets):
            if agrees.get((ours, dataset)):
                _frame(axes, column, 0, height=len(set(rules) - {"pe_star"}))
        axes.set_title(f"Our {ours} minus the printed {printed}")
    _draw_key(figure, mesh, "Ours is lower  ←  points of area  →  ours is higher", extend="both")
    return figure


@styled()
def rank_gap_figure(rankings: Mapping[str, tuple[pd.Series, float]]) -> Figure:
    """Figures 7 and 8 of Le Capitaine 2014: by how many ranks the row's rule leads the column's.

    Each title has its mean ranks and its critical difference, which is NaN if there is no test.
    """
    figure, panels = _panels(len(rankings), 3.6, 2.6)
    reach = max(1, *(np.ptp(ranks) for ranks, _ in rankings.values()))
    for axes, (title, (ranks, cd)) in zip(panels, rankings.items(), strict=True):
        ranks = ranks.sort_values(kind="stable")
        leads = -np.subtract.outer(ranks.to_numpy(), ranks.to_numpy())
        np.fill_diagonal(leads, np.nan)
        rows = [f"{rule} ({number(rank)})" for rule, rank in ranks.items()]
        mesh = _draw_matrix(axes, pd.DataFrame(leads, rows, ranks.index), reach)
        for row, column in np.argwhere(leads >= cd):
            _frame(axes, column, row)
        axes.set_title(title if np.isnan(cd) else f"{title} (CD = {cd:.2f})")
    _draw_key(figure, mesh, "The row's rule is worse  ←  ranks  →  it is better")
    return figure


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 2)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(columns * width, 4), rows * height + 0.6))
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def _draw_matrix(axes: Axes, values: pd.DataFrame, reach: float) -> QuadMesh:
    """Red below 0 and blue above, with each value written in."""
    places = np.arange(values.shape[1]), np.arange(len(values))
    scale = Normalize(-reach, reach)
    mesh = axes.pcolormesh(*places, values, cmap="RdBu", norm=scale, edgecolor="white", lw=0.4)
    look = {"ha": "center", "va": "center_baseline", "fontsize": 7.5, "in_layout": False}
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        if not np.isnan(value):
            text = number(value, 1 if abs(value) < 9.95 else 0, signed=True)
            axes.text(column, row, text, look, color="white" if abs(value) > 0.6 * reach else INK)
    axes.set_xticks(places[0], values.columns, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(places[1], values.index)
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    return mesh


def _frame(axes: Axes, column: int, row: int, height: int = 1) -> None:
    corner = column - 0.46, row - 0.46
    axes.add_patch(Rectangle(corner, 0.92, height - 0.08, fill=False, color=INK, in_layout=False))


def _draw_key(figure: Figure, mesh: QuadMesh, label: str, extend: str = "neither") -> None:
    share = 0.12 / figure.get_figheight()
    place: dict[str, Any] = {"location": "bottom", "pad": 0.02, "fraction": share}
    figure.colorbar(mesh, ax=figure.axes, label=label, extend=extend, **place)
