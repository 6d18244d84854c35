"""The simulated study's tables."""

from pathlib import Path

from setrules.base.storage import read_arrays
from setrules.base.tables import write_table
from setrules.study.simulation.gaussians import theoretical_rule
from setrules.study.simulation.records import Validations, unpack_draw, unpack_validations
from setrules.study.simulation.tables import ScoredDraw, draws_table, summary_table, theory_table


def main(*, draws: list[Path], bagging: list[Path], tables: list[Path]) -> None:
    mu_star, theory_rates = theoretical_rule()
    scored = [ScoredDraw(unpack_draw(read_arrays(path)), mu_star) for path in draws]
    bagged: Validations = {}
    for path in bagging:
        bagged |= unpack_validations(read_arrays(path))
    by_draw = draws_table(scored)
    frames = {
        "simulation": scored[0].table_1(bagged, theory_rates),
        "simulation_theory": theory_table(mu_star, theory_rates),
        "simulation_curves": scored[0].curves_table(bagged),
        "simulation_multipliers": scored[0].multipliers_table(),
        "simulation_draws": by_draw,
        "simulation_summary": summary_table(by_draw),
    }
    for path in tables:
        write_table(path, frames[path.stem])
