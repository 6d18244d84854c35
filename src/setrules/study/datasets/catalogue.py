"""The published datasets, as catalogue.toml defines them, and whether files are theirs.

The definitions are data, so that adding one changes no code and reruns no other dataset.
The Snakefile imports this module, so it does without NumPy. It holds no network code either,
so that a new version of `requests` prepares and trains nothing again.
"""

import hashlib
import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import unlzw3

from setrules.base.errors import InputError
from setrules.base.names import unknown_name

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    """One published dataset.

    Attributes
    ----------
    urls : upstream folders, tried in order.
    copy_url : for a dataset of one file, the address of a copy, which is tried last.
    files, test_files : SHA-256 by file name, in the order of reading. That of a `.Z` file is of
        its unpacked content, because compressors differ in how they pack it.
    reader, options : one of those in `readers.read_raw`, and that reader's keyword arguments.
    test_rows : a file beside this one that lists the test rows, counted from 0.
    is_image, components : as in `Dataset`.
    models : for a dataset that only the benchmark uses, the models that score its rows. Its
        `reader` may also be one of `benchmark/readers.py`.
    """

    name: str
    urls: list[str]
    credit: str
    reader: str
    files: dict[str, str]
    test_files: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    test_rows: str | None = None
    is_image: bool = False
    components: int = 0
    models: list[str] = field(default_factory=list)
    copy_url: str | None = None

    @property
    def checksums(self) -> dict[str, str]:
        return self.files | self.test_files

    @property
    def has_test_part(self) -> bool:
        return bool(self.test_files or self.test_rows or "test_flag" in self.options)

    @property
    def embedded_path(self) -> Path:
        """Where the package keeps its copy of the dataset, if it has one."""
        return FOLDER / "copies" / f"{self.name}.npz"

    def listed_test_rows(self) -> list[int]:
        if self.test_rows is None:
            return []
        return [int(row) for row in (FOLDER / self.test_rows).read_text(encoding="ascii").split()]

    def is_published(self, path: Path, file: str) -> bool:
        """Whether `path` is a good copy of `file`."""
        try:
            content = unlzw3.unlzw(path.read_bytes()) if file.endswith(".Z") else path.read_bytes()
        except (OSError, ValueError, IndexError):
            return False
        return hashlib.sha256(content).hexdigest() == self.checksums[file]

    def changed_files(self, status: dict[str, Any], raw: Path) -> list[Path]:
        """The files that a fetch's status relies on and that are gone or different."""
        folder = self.embedded_path.parent if status["source"] == "embedded" else raw
        hashes = {folder / file: sha256 for file, sha256 in status["files"].items()}
        return [path for path, sha256 in hashes.items() if sha256_of(path) != sha256]

    def require_files(self, status: dict[str, Any], raw: Path) -> None:
        """Refuse to go on unless the fetch succeeded and its files are as it left them."""
        if not status["available"]:
            raise InputError(status["reason"])
        if changed := self.changed_files(status, raw):
            raise InputError(
                f"{changed[0]} has changed or gone since it was fetched. "
                "Run again to fetch it anew."
            )

    def fingerprint(self) -> str:
        """A hash of all in this definition that shapes the prepared dataset."""
        shaping = vars(self) | {"urls": None, "credit": None, "test_rows": self.listed_test_rows()}
        del shaping["copy_url"]
        return hashlib.sha256(json.dumps(shaping).encode()).hexdigest()


CATALOGUE = {
    name: Entry(name=name, **table)
    for name, table in tomllib.loads((FOLDER / "catalogue.toml").read_text("utf-8")).items()
}
BENCHMARK_ONLY = [name for name, entry in CATALOGUE.items() if entry.models]
SHARED = [name for name in CATALOGUE if name not in BENCHMARK_ONLY]
PAPER_DATASETS = SHARED[:9]  # a user's additions come after them


def sha256_of(path: Path) -> str | None:
    """None for a file that is absent or unreadable."""
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def find_entry(name: str) -> Entry:
    if name not in CATALOGUE:
        raise unknown_name("dataset", name, CATALOGUE)
    return CATALOGUE[name]
