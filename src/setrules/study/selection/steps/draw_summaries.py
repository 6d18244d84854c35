"""Draw the study's figures that span datasets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from setrules.base.tables import read_table, where
from setrules.plots.panels import empty_figure
from setrules.plots.style import save_figure
from setrules.study.report.verdicts import Tables
from setrules.study.runner.kept import Kept
from setrules.study.selection.figures import matrices, replication
from setrules.study.selection.figures.saving import save_drawing
from setrules.study.selection.names import ALL, RANKING_TITLES, TABLE_2_CLASSIFIERS
from setrules.study.selection.views import gains_over_ha, on_test_parts, ranks_of, without_aliases


def main(*, tables: list[Path], aliases: list[str], figures: list[Path], kept: Kept) -> None:
    frames = without_aliases({path.stem: read_table(path) for path in tables}, aliases)
    drawings = {stem: drawing for stem, *drawing in _drawings(frames)}
    for path in figures:
        draw, data, *more = drawings[path.stem]
        if data.size if isinstance(data, pd.DataFrame) else data:
            save_drawing(kept, path, draw, data, *more)
        else:
            save_figure(empty_figure("This run has no data for this figure."), path)


def _drawings(tables: Tables) -> Iterator[tuple[Any, ...]]:
    """Each figure's stem, the function that draws it, and the rows that it shows."""

    def gaps(title: str, ranks: pd.DataFrame) -> dict[Any, tuple[pd.Series, float]]:
        """A panel for each ranking, under its source or its classifier."""
        cds = tables["rank_tests"].set_index(["source", "classifier"])["cd"]
        return {
            RANKING_TITLES[key[0]] if title == "source" else key[1]: (ranks_of(own, *key), cds[key])
            for key, own in ranks.groupby(["source", "classifier"], sort=False)
        }

    each = where(tables["ranks"], source="paper", classifier=TABLE_2_CLASSIFIERS)
    pooled = where(tables["ranks"], source=("printed", "paper", "heldout"), classifier=ALL)
    sweep = where(tables["lambda_sweep"], protocol="paper").dropna()
    variants = on_test_parts(tables["pe_star_variants"], tables["datasets"]).dropna()
    yield "figure7_rank_gaps", matrices.rank_gap_figure, gaps("classifier", each)
    yield "figure8_rank_gaps", matrices.rank_gap_figure, gaps("source", pooled)
    yield "differences", matrices.difference_figure, tables["table2"]
    yield "stages", replication.stages_figure, tables["stages"]
    yield "grid_step", replication.grid_step_figure, tables["grid_steps"].dropna()
    yield "lambda", replication.lambda_figure, sweep
    yield "threshold_area", replication.threshold_area_figure, tables["threshold_areas"].dropna()
    yield "pe_star", replication.pe_star_figure, variants, tables["table2"]
    yield "error_reject", replication.error_reject_figure, tables["error_reject"]
    yield "gains", replication.gain_figure, gains_over_ha(tables["operating_points"])
