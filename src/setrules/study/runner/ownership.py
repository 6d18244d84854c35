"""Telling the files that jobs wrote from a user's own, which nothing may change, use or delete.

Each job lists the hashes of its outputs in `written.json`, beside its recipes. It does so before a
file takes its final name, so the list is right even if the job is killed.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import before_renaming, write_json
from setrules.study.runner.fingerprint import file_hash
from setrules.study.runner.logs import is_job_log
from setrules.study.runner.records import JOBS, read_record, read_versioned

WRITTEN = "written.json"
FORMAT_VERSION = 1
_MOST_NAMED = 20

WrittenFiles = Mapping[Path, set[str | None]]  # None for an output that its job never finished


@contextmanager
def noting_outputs(folder: Path, outputs: Iterable[Path]) -> Iterator[None]:
    """List these outputs in the job's folder as the block writes them."""
    hashes = _read_list(folder / WRITTEN)
    declared = set(outputs)
    waiting = set(declared)

    def save() -> None:
        write_json(folder / WRITTEN, {"format_version": FORMAT_VERSION, "hashes": hashes}, indent=1)

    def note(content: Path, output: Path) -> None:
        if output in declared:
            hashes[output.as_posix()] = file_hash(content)
            waiting.discard(output)
            save()
            logging.getLogger(__name__).info("Writing %s", output)

    hashes |= {output.as_posix(): None for output in declared}  # Snakemake has deleted them
    save()
    before_renaming.append(note)
    try:
        yield
    finally:
        before_renaming.remove(note)
        for output in list(filter(Path.is_file, waiting)):  # those written in place
            note(output, output)


def _read_list(path: Path) -> dict[str, str | None]:
    """The hash of each file that a job wrote, also under earlier settings."""
    written = read_versioned(path, "hashes")
    return written["hashes"] if written else {}


def written_files() -> WrittenFiles:
    """Every output in the working folder's lists, with the hashes that jobs have given it."""
    hashes = defaultdict(set)
    for path in JOBS.rglob(WRITTEN):
        for name, digest in _read_list(path).items():
            hashes[Path(name)].add(digest)
    return dict(hashes)


def is_ours(path: Path, written: WrittenFiles) -> bool:
    """Whether this output, log, record or list is as a job left it."""
    if not path.is_file():
        return False
    if path.is_relative_to(JOBS):
        return bool(read_versioned(path, "hashes") or read_record(path))
    if path in written:
        return file_hash(path) in written[path]
    return is_job_log(path)


def refuse_foreign(paths: Iterable[Path], written: WrittenFiles) -> None:
    """Raise if any of these paths holds something that no job wrote."""
    foreign = sorted(
        path
        for path in set(paths)
        if os.path.lexists(path) and not _is_empty_log(path) and not is_ours(path, written)
    )
    if not foreign:
        return
    lines = [_why_foreign(path, written) for path in foreign[:_MOST_NAMED]]
    others = foreign[_MOST_NAMED:]
    if others:
        folders = sorted({f"{path.parts[0]}/" for path in others})
        lines.append(f"There are {len(others)} more, in {', '.join(folders)}.")
    files = "this file" if len(foreign) == 1 else "these files"
    them = "it" if len(foreign) == 1 else "them"
    listed = "".join(f"\n  {line}" for line in lines)
    raise InputError(
        f"The run stops, because it would overwrite {files} or take {them} for its own:{listed}\n"
        f"To keep {them}, move {them} away or run in another folder. "
        f"Delete {them} and run again if you do not need {them}."
    )


def _why_foreign(path: Path, written: WrittenFiles) -> str:
    if any(written.get(path, ())):
        return f"{path} is damaged, or was edited or replaced after its job wrote it."
    return f"{path} was not written by any job in this folder."


def _is_empty_log(path: Path) -> bool:
    """Snakemake leaves one for a job that could not start."""
    return path.suffix == ".log" and path.is_file() and not path.stat().st_size
