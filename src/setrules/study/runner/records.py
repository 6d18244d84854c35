"""The record that each finished job leaves: what it read and wrote, and its time and memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from setrules.base.errors import InputError
from setrules.base.storage import read_json

JOBS = Path("data/jobs")
RECORD = "usage.json"
FORMAT_VERSION = 2


def read_versioned(path: Path, key: str) -> dict[str, Any] | None:
    """A JSON file of ours that has this key, or None if it is missing, damaged or another file."""
    try:
        content = read_json(path)
    except (OSError, InputError):
        return None
    if isinstance(content, dict) and "format_version" in content and key in content:
        return content
    return None


def read_record(path: Path) -> dict[str, Any] | None:
    return read_versioned(path, "outputs")


def all_records() -> dict[Path, dict[str, Any]]:
    """Every record in the working folder, oldest first."""
    paths = sorted(JOBS.rglob(RECORD), key=lambda path: path.stat().st_mtime_ns)
    records = {path: read_record(path) for path in paths}
    return {path: record for path, record in records.items() if record}


def records_behind(files: Iterable[str]) -> list[Path]:
    """The records of the jobs that made these files, of those that made their inputs, and so on."""
    records = all_records()
    makers = {output: path for path, record in records.items() for output in record["outputs"]}
    found = set()
    waiting = list(files)
    while waiting:
        maker = makers.get(waiting.pop())
        if maker and maker not in found:
            found.add(maker)
            waiting.extend(records[maker]["inputs"])
    return sorted(found)
