"""Getting one file from one source. pooch checks it, tries again, and keeps only a whole copy."""

import itertools
import logging
import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch
import requests
from urllib3.exceptions import InvalidHeader, ProtocolError, ReadTimeoutError
from urllib3.util import Retry

from setrules.base.storage import replacing, write_text
from setrules.study.datasets.catalogue import Entry
from setrules.study.datasets.sources import SILENT_HOSTS, Source, host_of

CONNECT_SECONDS = 3.0
STALL_SECONDS = 15.0
RETRIES = 2
LONGEST_WAIT_SECONDS = 120.0  # of a busy server's Retry-After
MOST_FAILURES = 2  # datasets for which a host may be down before a run stops asking it
CHUNK_BYTES = 2**16
PROGRESS_BYTES = 2**21

logger = logging.getLogger(__name__)


class SourceError(Exception):
    """The source did not give the file. If it `is_down`, its other files are not worth a try."""

    def __init__(self, cause: str, *, is_down: bool = False) -> None:
        super().__init__(cause)
        self.is_down = is_down


class TransientError(SourceError, ValueError):
    """A fault that may pass. pooch tries again after a ValueError."""


class BusyError(TransientError):
    """The server asks for this many seconds before the next try."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause, is_down=True)
        self.seconds = seconds


class _Progress:
    """pooch's progress bar, as lines for a log."""

    total = done = 0

    def update(self, size: int) -> None:
        self.done += size
        if self.done % PROGRESS_BYTES == 0 and self.done < self.total:
            logger.info("Received %.0f of %.0f MB", self.done / 1e6, self.total / 1e6)

    def reset(self) -> None:
        self.done = 0

    close = reset


def get_file(source: Source, entry: Entry, file: str, raw: Path) -> None:
    """Put a good copy of `file` in `raw`. An OSError is a fault of that folder."""
    is_folder = isinstance(source.base, Path)
    is_packed = file.endswith(".Z")
    wait = 0.0

    def transfer(origin: str, target: str, _: Any) -> None:
        nonlocal wait
        if wait:
            logger.info("Waiting %.0f s, as the server asks", wait)
            time.sleep(wait)
            wait = 0.0
        try:
            if is_folder:
                _copy(Path(origin), Path(target))
            else:
                _download(origin, Path(target), entry)
        except BusyError as busy:
            wait = busy.seconds
            raise
        with Path(target).open("rb") as received:
            if received.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                raise TransientError("it is a web page, such as an error or login page")
        # The checksum of a .Z file is that of its content, which pooch cannot unpack.
        if is_packed and not entry.is_published(Path(target), file):
            raise TransientError("wrong checksum")

    pooch.get_logger().setLevel(logging.WARNING)  # its messages would show a URL's password
    with replacing(raw / file) as partial:
        partial.unlink(missing_ok=True)  # pooch would take an empty file for the download
        store = pooch.create(
            path=partial.parent,
            base_url="",
            registry={partial.name: None if is_packed else entry.checksums[file]},
            urls={partial.name: source.locate(file)},
            retry_if_failed=0 if is_folder else RETRIES,
        )
        try:
            store.fetch(partial.name, downloader=transfer)
        except SourceError as error:
            if error.is_down:
                write_text(
                    _host_record(source.locate(file), entry) / f"{entry.name}.down", str(error)
                )
            raise
        except ValueError as error:
            raise SourceError("wrong checksum") from error
        # pooch's temporary files are private, which would lock others out of a shared folder.
        partial.chmod(raw.stat().st_mode & 0o666)
        _move_aside(raw / file)


def _move_aside(path: Path) -> None:
    """Keep a file that is not the published one under another name: it may be a user's edit."""
    if not os.path.lexists(path):
        return
    names = (path.with_name(f"{path.name}.changed-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    path.rename(aside)
    logger.warning("%s was damaged or edited. It is kept as %s.", path, aside.name)


def _copy(origin: Path, target: Path) -> None:
    try:
        content = origin.read_bytes()
    except OSError as error:
        raise SourceError(str(error.strerror).lower()) from error
    target.write_bytes(content)


def _patience(entry: Entry) -> float:
    return CONNECT_SECONDS if entry.embedded_path.exists() else STALL_SECONDS


def _host_record(url: str, entry: Entry) -> Path:
    """The folder in which this run's jobs note how a host failed, given this much patience."""
    return SILENT_HOSTS / quote(f"{host_of(url)} {_patience(entry):g}", safe="")


def _download(url: str, target: Path, entry: Entry) -> None:
    """Wait for a silent host once in a run, and only briefly if the package has a copy."""
    record = _host_record(url, entry)
    if (record / "silent").exists():
        raise SourceError("the host did not answer earlier in this run", is_down=True)
    failures = sorted(record.glob("*.down"))
    if len(failures) >= MOST_FAILURES:
        raise SourceError(failures[0].read_text("utf-8"), is_down=True)

    def keep_packed(response: requests.Response, **_: Any) -> None:
        """Some servers call a .gz file's own packing an encoding, which requests would undo."""
        if url.endswith(".gz"):
            response.raw.headers.discard("Content-Encoding")

    try:
        pooch.HTTPDownloader(
            progressbar=_Progress(),
            chunk_size=CHUNK_BYTES,
            timeout=(CONNECT_SECONDS, _patience(entry)),
            headers={"Accept-Encoding": "identity"},
            hooks={"response": keep_packed},
        )(url, str(target), None)
    except requests.Timeout as error:
        write_text(record / "silent", "")
        raise SourceError("the host did not answer in time", is_down=True) from error
    except requests.RequestException as error:
        raise _explain(error, has_copy=entry.embedded_path.exists()) from error
    except ValueError as error:
        raise SourceError("the address is not valid", is_down=True) from error


def _explain(error: requests.RequestException, has_copy: bool) -> SourceError:
    """Name the fault. A host that is out of reach or lacks the file gets no second try."""
    cause = error.args[0] if error.args else None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return _explain_answer(error.response, has_copy)
    # A timeout in mid-body arrives as a ConnectionError that wraps urllib3's own.
    if isinstance(cause, ReadTimeoutError):
        kind = SourceError if has_copy else TransientError
        return kind("the download stalled", is_down=True)
    if isinstance(cause, ProtocolError):
        return TransientError("the download was cut short")
    if isinstance(error, requests.exceptions.SSLError):
        return SourceError("no secure connection could be made", is_down=True)
    if isinstance(error, requests.ConnectionError):
        return SourceError("the host cannot be reached", is_down=True)
    return SourceError(f"the request failed with {type(error).__name__}", is_down=True)


def _explain_answer(response: requests.Response, has_copy: bool) -> SourceError:
    """A busy server gets the pause it asks for, unless that is long or the package has a copy."""
    answer = f"the server answered {response.status_code} {response.reason}"
    if response.status_code < 500 and response.status_code != requests.codes.too_many_requests:
        return SourceError(answer)
    try:
        seconds = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        seconds = 0
    if seconds > (CONNECT_SECONDS if has_copy else LONGEST_WAIT_SECONDS):
        return SourceError(f"{answer}, and asked to be left alone for a while", is_down=True)
    return BusyError(answer, seconds)
