"""Turn a user's table of features and labels into arrays."""

import logging
from pathlib import Path

from setrules.base.storage import write_json
from setrules.study.datasets.custom import read_custom_dataset
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.description import describe

logger = logging.getLogger(__name__)


def main(
    *,
    dataset: str,
    path: Path,
    label: str | None = None,
    test_path: Path | None = None,
    group: str | None = None,
    encoding: str | None = None,
    prepared: Path,
    description: Path,
) -> None:
    arrays, notes = read_custom_dataset(path, label, test_path, group, encoding)
    for note in notes:
        logger.info("%s", note)
    save_dataset(prepared, arrays)
    write_json(description, {**describe(dataset, arrays, prepared), "notes": notes}, indent=2)
    logger.info("%s: %d rows of %d features", dataset, *arrays.features.shape)
