"""The simulated study's tables."""

from pathlib import Path
from typing import Any

from setrules.base.storage import read_arrays
from setrules.base.tables import write_table
from setrules.study.simulation.gaussians import Scenario
from setrules.study.simulation.records import Validations, unpack_draw, unpack_validations
from setrules.study.simulation.tables import ScoredDraw, draws_table, summary_table, theory_table


def main(
    *, scenario: dict[str, Any], draws: list[Path], bagging: list[Path], tables: list[Path]
) -> None:
    simulated = Scenario(**scenario)
    theory = simulated.theoretical_rule()
    records = [unpack_draw(read_arrays(path)) for path in draws]
    scored = [ScoredDraw(simulated.problem, record, theory.mu) for record in records]
    bagged: Validations = {}
    for path in bagging:
        bagged |= unpack_validations(read_arrays(path))
    by_draw = draws_table(scored)
    frames = {
        "simulation": scored[0].table_1(bagged, theory.rates),
        "simulation_theory": theory_table(simulated, theory),
        "simulation_curves": scored[0].curves_table(bagged),
        "simulation_multipliers": scored[0].multipliers_table(),
        "simulation_draws": by_draw,
        "simulation_summary": summary_table(by_draw),
    }
    for path in tables:
        write_table(path, frames[path.stem])
