"""Turn the posteriors of a model trained elsewhere into a dataset that has them as features."""

from pathlib import Path
from typing import Any

from setrules.study.datasets.custom import read_custom_posteriors
from setrules.study.datasets.description import save_described


def main(*, dataset: str, prepared: Path, description: Path, **reading: Any) -> None:
    reading |= {key: Path(reading[key]) for key in ("path", "labels") if reading.get(key)}
    arrays, notes = read_custom_posteriors(**reading)
    save_described(dataset, arrays, notes, prepared, description)
