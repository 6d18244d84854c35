"""The simulated study's figures."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from setrules.base.storage import read_arrays
from setrules.base.tables import read_table
from setrules.plots.style import save_figure
from setrules.study.simulation import figures as plots
from setrules.study.simulation.records import unpack_draw


def main(*, headline: Path, tables: list[Path], figures: list[Path]) -> None:
    frames = {path.stem: read_table(path) for path in tables}
    sample, curves = unpack_draw(read_arrays(headline)).sample, frames["simulation_curves"]
    mu_star = frames["simulation_theory"][["mu_error", "mu_indistinct"]].to_numpy()[0]
    makers: dict[str, Callable[[], Figure]] = {
        "figure1_partition": lambda: plots.partition_figure(sample, mu_star),
        "figure2_multipliers": lambda: plots.multipliers_figure(
            frames["simulation_multipliers"], curves
        ),
        "figure3_bootstrap": lambda: plots.bootstrap_figure(curves),
        "figure4_holdout": lambda: plots.holdout_figure(curves),
        "repeated_draws": lambda: plots.repeats_figure(frames["simulation_summary"]),
    }
    for path in figures:
        save_figure(makers[path.stem](), path)
