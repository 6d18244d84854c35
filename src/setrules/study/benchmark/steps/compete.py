"""Try every method on the posteriors of one dataset's models."""

import logging
from pathlib import Path
from typing import Any

from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays, write_json
from setrules.study.benchmark.examples import example_rows
from setrules.study.benchmark.methods import Method
from setrules.study.benchmark.trials import rounded, run_trials
from setrules.study.runner.kept import Kept

FORMAT_VERSION = 2


def main(
    *,
    dataset: str,
    source: str,
    classifiers: list[str],
    posteriors: list[Path],
    methods: list[dict[str, Any]],
    levels: list[float],
    repeats: int | None,
    seed: int,
    trials: Path,
    kept: Kept,
) -> None:
    entrants = [Method(**method) for method in methods]
    tasks = []
    examples = []
    for classifier, path in zip(classifiers, posteriors, strict=True):
        logging.getLogger(__name__).info("Trying %d methods on %s", len(entrants), classifier)
        arrays = read_arrays(path, ("probabilities", "labels", "classes"))
        probabilities, labels, classes = arrays.values()
        probabilities = rounded(probabilities)
        cell = {"dataset": dataset, "classifier": classifier}
        cell_seed = derive_seed(seed, dataset, classifier, "benchmark")
        for task in run_trials(probabilities, labels, entrants, levels, repeats, cell_seed, kept):
            tasks.append({**cell, "source": source, **task})
        for row in example_rows(probabilities, labels, classes.tolist(), cell_seed):
            examples.append(cell | row)
    write_json(trials, {"format_version": FORMAT_VERSION, "tasks": tasks, "examples": examples})
