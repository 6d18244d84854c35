"""Find a dataset: in its raw folder, at the mirror, upstream, or inside the package."""

import logging
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import write_json
from setrules.study.datasets.catalogue import Entry, find_entry, sha256_of
from setrules.study.datasets.download import SourceError, get_file
from setrules.study.datasets.sources import Source, sources

logger = logging.getLogger(__name__)
_NO_SOURCE = "the run is offline and has no mirror"


class LackingFileError(Exception):
    """No source gave this file. `faults` holds why each of them failed."""

    def __init__(self, entry: Entry, file: str, faults: dict[str, str]) -> None:
        in_full = "; ".join(f"{place}: {fault}" for place, fault in faults.items()) or _NO_SOURCE
        super().__init__(f"Cannot get {file} of {entry.name} ({in_full}).")
        self.cause = "; ".join(dict.fromkeys(faults.values())) or _NO_SOURCE


def main(
    *, dataset: str, raw: Path, mirror: str | None, offline: bool, strict: bool, status: Path
) -> None:
    entry = find_entry(dataset)
    source = reason = cause = None
    files = {}
    try:
        source = _fill(raw, entry, sources(entry, mirror, offline))
        files = {file: raw / file for file in entry.checksums}
    except LackingFileError as lacking:
        if entry.embedded_path.exists():
            logger.info("%s Using the package's copy of %s, which is the same.", lacking, dataset)
            source = "embedded"
            files = {entry.embedded_path.name: entry.embedded_path}
        else:
            reason = f"{lacking} {_way_on(entry, raw, offline)}"
            cause = lacking.cause
            if strict:
                raise InputError(f"{reason} Without `strict`, the run leaves it out.") from None
            logger.info("%s", reason)  # the run announces the missing datasets together
    except OSError as error:
        raise InputError(
            f"Cannot store {dataset} in {raw}: {error.strerror or error}. Free some space or make "
            "the folder writable, and run again. The files that were complete are kept."
        ) from error
    content = {
        "dataset": dataset,
        "available": source is not None,
        "source": source,
        "files": {file: sha256_of(path) for file, path in files.items()},
        "reason": reason,
        "cause": cause,
        "definition": entry.fingerprint(),
    }
    write_json(status, content, indent=2)


def _fill(raw: Path, entry: Entry, candidates: list[Source]) -> str:
    """Complete the folder, and say from which kinds of source."""
    kinds = []
    down: dict[Source, str] = {}
    for file in entry.checksums:
        if entry.is_published(raw / file, file):
            kinds.append("raw")
        else:
            kinds.append(_get_from_any(candidates, entry, file, raw, down).kind)
    return "+".join(dict.fromkeys(kinds))


def _get_from_any(
    candidates: list[Source], entry: Entry, file: str, raw: Path, down: dict[Source, str]
) -> Source:
    """Get a file from the first source that has it. `down` gathers those not worth another try."""
    faults = {}
    for source in candidates:
        if source in down:
            faults[str(source)] = down[source]
            continue
        try:
            get_file(source, entry, file, raw)
        except SourceError as error:
            faults[str(source)] = str(error)
            logger.info("Could not get %s from %s: %s", file, source, error)
            if error.is_down:
                down[source] = str(error)
        else:
            logger.info("Got %s from %s", file, source)
            return source
    if (raw / file).exists():
        faults[str(raw)] = f"{file} is damaged or is not the published file"
        logger.warning("%s is damaged or is not the published file, and is not used.", raw / file)
    raise LackingFileError(entry, file, faults)


def _way_on(entry: Entry, raw: Path, offline: bool) -> str:
    online = "run without `offline`" if offline else "run again when that address can be reached"
    return (
        f"To add {entry.name}, put {', '.join(entry.checksums)} from {entry.urls[0]} into {raw}, "
        f"or set `mirror` to a folder or URL that holds them under {entry.name}/, or {online}."
    )
