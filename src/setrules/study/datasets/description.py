"""Saving a prepared dataset with its row of Table 1 in Le Capitaine (2014)."""

import logging
from pathlib import Path

from setrules.base.storage import write_json
from setrules.study.datasets.catalogue import sha256_of
from setrules.study.datasets.dataset import Dataset, save_dataset

logger = logging.getLogger(__name__)


def save_described(
    name: str, dataset: Dataset, notes: list[str], prepared: Path, description: Path
) -> None:
    """`notes` say how a user's files were read."""
    for note in notes:
        logger.warning("%s", note)
    save_dataset(prepared, dataset)
    testing = int(dataset.is_test.sum())
    row = {
        "dataset": name,
        "training": len(dataset.labels) - testing,
        "testing": testing,
        "classes": len(dataset.classes),
        "features": dataset.features.shape[1],
        "sha256": sha256_of(prepared),
    }
    write_json(description, row | {"notes": notes}, indent=2)
    logger.info("%s: %d rows of %d features", name, *dataset.features.shape)
