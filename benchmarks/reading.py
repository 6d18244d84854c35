"""Reading and checking a CSV file of posteriors, against pandas only parsing it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import peak_mb, timed
from setrules.user_files.posteriors import read_posteriors


def compare(path, rows, classes):
    random = np.random.default_rng(0)
    written = random.dirichlet(np.full(classes, 0.3), rows)
    names = [f"c{index}" for index in range(classes)]
    # Labels are drawn from the probabilities, since the reader refuses unrelated ones.
    drawn = random.multinomial(1, written).argmax(axis=1)
    labels = np.array(names)[drawn]
    pyarrow.csv.write_csv(pa.table([*written.T, labels], names=[*names, "label"]), path)

    ours, ours_seconds = timed(lambda: read_posteriors(path).probabilities, 2)
    peer, peer_seconds = timed(lambda: pd.read_csv(path, float_precision="round_trip"), 2)
    if not (np.array_equal(ours, written) and np.array_equal(peer[names], written)):
        raise AssertionError("The numbers read differ from those written.")
    # tracemalloc does not see Arrow's buffers, so their peak is added: an upper bound.
    peak = peak_mb(lambda: read_posteriors(path)) + pa.default_memory_pool().max_memory() / 1e6
    return {
        "case": f"read a CSV file of posteriors, {rows:,} x {classes:,}",
        "peer": "pandas.read_csv, exact rounding",
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "ratio": peer_seconds / ours_seconds,
        "target": "linear in the cells",
        "peak_mb": peak,
        "agreement": "bit for bit",
    }


def run() -> list[dict]:
    shapes = [(100_000, 10), (10_000, 100), (1_000_000, 10), (10_000, 1000)]
    with tempfile.TemporaryDirectory() as folder:
        return [compare(Path(folder) / "posteriors.csv", *shape) for shape in shapes]
