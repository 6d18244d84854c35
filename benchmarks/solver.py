"""The constrained solve on 10,000 cells, against the whole linear programme in HiGHS.

Also a whole fit of `ParzenClassifier`, which has no peer.
"""

import warnings

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.measure import peak_mb, timed
from benchmarks.whole_programme import solve_whole_programme
from setrules import InputWarning, ParzenClassifier
from setrules.parzen.solver import solve
from setrules.study.simulation.gaussians import DEFAULT


def run() -> list[dict]:
    problem, masses = DEFAULT.problem, DEFAULT.masses(DEFAULT.grid(100))
    ours, ours_seconds = timed(lambda: solve(problem, masses), repeats=30)
    (loss, mu), peer_seconds = timed(lambda: solve_whole_programme(problem, masses), repeats=3)
    loss_gap, mu_gap = abs(ours.loss - loss), np.abs(ours.mu - mu).max()
    if loss_gap > 1e-8 or mu_gap > 1e-4:
        raise AssertionError(f"The losses differ by {loss_gap:g} and mu by {mu_gap:g}.")
    return [
        {
            "case": "constrained solve, 10,000 cells, from a cold start",
            "peer": "the whole programme in HiGHS",
            "ours_seconds": ours_seconds,
            "peer_seconds": peer_seconds,
            "ratio": peer_seconds / ours_seconds,
            "target": "100x",
            "peak_mb": peak_mb(lambda: solve(problem, masses)),
            "agreement": f"loss to {loss_gap:.0e}, mu to {mu_gap:.0e}",
        },
        _parzen_fit(3),
        _parzen_fit(8),
    ]


def _parzen_fit(classes: int) -> dict:
    X, y = make_classification(2000, 20, n_informative=10, n_classes=classes, random_state=0)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return {
            "case": f"ParzenClassifier, 2,000 rows, 20 features, {classes} classes",
            "ours_seconds": timed(lambda: ParzenClassifier().fit(X, y))[1],
            "target": "30 s, 1 GB",
            "peak_mb": peak_mb(lambda: ParzenClassifier().fit(X, y)),
        }
