"""The simulated study's tables."""

from pathlib import Path

from setrules.base.storage import read_arrays
from setrules.base.tables import write_table
from setrules.study.simulation.gaussians import theoretical_rule
from setrules.study.simulation.headline import (
    curves_table,
    multipliers_table,
    table_1,
    theory_table,
)
from setrules.study.simulation.records import Validations, unpack_draw, unpack_validations
from setrules.study.simulation.repeats import draws_table, summary_table


def main(*, draws: list[Path], bagging: list[Path], tables: list[Path]) -> None:
    records = [unpack_draw(read_arrays(path)) for path in draws]
    bagged: Validations = {}
    for path in bagging:
        bagged |= unpack_validations(read_arrays(path))

    mu_star, theory_rates = theoretical_rule()
    by_draw = draws_table(records, mu_star)
    frames = {
        "simulation": table_1(records[0], bagged, mu_star, theory_rates),
        "simulation_theory": theory_table(mu_star, theory_rates),
        "simulation_curves": curves_table(records[0], bagged, mu_star),
        "simulation_multipliers": multipliers_table(records[0]),
        "simulation_draws": by_draw,
        "simulation_summary": summary_table(by_draw),
    }
    for path in tables:
        write_table(path, frames[path.stem])
