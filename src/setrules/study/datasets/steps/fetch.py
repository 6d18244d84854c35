"""Find a dataset: in its raw folder, at the mirror, upstream, or inside the package."""

import logging
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import write_json
from setrules.study.datasets.catalogue import Entry, find_entry, sha256_of
from setrules.study.datasets.download import SourceError, get_file
from setrules.study.datasets.sources import Source, sources

logger = logging.getLogger(__name__)


def main(
    *, dataset: str, raw: Path, mirror: str | None, offline: bool, strict: bool, status: Path
) -> None:
    entry = find_entry(dataset)
    source, files, reason = None, {}, None
    try:
        source = _fill(raw, entry, sources(entry, mirror, offline))
        files = {file: raw / file for file in entry.checksums}
    except SourceError as lacking:
        if entry.embedded_path.exists():
            logger.info("%s Using the package's copy of %s, which is the same.", lacking, dataset)
            source, files = "embedded", {entry.embedded_path.name: entry.embedded_path}
        else:
            reason = f"{lacking} {_way_on(entry, raw, offline)}"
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
            continue
        faults = []
        if (raw / file).exists():
            faults.append(f"{raw / file} is damaged or is not the published file")
        for source in candidates:
            if source in down:
                faults.append(down[source])
                continue
            try:
                get_file(source, entry, file, raw)
            except SourceError as error:
                faults.append(f"{source}: {error}")
                logger.warning("Could not get %s from %s", file, faults[-1])
                if error.is_down:
                    down[source] = faults[-1]
            else:
                logger.info("Got %s from %s", file, source)
                kinds.append(source.kind)
                break
        else:
            if (raw / file).exists():
                logger.warning("%s. It is not used.", faults[0])
            causes = "; ".join(faults) or "the run is offline and has no mirror"
            raise SourceError(f"Cannot get {file} of {entry.name} ({causes}).")
    return "+".join(dict.fromkeys(kinds))


def _way_on(entry: Entry, raw: Path, offline: bool) -> str:
    online = "run without `offline`" if offline else "run again when that address can be reached"
    return (
        f"To add {entry.name}, put {', '.join(entry.checksums)} from {entry.urls[0]} into {raw}, "
        f"or set `mirror` to a folder or URL that holds them under {entry.name}/, or {online}."
    )
