"""The full default run from nothing, a rerun with nothing to do, and a rerun with one more rule."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import largest_job_mb, timed_run
from setrules.rules.registry import distinct_rules

OWN_RULE = "def squared(p):\n    return p[:, 1:] ** 2\n"


def run(peer_seconds: float) -> Iterator[dict]:
    """`peer_seconds` is scikit-learn's time for the SVM on 20,000 MNIST rows: the unit of cost."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wall, cpu = timed_run(folder)
        yield {
            "case": "the full default run from nothing",
            "peer": "scikit-learn's SVC on 20,000 rows",
            "ours_seconds": cpu,
            "peer_seconds": peer_seconds,
            "ratio": cpu / peer_seconds,
            "target": "at most 7x as long",
            "peak_mb": largest_job_mb(folder),
            "agreement": f"{wall:.0f} s elapsed, cores {cpu / wall / 2:.0%} busy",
        }
        idle, _ = timed_run(folder)
        yield {"case": "a rerun with nothing to do, elapsed", "ours_seconds": idle, "target": "3 s"}
        (folder / "own.py").write_text(OWN_RULE)
        one_more, _ = timed_run(folder, f"rules={json.dumps([*distinct_rules(), 'own.squared'])}")
        yield {
            "case": "a rerun with a new rule, elapsed",
            "ours_seconds": one_more,
            "target": "30 s",
        }
