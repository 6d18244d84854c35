"""Error messages that name the cause and say what to do. The shell runs this after a failed job."""

import errno
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.wording import printable
from setrules.study.runner.logs import log_error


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
        message = explain(error)
        if message is None:
            raise
        print(f"Error: {printable(message)}", file=sys.stderr)
        raise SystemExit(2) from None


def log_signal(status: int, log: Path) -> int:
    """Name the signal that killed a job. The shell reports signal n as the status 128 + n."""
    number = status - 128
    if number in signal.valid_signals():
        message = f"The job was killed by signal {number}."
        if number == signal.SIGKILL:
            message += " If you did not do that, memory probably ran out: use fewer --cores."
        log_error(log, f"{message} Run again to go on; finished jobs are kept.")
    return status


if __name__ == "__main__":
    sys.exit(log_signal(int(sys.argv[1]), Path(sys.argv[2])))
