"""Turn a fetched dataset into arrays that do not depend on its source."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.study.datasets.catalogue import find_entry
from setrules.study.datasets.description import save_described
from setrules.study.datasets.readers import load_embedded, read_raw


def main(*, dataset: str, raw: Path, status: Path, prepared: Path, description: Path) -> None:
    entry, fetched = find_entry(dataset), read_json(status)
    entry.require_files(fetched, raw)
    arrays = load_embedded(dataset) if fetched["source"] == "embedded" else read_raw(entry, raw)
    save_described(dataset, arrays, [], prepared, description)
