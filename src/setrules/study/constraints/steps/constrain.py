"""Try the calibrations on the held-out posteriors of one dataset's classifiers."""

import logging
from pathlib import Path
from typing import Any

from setrules.base.posteriors import read_posteriors
from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays, write_json
from setrules.study.constraints.settings import Constraints
from setrules.study.constraints.trials import run_trials

FORMAT_VERSION = 1


def main(
    *,
    dataset: str,
    classifiers: list[str],
    posteriors: list[Path],
    prepared: Path,
    seed: int,
    settings: dict[str, Any],
    trials: Path,
) -> None:
    records = []
    for classifier, path in zip(classifiers, posteriors, strict=True):
        logging.getLogger(__name__).info("Calibrating limits for %s on %s", classifier, dataset)
        cell_seed = derive_seed(seed, dataset, classifier, "constraints")
        cell = read_posteriors(path)
        groups = read_arrays(prepared, ("groups",))["groups"][cell.rows]
        for record in run_trials(cell, groups, Constraints(**settings), cell_seed):
            records.append({"dataset": dataset, "classifier": classifier, **record})
    write_json(trials, {"format_version": FORMAT_VERSION, "settings": settings, "trials": records})
