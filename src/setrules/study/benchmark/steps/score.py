"""Cache one model's posteriors on one of the benchmark's own datasets."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.seeds import derive_seed
from setrules.base.storage import read_json, write_arrays
from setrules.study.benchmark.models import scored_rows
from setrules.study.benchmark.own_models import scored_by_own_classifier
from setrules.study.datasets.catalogue import find_entry


def main(
    *,
    dataset: str,
    classifier: str,
    raw: Path,
    status: Path,
    seed: int,
    own: dict[str, Any] | None,
    posteriors: Path,
) -> None:
    """`own` describes the classifier if it is an entry of `custom_classifiers`."""
    entry = find_entry(dataset)
    entry.require_files(read_json(status), raw)
    logging.getLogger(__name__).info("Scoring the rows with %s", classifier)
    fold_seed = derive_seed(seed, dataset, "folds")
    if own is None:
        probabilities, labels = scored_rows(entry, raw, classifier, fold_seed)
    else:
        probabilities, labels = scored_by_own_classifier(entry, raw, fold_seed, **own)
    accuracy = (probabilities.argmax(axis=1) == labels).mean()
    logging.getLogger(__name__).info("Accuracy %.4f on %d rows", accuracy, len(labels))
    classes = np.arange(probabilities.shape[1]).astype(str)
    write_arrays(posteriors, {"probabilities": probabilities, "labels": labels, "classes": classes})
