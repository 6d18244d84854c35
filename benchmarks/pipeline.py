"""The full default run from nothing, a rerun with nothing to do, and a rerun with one more rule."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from setrules.study.settings import DEFAULT_RULES

OWN_RULE = "def squared(p):\n    return p[:, 1:] ** 2\n"


def pipeline(folder, *config):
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


def run(peer_seconds: float) -> list[dict]:
    """`peer_seconds` is scikit-learn's time for the SVM on 20,000 MNIST rows: the unit of cost."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wall, cpu = pipeline(folder)
        jobs = [json.loads(path.read_text()) for path in folder.glob("data/jobs/**/usage.json")]
        idle, _ = pipeline(folder)
        (folder / "own.py").write_text(OWN_RULE)
        one_more, _ = pipeline(folder, f"rules={json.dumps([*DEFAULT_RULES, 'own.squared'])}")
    return [
        {
            "case": "the full default run from nothing",
            "peer": "scikit-learn's SVC on 20,000 rows",
            "ours_seconds": cpu,
            "peer_seconds": peer_seconds,
            "ratio": cpu / peer_seconds,
            "target": "at most 7x as long",
            "peak_mb": max(job["peak_mb"] for job in jobs),
            "agreement": f"{wall:.0f} s elapsed, cores {cpu / wall / 2:.0%} busy",
        },
        {"case": "a rerun with nothing to do, elapsed", "ours_seconds": idle, "target": "3 s"},
        {"case": "a rerun with a new rule, elapsed", "ours_seconds": one_more, "target": "60 s"},
    ]
