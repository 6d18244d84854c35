"""One draw of the simulated study: every method, and one holdout bagged."""

import logging
from pathlib import Path

from setrules.base.storage import write_arrays
from setrules.fitting.constrained.resampling import BAGGED_IN_EVERY_DRAW, METHODS
from setrules.study.simulation.experiment import Experiment
from setrules.study.simulation.records import DrawRecord, pack_draw


def main(
    *,
    seed: int,
    draw: int,
    rows_per_class: int,
    sigmas: list[float],
    grid: int,
    truth_grid: int,
    replicates: int,
    result: Path,
) -> None:
    experiment = Experiment(seed, draw, rows_per_class, sigmas, grid)
    validations = {}
    for method, t in [*((method, 0) for method in METHODS), (BAGGED_IN_EVERY_DRAW, replicates)]:
        logging.getLogger(__name__).info("Draw %d: %s, T = %d", draw, method, t)
        validations[method, t > 0] = experiment.validate(method, t)
    true_rates = experiment.true_rates(truth_grid)
    record = DrawRecord(experiment.sample, experiment.sigmas, true_rates, validations)
    write_arrays(result, pack_draw(record))
