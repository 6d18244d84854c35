"""Ending a run and its jobs on Ctrl-C or SIGTERM."""

import signal
import sys
import threading
import time
from contextlib import suppress

import psutil


class Interruption:
    """Left alone, Snakemake would wait for its jobs after SIGTERM, and call them failed on Ctrl-C.

    Jobs ignore Ctrl-C, so that they are ended here and never before the run knows why.
    """

    def __init__(self) -> None:
        self.signal: int | None = None

    def listen(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)

    def _stop(self, number: int, _: object) -> None:
        if self.signal is None:
            self.signal = number
            threading.Thread(target=_kill_jobs, daemon=True).start()
        sys.exit(128 + number)  # on which Snakemake cancels a cluster's jobs and unlocks the folder


def _kill_jobs() -> None:
    """Kill the local jobs, also one that was just starting. No file is left half written."""
    while True:
        for shell in psutil.Process().children():
            with suppress(psutil.Error):
                if __package__ in " ".join(shell.cmdline()):  # and not, say, Slurm's scancel
                    shell.suspend()  # so that it starts no process that the list below lacks
                    for process in [shell, *shell.children(recursive=True)]:
                        with suppress(psutil.Error):
                            process.kill()
        time.sleep(0.1)
