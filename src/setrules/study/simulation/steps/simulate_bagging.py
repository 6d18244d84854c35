"""Bag one family of resampling methods on the headline draw, which is draw 0."""

import logging
from pathlib import Path

from setrules.base.storage import write_arrays
from setrules.fitting.constrained.resampling import METHODS
from setrules.study.simulation.experiment import Experiment
from setrules.study.simulation.records import pack_validations


def main(
    *,
    seed: int,
    family: str,
    rows_per_class: int,
    sigmas: list[float],
    grid: int,
    replicates: int,
    result: Path,
) -> None:
    experiment = Experiment(seed, 0, rows_per_class, sigmas, grid)
    validations = {}
    for method, (its_family, _) in METHODS.items():
        if its_family == family:
            logging.getLogger(__name__).info("Bagging %s, T = %d", method, replicates)
            validations[method, True] = experiment.validate(method, replicates)
    write_arrays(result, pack_validations(validations))
