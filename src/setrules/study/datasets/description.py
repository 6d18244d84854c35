"""A prepared dataset's row of Table 1 in Le Capitaine (2014), counted from the data."""

import hashlib
from pathlib import Path
from typing import Any

from setrules.study.datasets.dataset import Dataset


def describe(name: str, dataset: Dataset, prepared_path: Path) -> dict[str, Any]:
    testing = int(dataset.is_test.sum())
    with prepared_path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "dataset": name,
        "training": len(dataset.labels) - testing,
        "testing": testing,
        "classes": len(dataset.classes),
        "features": dataset.features.shape[1],
        "sha256": sha256,
    }
