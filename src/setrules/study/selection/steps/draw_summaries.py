"""Draw the study's figures that span datasets."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from setrules.base.tables import read_table, where
from setrules.plots.panels import empty_figure
from setrules.plots.style import save_figure
from setrules.study.report.verdicts import Tables
from setrules.study.selection.figures import matrices, replication
from setrules.study.selection.names import ALL, RANKING_TITLES, TABLE_2_CLASSIFIERS
from setrules.study.selection.views import gains_over_ha, on_test_parts, ranks_of, without_aliases


def main(*, tables: list[Path], aliases: list[str], figures: list[Path]) -> None:
    frames = without_aliases({path.stem: read_table(path) for path in tables}, aliases)
    drawings = {stem: (draw, data) for stem, draw, data in _drawings(frames)}
    for path in figures:
        draw, data = drawings[path.stem]
        figure = draw(data) if data.size else empty_figure("This run has no data for this figure.")
        save_figure(figure, path)


def _drawings(tables: Tables) -> Iterator[tuple[str, Callable[..., Figure], pd.DataFrame]]:
    """Each figure's stem, the function that draws it, and the rows that it shows."""

    def gaps(title: str, ranks: pd.DataFrame) -> Figure:
        """A panel for each ranking, under its source or its classifier."""
        cds = tables["rank_tests"].set_index(["source", "classifier"])["cd"]
        rankings = {
            RANKING_TITLES[key[0]] if title == "source" else key[1]: (ranks_of(own, *key), cds[key])
            for key, own in ranks.groupby(["source", "classifier"], sort=False)
        }
        return matrices.rank_gap_figure(rankings)

    each = where(tables["ranks"], source="paper", classifier=TABLE_2_CLASSIFIERS)
    pooled = where(tables["ranks"], source=("printed", "paper", "heldout"), classifier=ALL)
    sweep = where(tables["lambda_sweep"], protocol="paper").dropna()
    variants = on_test_parts(tables["pe_star_variants"], tables["datasets"]).dropna()
    yield "figure7_rank_gaps", partial(gaps, "classifier"), each
    yield "figure8_rank_gaps", partial(gaps, "source"), pooled
    yield "differences", matrices.difference_figure, tables["table2"]
    yield "stages", replication.stages_figure, tables["stages"]
    yield "grid_step", replication.grid_step_figure, tables["grid_steps"].dropna()
    yield "lambda", replication.lambda_figure, sweep
    yield "threshold_area", replication.threshold_area_figure, tables["threshold_areas"].dropna()
    yield "pe_star", partial(replication.pe_star_figure, table2=tables["table2"]), variants
    yield "error_reject", replication.error_reject_figure, tables["error_reject"]
    yield "gains", replication.gain_figure, gains_over_ha(tables["operating_points"])
