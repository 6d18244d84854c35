"""Turn a fetched dataset into arrays that do not depend on its source."""

import logging
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import read_json, write_json
from setrules.study.datasets.catalogue import find_entry
from setrules.study.datasets.checksums import changed_files
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.description import describe
from setrules.study.datasets.embedded import load_embedded
from setrules.study.datasets.readers import read_raw

logger = logging.getLogger(__name__)


def main(*, dataset: str, raw: Path, status: Path, prepared: Path, description: Path) -> None:
    entry, fetched = find_entry(dataset), read_json(status)
    if not fetched["available"]:
        raise InputError(fetched["reason"])
    if changed := changed_files(entry, fetched["source"], fetched["files"], raw):
        raise InputError(
            f"{changed[0]} has changed or gone since it was fetched. Run again to fetch it anew."
        )
    arrays = load_embedded(dataset) if fetched["source"] == "embedded" else read_raw(entry, raw)
    save_dataset(prepared, arrays)
    write_json(description, describe(dataset, arrays, prepared), indent=2)
    logger.info("%s: %d rows of %d features", dataset, *arrays.features.shape)
