"""Cache one model's posteriors on one of the benchmark's own datasets."""

import logging
from pathlib import Path

from setrules.base.seeds import derive_seed
from setrules.base.storage import read_json, write_arrays
from setrules.study.benchmark.models import scored_rows
from setrules.study.datasets.catalogue import find_entry


def main(
    *, dataset: str, classifier: str, raw: Path, status: Path, seed: int, posteriors: Path
) -> None:
    entry = find_entry(dataset)
    entry.require_files(read_json(status), raw)
    logging.getLogger(__name__).info("Scoring the rows with %s", classifier)
    probabilities, labels = scored_rows(entry, raw, classifier, derive_seed(seed, dataset, "folds"))
    accuracy = (probabilities.argmax(axis=1) == labels).mean()
    logging.getLogger(__name__).info("Accuracy %.4f on %d rows", accuracy, len(labels))
    write_arrays(posteriors, {"probabilities": probabilities, "labels": labels})
