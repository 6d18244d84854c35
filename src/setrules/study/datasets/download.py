"""Getting one file from one source, whole and checked or not at all."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pooch
import requests
from urllib3.exceptions import ProtocolError, ReadTimeoutError

from setrules.base.storage import replacing
from setrules.study.datasets.catalogue import Entry
from setrules.study.datasets.checksums import fault_in
from setrules.study.datasets.sources import Source

CONNECT_SECONDS = 3.0
STALL_SECONDS = 15.0
RETRIES = 2
CHUNK_BYTES = 2**16
PROGRESS_BYTES = 2**21

logger = logging.getLogger(__name__)


class SourceError(Exception):
    """The source did not give the file. If it `is_down`, its other files are not worth a try."""

    def __init__(self, cause: str, *, is_down: bool = False) -> None:
        super().__init__(cause)
        self.is_down = is_down


class _PassingError(SourceError, ValueError):
    """A fault that may pass. pooch tries again after a ValueError."""


class _Progress:
    """pooch's progress bar, as lines for a log."""

    def __init__(self, file: str) -> None:
        self.file, self.total, self.done = file, 0, 0

    def update(self, size: int) -> None:
        self.done += size
        if self.done % PROGRESS_BYTES == 0 and self.done < self.total:
            logger.info("%s: %.0f of %.0f MB", self.file, self.done / 1e6, self.total / 1e6)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        logger.info("%s: received", self.file)


def get_file(source: Source, entry: Entry, file: str, raw: Path) -> None:
    """Put a good copy of `file` in `raw`. An OSError is a fault of that folder."""
    with replacing(raw / file) as partial:
        if isinstance(source.base, Path):
            partial.write_bytes(_read_checked(source.base / file, entry, file))
            return
        # pooch's own messages would name the temporary file, and any password in the URL.
        pooch.get_logger().setLevel(logging.WARNING)
        # `fault_in` stands in for pooch's checksum: it also knows .Z files and error pages.
        pooch.create(
            path=raw,
            base_url="",
            registry={partial.name: None},
            urls={partial.name: source.locate(file)},
            retry_if_failed=RETRIES,
        ).fetch(partial.name, downloader=_checking_downloader(entry, file))
        # pooch's temporary files are private, which would lock others out of a shared folder.
        partial.chmod(raw.stat().st_mode & 0o666)


def _read_checked(path: Path, entry: Entry, file: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SourceError(str(error.strerror).lower()) from error
    if fault := fault_in(content, entry, file):
        raise SourceError(fault)
    return content


def _checking_downloader(entry: Entry, file: str) -> Callable[[str, str, Any], None]:
    def download(url: str, target: str, cache: Any) -> None:
        http = pooch.HTTPDownloader(
            progressbar=_Progress(file),
            chunk_size=CHUNK_BYTES,
            timeout=(CONNECT_SECONDS, STALL_SECONDS),
        )
        try:
            http(url, target, cache)
        except requests.RequestException as error:
            raise _explain(error) from error
        if fault := fault_in(Path(target).read_bytes(), entry, file):
            raise _PassingError(fault)

    return download


def _explain(error: requests.RequestException) -> SourceError:
    """Name the fault. A host that is out of reach or lacks the file gets no second try."""
    cause = error.args[0] if error.args else None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        code = error.response.status_code
        answer = f"the server answered {code} {error.response.reason}"
        is_busy = code >= 500 or code == 429
        return _PassingError(answer, is_down=True) if is_busy else SourceError(answer)
    # A timeout in mid-body arrives as a ConnectionError that wraps urllib3's own.
    if isinstance(error, requests.ReadTimeout) or isinstance(cause, ReadTimeoutError):
        return _PassingError(f"the download stalled for {STALL_SECONDS:g} s", is_down=True)
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or isinstance(
        cause, ProtocolError
    ):
        return _PassingError("the download was cut short")
    if isinstance(error, requests.exceptions.SSLError):
        return SourceError("no secure connection could be made", is_down=True)
    if isinstance(error, requests.ConnectionError):
        return SourceError("the host cannot be reached", is_down=True)
    return SourceError(f"the request failed with {type(error).__name__}", is_down=True)
