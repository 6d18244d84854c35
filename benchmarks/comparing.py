"""`compare_rules` with its default rules at ImageNet's size, in sorts of the same rows."""

from functools import partial

import numpy as np

from benchmarks.measure import peak_mb, timed
from benchmarks.rows import calibrated_rows
from setrules import compare_rules

ROWS, CLASSES = 50_000, 1_000


def run() -> list[dict]:
    probabilities, labels = calibrated_rows(ROWS, CLASSES)
    row_sort = timed(partial(np.sort, probabilities, axis=1), repeats=3)[1]
    probabilities = probabilities.astype(np.float32)
    compare = partial(compare_rules, probabilities, labels)
    seconds = timed(compare)[1]
    return [
        {
            "case": f"compare_rules, {ROWS:,} x {CLASSES:,} in float32",
            "peer": "a row sort in float64",
            "ours_seconds": seconds,
            "peer_seconds": row_sort,
            "ratio": seconds / row_sort,
            "target": "at most 120x as long, in 2,000 MB",
            "peak_mb": peak_mb(compare),
        }
    ]
