"""`python -m setrules.study.runner.killed STATUS LOG`: log the signal that killed a job."""

import signal
import sys
from contextlib import suppress
from pathlib import Path


def main(status: int, log: Path) -> int:
    # The shell reports signal n as the status 128 + n.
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
    sys.exit(main(int(sys.argv[1]), Path(sys.argv[2])))
