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


def fault_in(content: bytes, entry: Entry, file: str) -> str | None:
    """Why `content` is not the published file, or None if it is."""
    if content[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "it is a web page, such as an error or login page, instead of the data"
    if file.endswith(".Z"):
        try:
            content = unlzw3.unlzw(content)
        except (ValueError, IndexError):
            return "it cannot be unpacked"
    found, expected = hashlib.sha256(content).hexdigest(), entry.checksums[file]
    if found != expected:
        return f"wrong checksum: SHA-256 begins {found[:12]} instead of {expected[:12]}"
    return None


def holds(folder: Path, entry: Entry, file: str) -> bool:
    try:
        return fault_in((folder / file).read_bytes(), entry, file) is None
    except OSError:
        return False


def changed_files(entry: Entry, source: str, files: dict[str, str], raw: Path) -> list[Path]:
    """The files that a status relies on and that are gone or different."""
    folder = entry.embedded_path.parent if source == "embedded" else raw
    return [folder / file for file, sha256 in files.items() if sha256_of(folder / file) != sha256]
