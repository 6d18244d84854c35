"""The time that a fitted rule takes for one row."""

import time
import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np

import setrules

ROWS, CLASSES = 3000, 150


def run() -> Iterator[dict]:
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(CLASSES, 0.02), ROWS).astype(np.float32)
    labels = rng.multinomial(1, p / p.sum(axis=1, dtype=float, keepdims=True)).argmax(axis=1)
    rules = {
        name: setrules.fit_rule(p, labels, name, coverage=0.9) for name in ("ha", "cr", "raps")
    }
    for how in ("temperature", "matrix", "shape"):
        rules[f"ha after {how}"] = setrules.fit_rule(p, labels, coverage=0.9, recalibrate=how)
    rules["limits"] = setrules.fit_limits(p, labels, error=0.1)
    rules["triage"] = setrules.fit_triage(p, labels, answer_error=0.5, list_error=0.5)
    for name, rule in rules.items():
        timer = timeit.Timer(partial(rule.predict_classes, p[0]), timer=time.process_time)
        yield {
            "case": f"one row of {CLASSES} classes, {name}",
            "ours_seconds": min(timer.repeat(7, 200)) / 200,
            "target": "0.2 ms",
        }
