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
from setrules.study.runner.records import JOBS, RECORD, read_record, read_versioned

WRITTEN = "written.json"
FORMAT_VERSION = 1

# An output and its job's record are this close in time, even on a cluster or in a copied folder.
_SAME_JOB_SECONDS = 600
_MOST_NAMED = 20


@contextmanager
def noting_outputs(folder: Path, outputs: Iterable[Path]) -> Iterator[None]:
    """List these outputs in the job's folder as the block writes them."""
    hashes, waiting = _written_by(folder), set(outputs)
    declared = set(waiting)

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


def _written_by(folder: Path) -> dict[str, str | None]:
    """The hash of each file that this job wrote, also under earlier settings."""
    if written := read_versioned(folder / WRITTEN, "hashes"):
        return written["hashes"]
    record = read_record(folder / RECORD)
    if not record or record["format_version"] != 1:
        return {}
    # Release 1 kept names and no hashes, so only its date shows that a file has been replaced.
    finished = (folder / RECORD).stat().st_mtime
    hashes: dict[str, str | None] = {}
    for path in filter(Path.is_file, map(Path, record["outputs"] + record["former_outputs"])):
        later = path.stat().st_mtime - finished
        is_current = path.as_posix() in record["outputs"]
        if (abs(later) if is_current else later) <= _SAME_JOB_SECONDS:
            hashes[path.as_posix()] = file_hash(path)
    return hashes


def written_files() -> dict[Path, set[str | None]]:
    """Every output in the working folder's lists, with the hashes that jobs have given it."""
    hashes = defaultdict(set)
    for folder in {path.parent for name in (WRITTEN, RECORD) for path in JOBS.rglob(name)}:
        for name, digest in _written_by(folder).items():
            hashes[Path(name)].add(digest)
    return dict(hashes)


def is_ours(path: Path, written: Mapping[Path, set[str | None]]) -> bool:
    """Whether this output, log, record or list is as a job left it."""
    if not path.is_file():
        return False
    if path.is_relative_to(JOBS):
        return bool(read_versioned(path, "hashes") or read_record(path))
    return file_hash(path) in written[path] if path in written else is_job_log(path)


def refuse_foreign(paths: Iterable[Path], written: Mapping[Path, set[str | None]]) -> None:
    """Raise if any of these paths holds something that no job wrote."""
    foreign = sorted(
        path
        for path in set(paths)
        if os.path.lexists(path) and not _is_empty_log(path) and not is_ours(path, written)
    )
    if not foreign:
        return
    changed = "is damaged, or was edited or replaced after its job wrote it"
    unknown = "was not written by any job in this folder"
    lines = [f"{path} {changed if any(written.get(path, ())) else unknown}." for path in foreign]
    if others := foreign[_MOST_NAMED:]:
        folders = sorted({f"{path.parts[0]}/" for path in others})
        lines[_MOST_NAMED:] = [f"There are {len(others)} more, in {', '.join(folders)}."]
    files, them = ("this file", "it") if len(foreign) == 1 else ("these files", "them")
    listed = "".join(f"\n  {line}" for line in lines)
    raise InputError(
        f"The run stops, because it would overwrite {files} or take {them} for its own:{listed}\n"
        f"To keep {them}, move {them} away or run in another folder. "
        f"Delete {them} and run again if you do not need {them}."
    )


def _is_empty_log(path: Path) -> bool:
    """Snakemake leaves one for a job that could not start."""
    return path.suffix == ".log" and path.is_file() and not path.stat().st_size
