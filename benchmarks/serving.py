"""The time that a loaded rule takes for one row, and that of fitting triage on many."""

import time
import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np

import setrules
from benchmarks.measure import timed
from benchmarks.rows import calibrated_rows

ROWS, CLASSES = 3000, 150


def run() -> Iterator[dict]:
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(CLASSES, 0.02), ROWS).astype(np.float32)
    labels = rng.multinomial(1, p / p.sum(axis=1, dtype=float, keepdims=True)).argmax(axis=1)
    rules = {
        name: setrules.fit_rule(p, labels, name, coverage=0.9) for name in ("ha", "cr", "raps")
    }
    rules["limits"] = setrules.fit_limits(p, labels, error=0.1)
    rules["triage"] = setrules.fit_triage(p, labels, answer_error=0.5, list_error=0.5)
    for name, rule in rules.items():
        timer = timeit.Timer(partial(rule.predict_classes, p[0]), timer=time.process_time)
        yield {
            "case": f"one row of {CLASSES} classes, {name}",
            "ours_seconds": min(timer.repeat(7, 200)) / 200,
            "target": "0.2 ms",
        }
    p, labels = calibrated_rows(50_000, 1000)
    fit = partial(setrules.fit_triage, answer_error=0.3, list_error=0.5)
    yield {
        "case": "fitting triage, 50,000 x 1,000 in float32",
        "ours_seconds": timed(partial(fit, p.astype(np.float32), labels), 3)[1],
        "target": "1 s",
    }
