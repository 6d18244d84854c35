"""Bag one family of resampling methods on the first draw."""

from pathlib import Path
from typing import Any

from setrules.base.storage import write_arrays
from setrules.study.simulation.experiment import METHODS, Experiment
from setrules.study.simulation.gaussians import Scenario
from setrules.study.simulation.records import pack


def main(
    *,
    scenario: dict[str, Any],
    sampling: dict[str, Any],
    family: str,
    replicates: int,
    result: Path,
) -> None:
    experiment = Experiment(Scenario(**scenario), draw=0, **sampling)
    methods = [method for method, (its_family, _) in METHODS.items() if its_family == family]
    write_arrays(result, pack({(m, True): experiment.validate(m, replicates) for m in methods}))
