"""A user's posteriors of ImageNet's size, through every study that reads them."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import largest_job_mb, timed_run
from benchmarks.rows import calibrated_rows

ROWS, CLASSES = 50_000, 1_000
SETTINGS = {
    "studies": ["benchmark", "selection", "constraints"],
    "datasets": [],
    "benchmark": {"datasets": []},
    "custom_posteriors": {"wide": {"path": "wide.npy", "labels": "labels.npy"}},
}


def write_rows(folder: Path) -> None:
    probabilities, labels = calibrated_rows(ROWS, CLASSES)
    np.save(folder / "wide.npy", probabilities.astype(np.float32))
    np.save(folder / "labels.npy", labels)


def run() -> list[dict]:
    with tempfile.TemporaryDirectory() as name:
        write_rows(folder := Path(name))
        wall, cpu = timed_run(folder, *(f"{k}={json.dumps(v)}" for k, v in SETTINGS.items()))
        cache = sum(path.stat().st_size for path in folder.glob("data/posteriors/**/*.npz"))
        times_the_input = cache / (folder / "wide.npy").stat().st_size
        return [
            {
                "case": f"custom_posteriors, {ROWS:,} x {CLASSES:,} in float32, elapsed",
                "ours_seconds": wall,
                "target": "600 s, 6,000 MB, cache 3x",
                "peak_mb": largest_job_mb(folder),
                "agreement": f"{cpu:.0f} CPU seconds, cache {times_the_input:.1f}x the input",
            }
        ]
