"""The simulated study's figures."""

from pathlib import Path
from typing import Any

from setrules.base.storage import read_arrays
from setrules.base.tables import read_table
from setrules.plots.style import save_figure
from setrules.study.simulation import figures as plots
from setrules.study.simulation.gaussians import LabelledPoints, Scenario
from setrules.study.simulation.records import unpack_draw


def main(
    *, scenario: dict[str, Any], first_draw: Path, tables: list[Path], figures: list[Path]
) -> None:
    frames = {path.stem: read_table(path) for path in tables}
    draw, curves = unpack_draw(read_arrays(first_draw)), frames["simulation_curves"]
    mu_star = frames["simulation_theory"][["mu_error", "mu_indistinct"]].to_numpy()[0]
    sample = LabelledPoints(draw.points, draw.labels)
    made = {
        "figure1_partition": plots.partition_figure(Scenario(**scenario), sample, mu_star),
        "figure2_multipliers": plots.multipliers_figure(frames["simulation_multipliers"], curves),
        "figure3_bootstrap": plots.bootstrap_figure(curves),
        "figure4_holdout": plots.holdout_figure(curves),
        "repeated_draws": plots.repeats_figure(frames["simulation_summary"]),
    }
    for path in figures:
        save_figure(made[path.stem], path)
