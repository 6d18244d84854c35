"""The memory that a job declares, from the size of what it reads. No result depends on it."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from setrules.base.errors import InputError
from setrules.base.storage import read_json


class Size(NamedTuple):
    """All in millions, so that a factor in bytes gives MB. A job without a dataset has no rows."""

    input_bytes: float
    rows: float = 0
    posteriors: float = 0  # rows x classes
    values: float = 0  # rows x features


def megabytes(paths: Iterable[str]) -> float:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 1e6


def size_of(wildcards: Any, input: Iterable[str]) -> Size:
    """Snakemake asks again once the inputs are made, so a file that is missing counts as empty."""
    try:
        shape = read_json(Path(f"data/prepared/{wildcards.dataset}.json"))
        rows = (shape["training"] + shape["testing"]) / 1e6
        return Size(megabytes(input), rows, rows * shape["classes"], rows * shape["features"])
    except (AttributeError, KeyError, TypeError, OSError, InputError):
        return Size(megabytes(input))


def memory(estimate: Callable[[Size], float]) -> Callable[[Any, Any], int]:
    """The function for a rule's `mem_mb`."""
    return lambda wildcards, input: math.ceil(estimate(size_of(wildcards, input)))
