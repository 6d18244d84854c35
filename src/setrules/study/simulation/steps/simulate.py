"""One draw of the simulated study: every method, and one holdout bagged."""

from pathlib import Path
from typing import Any

from setrules.base.storage import write_arrays
from setrules.study.simulation.experiment import BAGGED_IN_EVERY_DRAW, METHODS, Experiment
from setrules.study.simulation.gaussians import Scenario
from setrules.study.simulation.records import pack


def main(
    *,
    scenario: dict[str, Any],
    sampling: dict[str, Any],
    draw: int,
    truth_grid: int,
    replicates: int,
    result: Path,
) -> None:
    experiment = Experiment(Scenario(**scenario), draw=draw, **sampling)
    validations = {(method, False): experiment.validate(method) for method in METHODS}
    validations[BAGGED_IN_EVERY_DRAW, True] = experiment.validate(BAGGED_IN_EVERY_DRAW, replicates)
    truth = {"sigmas": experiment.sigmas, "true_rates": experiment.true_rates(truth_grid)}
    write_arrays(result, pack(validations, **experiment.sample._asdict(), **truth))
