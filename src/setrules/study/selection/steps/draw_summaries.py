"""Draw the study's figures that span datasets."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from setrules.base.tables import read_table, where
from setrules.plots.panels import empty_figure
from setrules.plots.style import save_figure
from setrules.study.selection.figures import matrices, replication
from setrules.study.selection.names import ALL, QUALITY_SIZE, RANKING_TITLES, TABLE_2_CLASSIFIERS
from setrules.study.selection.views import gains_over_ha, on_test_parts, ranks_of


def main(*, tables: list[Path], figures: list[Path]) -> None:
    frames = {path.stem: read_table(path) for path in tables}
    drawings = _drawings(frames)
    for path in figures:
        data, draw = drawings[path.stem]
        figure = draw(data) if data.size else empty_figure("This run has no data for this figure.")
        save_figure(figure, path)


def _drawings(
    tables: Mapping[str, pd.DataFrame],
) -> dict[str, tuple[pd.DataFrame, Callable[[pd.DataFrame], Figure]]]:
    def gaps(title: str, ranks: pd.DataFrame) -> Figure:
        """A panel for each ranking, under its source or its classifier."""
        cds = tables["rank_tests"].set_index(["source", "classifier"])["cd"]
        rankings = {
            RANKING_TITLES[key[0]] if title == "source" else key[1]: (ranks_of(own, *key), cds[key])
            for key, own in ranks.groupby(["source", "classifier"], sort=False)
        }
        return matrices.rank_gap_figure(rankings)

    return {
        "figure7_rank_gaps": (
            where(tables["ranks"], source="paper", classifier=TABLE_2_CLASSIFIERS),
            partial(gaps, "classifier"),
        ),
        "figure8_rank_gaps": (
            where(tables["ranks"], source=("printed", "paper", "heldout"), classifier=ALL),
            partial(gaps, "source"),
        ),
        "differences": (tables["table2"], matrices.difference_figure),
        "stages": (tables["stages"], replication.stages_figure),
        "grid_step": (tables["grid_steps"].dropna(), replication.grid_step_figure),
        "lambda": (
            where(tables["lambda_sweep"], protocol="paper").dropna(),
            replication.lambda_figure,
        ),
        "threshold_area": (tables["threshold_areas"].dropna(), replication.threshold_area_figure),
        "pe_star": (
            on_test_parts(tables["pe_star_variants"], tables["datasets"]).dropna(),
            lambda variants: replication.pe_star_figure(variants, tables["table2"]),
        ),
        "error_reject": (tables["error_reject"], replication.error_reject_figure),
        "gains": (
            gains_over_ha(tables["operating_points"]),
            lambda gains: replication.gain_figure(gains, QUALITY_SIZE),
        ),
    }
