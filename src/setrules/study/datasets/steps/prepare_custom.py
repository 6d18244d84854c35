"""Turn a user's table of features and labels into arrays."""

from pathlib import Path
from typing import Any

from setrules.study.datasets.custom import read_custom_dataset
from setrules.study.datasets.description import save_described


def main(*, dataset: str, prepared: Path, description: Path, **reading: Any) -> None:
    reading |= {key: Path(reading[key]) for key in ("path", "test_path") if reading.get(key)}
    arrays, notes = read_custom_dataset(**reading)
    save_described(dataset, arrays, notes, prepared, description)
