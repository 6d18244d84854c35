"""Turn the posteriors of a model trained elsewhere into a dataset that has them as features."""

import logging
from pathlib import Path

from setrules.base.storage import write_json
from setrules.study.datasets.custom import read_custom_posteriors
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.description import describe

logger = logging.getLogger(__name__)


def main(
    *,
    dataset: str,
    path: Path,
    label: str | None = None,
    group: str | None = None,
    softmax: bool = False,
    encoding: str | None = None,
    prepared: Path,
    description: Path,
) -> None:
    arrays, notes = read_custom_posteriors(path, label, group, softmax, encoding)
    for note in notes:
        logger.info("%s", note)
    save_dataset(prepared, arrays)
    write_json(description, {**describe(dataset, arrays, prepared), "notes": notes}, indent=2)
    logger.info("%s: %d rows of posteriors over %d classes", dataset, *arrays.features.shape)
