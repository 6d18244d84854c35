"""A job's log: writing it in the job, and reading it back for the terminal."""

import functools
import logging
import os
import re
import sys
import time
import warnings
from pathlib import Path

from setrules.study.runner.folders import folder

_TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_ENTRY = re.compile(rf"^{_TIME} (?P<level>INFO|WARNING|ERROR) (?P<message>.*)", re.MULTILINE)


def job_name(log: Path) -> str:
    """Such as train/vowel/nb for logs/train/vowel/nb.log."""
    return log.relative_to(folder("logs")).with_suffix("").as_posix()


def _first_message(log: Path) -> str:
    return f"Started {job_name(log).replace('/', ' ')}."


def is_job_log(log: Path) -> bool:
    """Whether a job wrote this file. A log grows, so its first line tells, and not a hash."""
    if not log.is_file() or not log.is_relative_to(folder("logs")):
        return False
    with log.open(encoding="utf-8", errors="replace") as file:
        first_line = file.readline(2000)
    return bool(re.fullmatch(rf"{_TIME} INFO {re.escape(_first_message(log))}\n", first_line))


def start_log(log: Path) -> None:
    """Send this process's messages, warnings and printed text to the log, and nowhere else."""
    log.write_bytes(b"")
    logging.basicConfig(
        filename=log,
        encoding="utf-8",
        format="%(asctime)s %(levelname)s %(message)s",
        datefmt=_TIME_FORMAT,
    )
    logging.raiseExceptions = False  # a full disk is reported when an output cannot be written
    logger = logging.getLogger("setrules")
    logger.setLevel(logging.INFO)
    logger.info(_first_message(log))
    warn_once = functools.cache(logger.warning)
    warnings.showwarning = lambda message, *_, **__: warn_once(f"Warning: {message}")
    _terminal()  # kept for `log_error`, before the next lines replace it
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())


@functools.cache
def _terminal() -> int:
    """Standard error as it was at the first call."""
    return os.dup(sys.stderr.fileno())


def log_error(log: Path, message: str) -> None:
    """Add the cause of a failure to the log, or print it if the log cannot be written."""
    now = time.strftime(_TIME_FORMAT)
    try:
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            if not file.tell():
                file.write(f"{now} INFO {_first_message(log)}\n")
            file.write(f"\n{now} ERROR {message}\n")
    except OSError:
        os.write(_terminal(), f"Error: {message}\n".encode(errors="backslashreplace"))


def messages(log: Path, level: str) -> list[str]:
    """The first line of each message at this level."""
    return [entry["message"] for entry in _ENTRY.finditer(_read(log)) if entry["level"] == level]


def cause_of_failure(log: Path) -> str:
    """The log from its last error onwards, or its last lines if it names no error."""
    text = _read(log).rstrip()
    errors = [entry for entry in _ENTRY.finditer(text) if entry["level"] == "ERROR"]
    if errors:
        return text[errors[-1].start("message") :]
    return "\n".join(text.splitlines()[-10:])


def _read(log: Path) -> str:
    try:
        return log.read_text("utf-8", errors="replace")
    except OSError:
        return ""
