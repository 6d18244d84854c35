"""Try every method on the posteriors of one dataset's models."""

import logging
from pathlib import Path
from typing import Any

from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays, write_json
from setrules.study.benchmark.methods import methods_of
from setrules.study.benchmark.trials import run_trials
from setrules.study.runner.kept import Kept

FORMAT_VERSION = 1


def main(
    *,
    dataset: str,
    source: str,
    classifiers: list[str],
    posteriors: list[Path],
    rules: list[dict[str, Any]],
    repeats: int,
    seed: int,
    trials: Path,
    kept: Kept,
) -> None:
    methods, tasks = methods_of(rules), []
    for classifier, path in zip(classifiers, posteriors, strict=True):
        logging.getLogger(__name__).info("Trying %d methods on %s", len(methods), classifier)
        probabilities, labels = read_arrays(path, ("probabilities", "labels")).values()
        cell = {"dataset": dataset, "classifier": classifier, "source": source}
        cell_seed = derive_seed(seed, dataset, classifier, "benchmark")
        own = run_trials(probabilities, labels, methods, repeats, cell_seed, kept)
        tasks += [cell | task for task in own]
    write_json(trials, {"format_version": FORMAT_VERSION, "tasks": tasks})
