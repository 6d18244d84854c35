"""Where a dataset's files can be had, and whether its last fetch still stands.

The Snakefile calls `needs_fetch` on every run, so this module imports little.
"""

import json
import multiprocessing
import re
import time
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import unquote, urlsplit

from setrules.study.datasets.catalogue import Entry, find_entry

PROBE_SECONDS = 3.0
# The fetch jobs of a run leave a file here for each host that they have waited for in vain.
SILENT_HOSTS = Path(".snakemake/silent-hosts")


@dataclass(frozen=True)
class Source:
    """A folder or base URL that should hold a dataset's files. `kind` is mirror or upstream."""

    kind: str
    base: Path | str
    is_the_file: bool = False  # the URL is that of the dataset's only file, under any name

    def locate(self, file: str) -> str:
        if isinstance(self.base, Path):
            return str(self.base / file)
        return self.base if self.is_the_file else f"{self.base}/{file}"

    def __str__(self) -> str:
        # This reaches logs and the report, so it leaves out any password.
        return f"{self.kind} {re.sub(r'://[^/]*@', '://', str(self.base))}"


def sources(entry: Entry, mirror: str | None, offline: bool) -> list[Source]:
    """The mirror, then upstream. Being offline rules out upstream only."""
    upstream = [] if offline else _upstream(entry)
    if not mirror:
        return upstream
    if mirror.lower().startswith(("http://", "https://")):
        return [Source("mirror", f"{mirror.rstrip('/')}/{entry.name}"), *upstream]
    folder = unquote(urlsplit(mirror).path) if mirror.startswith("file://") else mirror
    return [Source("mirror", Path(folder).expanduser() / entry.name), *upstream]


def _upstream(entry: Entry) -> list[Source]:
    folders = [Source("upstream", url.rstrip("/")) for url in entry.urls]
    if entry.copy_url is None:
        return folders
    return [*folders, Source("upstream", entry.copy_url, is_the_file=True)]


def host_of(url: str) -> str:
    return url.split("/")[2].rpartition("@")[2]


def needs_fetch(
    name: str,
    status_path: Path,
    raw: Path,
    mirror: str | None,
    offline: bool,
    mute_hosts: dict[str, bool],
) -> bool:
    """Whether to fetch again: the status is out of date, or a missing dataset can now be had.

    `mute_hosts` gathers a run's verdicts on hosts that gave no answer, so that each is asked once.
    """
    entry = find_entry(name)
    try:
        status = json.loads(status_path.read_text(encoding="utf-8"))
        if status["definition"] != entry.fingerprint():
            return True
        if status["available"]:
            return bool(entry.changed_files(status, raw))
    except (OSError, ValueError, KeyError, TypeError):
        return True
    # A fetch stops at the first file that it cannot get, so that file decides.
    lacking = next((x for x in entry.checksums if not entry.is_published(raw / x, x)), None)
    if lacking is None or entry.embedded_path.exists():
        return True
    candidates = sources(entry, mirror, offline)
    folders = [source.base for source in candidates if isinstance(source.base, Path)]
    if any(entry.is_published(folder / lacking, lacking) for folder in folders):
        return True
    urls = [source.locate(lacking) for source in candidates if source.base not in folders]
    # Threads, since no timeout of `requests` covers the name lookup.
    deadline = time.monotonic() + PROBE_SECONDS
    with ThreadPool(len(urls) or 1) as pool:
        answers = pool.imap_unordered(lambda url: _is_worth_trying(url, mute_hosts), urls)
        try:
            return any(answers.next(deadline - time.monotonic()) for _ in urls)
        except multiprocessing.TimeoutError:
            return False


def _is_worth_trying(url: str, mute_hosts: dict[str, bool]) -> bool:
    """Whether a host offers the file, or takes the connection and may only be slow."""
    import requests

    host = host_of(url)
    if host in mute_hosts:
        return mute_hosts[host]
    mute_hosts[host] = False  # which stands if the name lookup hangs
    try:
        # Some servers refuse HEAD. With `stream`, GET too reads only the headers.
        with requests.get(url, timeout=(PROBE_SECONDS, PROBE_SECONDS / 3), stream=True) as response:
            del mute_hosts[host]
            return response.ok and "html" not in response.headers.get("content-type", "")
    except (requests.RequestException, ValueError) as error:
        mute_hosts[host] = isinstance(error, requests.ReadTimeout)
        return mute_hosts[host]
