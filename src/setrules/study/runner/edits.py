"""Stopping a job whose code or files were edited after the run was planned.

Its results would carry the recipe of the unedited code, and count as current if the edit is undone.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from setrules.base.errors import InputError
from setrules.study.runner.fingerprint import content_hash, read_module, source_file, watched_path


class _CodeCheck:
    """An import hook that finds no module, and only compares each with its hash in the recipe."""

    def __init__(self, hashes: Mapping[str, str]) -> None:
        self._hashes = hashes
        self._sources = {name: source_file(name) for name in hashes}

    def require(self, name: str) -> None:
        source = self._sources[name]
        if source is None or not source.is_file():
            raise _edited(f"The module {name}")
        if read_module(name, source).code_hash != self._hashes[name]:
            raise _edited(str(source))

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in self._hashes:
            self.require(name)


@contextmanager
def checking_code(hashes: Mapping[str, str]) -> Iterator[None]:
    """Check these modules now, and again as the block imports each, which may be much later."""
    check = _CodeCheck(hashes)
    for name in hashes:
        check.require(name)
    sys.meta_path.insert(0, check)
    try:
        yield
    finally:
        sys.meta_path.remove(check)


def check_files(files: Iterable[Sequence[str]]) -> None:
    """Check the files that a recipe lists, each with its hash."""
    for name, digest in files:
        path = watched_path(name)
        if not path.exists() or content_hash(path) != digest:
            raise _edited(str(path))


def _edited(what: str) -> InputError:
    return InputError(f"{what} has changed since the run began. Run again; finished jobs are kept.")
