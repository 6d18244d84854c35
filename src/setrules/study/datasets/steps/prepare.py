"""Turn a fetched dataset into arrays that do not depend on its source."""

from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.catalogue import find_entry
from setrules.study.datasets.description import save_described
from setrules.study.datasets.readers import load_embedded, read_raw


def main(*, dataset: str, raw: Path, status: Path, prepared: Path, description: Path) -> None:
    entry, fetched = find_entry(dataset), read_json(status)
    if not fetched["available"]:
        raise InputError(fetched["reason"])
    if changed := entry.changed_files(fetched, raw):
        raise InputError(
            f"{changed[0]} has changed or gone since it was fetched. Run again to fetch it anew."
        )
    arrays = load_embedded(dataset) if fetched["source"] == "embedded" else read_raw(entry, raw)
    save_described(dataset, arrays, [], prepared, description)
