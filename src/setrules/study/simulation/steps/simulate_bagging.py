"""Bag one family of resampling methods on the headline draw, which is draw 0."""

from pathlib import Path
from typing import Any

from setrules.base.storage import write_arrays
from setrules.fitting.constrained.resampling import METHODS
from setrules.study.simulation.experiment import Experiment
from setrules.study.simulation.records import pack


def main(*, sampling: dict[str, Any], family: str, replicates: int, result: Path) -> None:
    experiment = Experiment(draw=0, **sampling)
    methods = [method for method, (its_family, _) in METHODS.items() if its_family == family]
    write_arrays(result, pack({(m, True): experiment.validate(m, replicates) for m in methods}))
