"""The memory that a job declares, from the size of what it reads. No result depends on it."""

import math
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.runner.folders import folder

_MOST_READING_MB = 12_000  # enough for the largest file that the reader accepts


class Size(NamedTuple):
    """All in millions, so that a factor in bytes gives MB. A job without a dataset has no rows."""

    input_bytes: float
    rows: float = 0
    posteriors: float = 0  # rows x classes
    values: float = 0  # rows x features


def size_of(wildcards: Any, input: Iterable[str]) -> Size:
    """Snakemake asks again once the inputs are made, so a file that is missing counts as empty."""
    megabytes = sum(path.stat().st_size for path in map(Path, input) if path.is_file()) / 1e6
    try:
        shape = read_json(folder("results") / f"prepared/{wildcards.dataset}.json")
        rows = (shape["training"] + shape["testing"]) / 1e6
        return Size(megabytes, rows, rows * shape["classes"], rows * shape["features"])
    except (AttributeError, KeyError, TypeError, OSError, InputError):
        return Size(megabytes)


def memory(estimate: Callable[[Size], float]) -> Callable[[Any, Any], int]:
    """The function for a rule's `mem_mb`."""
    return lambda wildcards, input: math.ceil(estimate(size_of(wildcards, input)))


def reading_memory(paths: Iterable[str], per_byte: int) -> int:
    """The MB for reading a user's files, which may be packed to a hundredth of their data."""
    unpacked = sum(_unpacked_bytes(path) for path in map(Path, paths) if path.is_file())
    return min(700 + per_byte * unpacked // 10**6, _MOST_READING_MB)


def _unpacked_bytes(path: Path) -> int:
    """As the file declares them. If it is damaged, the job that reads it will say so."""
    size = path.stat().st_size
    with suppress(Exception), path.open("rb") as file:
        start = file.read(4)
        if start.startswith(b"\x1f\x8b"):
            file.seek(-4, os.SEEK_END)
            return max(size, int.from_bytes(file.read(), "little"))
        if start == b"PK\x03\x04":
            return sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        if start == b"PAR1":
            from pyarrow.parquet import read_metadata

            shape = read_metadata(file)
            return max(size, 4 * int(shape.num_rows * shape.num_columns))
    return size
