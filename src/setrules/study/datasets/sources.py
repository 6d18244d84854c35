"""Where a dataset's files can be had, and whether its last fetch still stands.

The Snakefile calls `needs_fetch` on every run, so this module imports little.
"""

import json
import re
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from setrules.study.datasets.catalogue import Entry, find_entry
from setrules.study.datasets.checksums import changed_files, holds

PROBE_SECONDS = 3.0
# The fetch jobs of a run leave a file here for each host that they have waited for in vain.
SILENT_HOSTS = Path(".snakemake/silent-hosts")


@dataclass(frozen=True)
class Source:
    """A folder or base URL that should hold a dataset's files. `kind` is mirror or upstream."""

    kind: str
    base: Path | str

    def locate(self, file: str) -> str:
        return str(self.base / file) if isinstance(self.base, Path) else f"{self.base}/{file}"

    def __str__(self) -> str:
        # This reaches logs and the report, so it leaves out any password.
        return f"{self.kind} {re.sub(r'://[^/]*@', '://', str(self.base))}"


def sources(entry: Entry, mirror: str | None, offline: bool) -> list[Source]:
    """The mirror, then upstream. Being offline rules out upstream only."""
    upstream = [] if offline else [Source("upstream", url.rstrip("/")) for url in entry.urls]
    if not mirror:
        return upstream
    if mirror.lower().startswith(("http://", "https://")):
        return [Source("mirror", f"{mirror.rstrip('/')}/{entry.name}"), *upstream]
    folder = unquote(urlsplit(mirror).path) if mirror.startswith("file://") else mirror
    return [Source("mirror", Path(folder).expanduser() / entry.name), *upstream]


def needs_fetch(name: str, status_path: Path, raw: Path, mirror: str | None, offline: bool) -> bool:
    """Whether to fetch again: the status is out of date, or a missing dataset can now be had."""
    entry = find_entry(name)
    try:
        status = json.loads(status_path.read_text(encoding="utf-8"))
        if status["definition"] != entry.fingerprint():
            return True
        if status["available"]:
            return bool(changed_files(entry, status["source"], status["files"], raw))
    except (OSError, ValueError, KeyError, TypeError):
        return True
    # A fetch stops at the first file that it cannot get, so that file decides.
    lacking = next((file for file in entry.checksums if not holds(raw, entry, file)), None)
    if lacking is None or entry.embedded_path.exists():
        return True
    urls = []
    for source in sources(entry, mirror, offline):
        if isinstance(source.base, str):
            urls.append(source.locate(lacking))
        elif holds(source.base, entry, lacking):
            return True
    return bool(urls) and _any_worth_trying(urls)


def _any_worth_trying(urls: list[str]) -> bool:
    """Whether a host offers the file, or takes the connection and may only be slow.

    The requests go from threads, since no timeout of `requests` covers the name lookup.
    """
    import requests

    worth_trying = threading.Event()

    def probe(url: str) -> None:
        try:
            # Some servers refuse HEAD. With `stream`, GET too reads only the headers.
            with requests.get(
                url, timeout=(PROBE_SECONDS, PROBE_SECONDS / 3), stream=True
            ) as response:
                if response.ok and "html" not in response.headers.get("content-type", ""):
                    worth_trying.set()
        except requests.ReadTimeout:
            worth_trying.set()
        except (requests.RequestException, ValueError):
            pass

    threads = [threading.Thread(target=probe, args=(url,), daemon=True) for url in urls]
    deadline = time.monotonic() + PROBE_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return worth_trying.is_set()
