"""The data files that a user's own rule or estimator reads, so that an edit to one reruns the job.

Such files are known only once a job has run, so its recipe cannot list them. The job's record does.
When one of them changes, the next recipe gets a new `data_version`, which also sets aside the
job's kept parts.
"""

import os
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from setrules.study.runner.fingerprint import LIBRARY_FOLDERS, PACKAGE, current_hash, short_hash
from setrules.study.runner.folders import own_folders
from setrules.study.runner.records import JOBS

Hashes = dict[str, str | None]  # by path, with None for a file that is absent

_NOT_THE_USERS = (PACKAGE, JOBS, sysconfig.get_path("stdlib"), "/dev", "/etc", "/proc", "/sys")
_CACHES = {".snakemake", "__pycache__"}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_MIXED = "several versions"  # equal to no file's hash, so the job runs again


def data_version(last_record: Mapping[str, Any] | None) -> str:
    """The version of the job's last run, or a new one if a file that it read has changed."""
    record = last_record or {}
    version = record.get("data_version", "")
    then = record.get("opened", {})
    now = {name: current_hash(Path(name)) for name in then}
    if now == then:
        return version
    return short_hash(repr((version, now)))


def with_earlier(opened: Hashes, last_record: Mapping[str, Any] | None, version: str) -> Hashes:
    """Add the files behind the parts that earlier runs kept, which this run need not have read."""
    if not last_record or last_record.get("data_version") != version:
        return opened
    merged = dict(last_record["opened"])
    for name, digest in opened.items():
        if merged.setdefault(name, digest) != digest:
            merged[name] = _MIXED
    return merged


@contextmanager
def noting_opened(known_files: Iterable[str], known_modules: Collection[str]) -> Iterator[Hashes]:
    """Hash each of the user's files as the block first reads it, unless the block writes it too.

    A module that is imported by a computed name counts as such a file.
    """
    opened: Hashes = {}
    seen = set(map(_portable, [*known_files, *sys.path]))
    is_listening = True

    def note(name: str) -> None:
        if name not in seen and _is_users(name):
            seen.add(name)  # first, because hashing opens the file again
            opened[name] = current_hash(Path(name))

    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not is_listening or isinstance(arguments[0], int):
            return
        path, _, flags = arguments
        name = _portable(os.fsdecode(path))
        if flags & _WRITING:
            seen.add(name)
            opened.pop(name, None)
        elif not name.endswith(".py"):
            note(name)

    sys.addaudithook(listen)
    try:
        yield opened
    finally:
        is_listening = False  # Python has no way to remove a hook
    for name, source in users_modules().items():
        if name not in known_modules:
            note(_portable(source))


def users_modules() -> dict[str, str]:
    """The file of each imported module that is part of no library, by the module's name."""
    sources = {}
    for name, module in list(sys.modules.items()):
        source = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(source, str) and not name.startswith("__") and _is_users(source):
            sources[name] = source
    return sources


def _portable(name: str) -> str:
    """A path within one of the user's folders is made relative, so that they can be moved."""
    path = Path(name).absolute()
    for own in own_folders():
        if path.is_relative_to(own):
            return str(Path(os.path.relpath(own), path.relative_to(own)))
    return str(path)


def _is_users(name: str) -> bool:
    if not (LIBRARY_FOLDERS | _CACHES).isdisjoint(Path(name).parts):
        return False
    path = Path(name).resolve()
    return not any(path.is_relative_to(Path(folder).resolve()) for folder in _NOT_THE_USERS)
