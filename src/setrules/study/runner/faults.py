"""Error messages that name the cause and say what to do. The shell runs this after a failed job."""

import errno
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from setrules.base.errors import InputError

_LOGGED_ERROR = re.compile(r"^[\d :-]*Error: (.*)", re.MULTILINE | re.DOTALL)


def explain(error: BaseException) -> str | None:
    """The message for a fault that the user can mend, or None for a bug."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The job ran out of memory. Run again with fewer --cores; finished jobs are kept."
    if not isinstance(error, OSError) or error.errno is None:
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full or over its limit ({error.strerror}) in {Path.cwd()}. "
            "Free some space and run again; finished jobs are kept."
        )
    if error.filename is not None:
        return f"Cannot use {error.filename}: {error.strerror}. Mend that and run again."
    return None


@contextmanager
def stopping_on_faults() -> Iterator[None]:
    """Print `explain`'s message and exit with 2, where Snakemake would show a traceback."""
    try:
        yield
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        raise SystemExit(2) from None


def repeat_errors(logs: Iterable[Path]) -> None:
    """Print the error in each of these logs again, so that it ends the run's output."""
    for log in sorted(logs):
        with suppress(OSError):
            if cause := _LOGGED_ERROR.search(log.read_text("utf-8", errors="replace")):
                print(f"\nError in {log}: {cause[1].rstrip()}", file=sys.stderr)


def log_signal(status: int, log: Path) -> int:
    """Name the signal that killed a job. The shell reports signal n as the status 128 + n."""
    if (number := status - 128) in signal.valid_signals():
        message = f"Error: The job was killed by signal {number}."
        if number == signal.SIGKILL:
            message += " If you did not do that, memory probably ran out: use fewer --cores."
        message += " Run again to go on; finished jobs are kept."
        print(message, file=sys.stderr)
        with suppress(OSError), log.open("a", encoding="utf-8") as file:
            print(message, file=file)
    return status


if __name__ == "__main__":
    sys.exit(log_signal(int(sys.argv[1]), Path(sys.argv[2])))
