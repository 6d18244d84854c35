"""The constrained solve on 10,000 cells, against the whole linear programme in HiGHS."""

import numpy as np

from benchmarks.measure import peak_mb, timed
from benchmarks.whole_programme import solve_whole_programme
from setrules.fitting.constrained.solver import solve
from setrules.study.simulation.gaussians import PROBLEM, make_grid, true_masses


def run() -> list[dict]:
    masses = true_masses(make_grid(100))
    ours, ours_seconds = timed(lambda: solve(PROBLEM, masses), repeats=30)
    (loss, mu), peer_seconds = timed(lambda: solve_whole_programme(PROBLEM, masses), repeats=3)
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
            "peak_mb": peak_mb(lambda: solve(PROBLEM, masses)),
            "agreement": f"loss to {loss_gap:.0e}, mu to {mu_gap:.0e}",
        }
    ]
