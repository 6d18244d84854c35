"""Turn a user's table of features and labels into arrays."""

from pathlib import Path
from typing import Any

from setrules.study.datasets.custom import read_custom_dataset
from setrules.study.datasets.description import save_described


def main(
    *,
    dataset: str,
    path: Path,
    test_path: Path | None = None,
    prepared: Path,
    description: Path,
    **reading: Any,
) -> None:
    arrays, notes = read_custom_dataset(path, test_path=test_path, **reading)
    save_described(dataset, arrays, notes, prepared, description)
