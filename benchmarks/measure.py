"""CPU time and peak memory of one call, or of one run of the pipeline."""

import json
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def timed(function: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the least CPU time in seconds over the repeats."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def peak_mb(function: Callable[[], object]) -> float:
    """The most memory that Python and NumPy held at once for the call, in MB."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def timed_run(folder: Path, *config: str) -> tuple[float, float]:
    """Wall and CPU seconds of one run on two cores."""
    command = [sys.executable, "-m", "setrules", "run", "--cores", "2"]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    arguments = [*command, "--config", "strict=true", *config]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise AssertionError(f"The run failed:\n{done.stderr[-3000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, cpu


def largest_job_mb(folder: Path) -> float:
    records = folder.glob("data/jobs/**/usage.json")
    return max(json.loads(path.read_text())["peak_mb"] for path in records)
