"""Whether files are the published ones.

This holds no network code, so that a new version of `requests` prepares and trains nothing again.
"""

import hashlib
from pathlib import Path

import unlzw3

from setrules.study.datasets.catalogue import Entry


def sha256_of(path: Path) -> str | None:
    """None for a file that is absent or unreadable."""
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def is_published(path: Path, entry: Entry, file: str) -> bool:
    """Whether `path` is a good copy of one of the entry's files."""
    try:
        content = unlzw3.unlzw(path.read_bytes()) if file.endswith(".Z") else path.read_bytes()
    except (OSError, ValueError, IndexError):
        return False
    return hashlib.sha256(content).hexdigest() == entry.checksums[file]


def holds(folder: Path, entry: Entry, file: str) -> bool:
    return is_published(folder / file, entry, file)


def changed_files(entry: Entry, source: str, files: dict[str, str], raw: Path) -> list[Path]:
    """The files that a status relies on and that are gone or different."""
    folder = entry.embedded_path.parent if source == "embedded" else raw
    return [folder / file for file, sha256 in files.items() if sha256_of(folder / file) != sha256]
