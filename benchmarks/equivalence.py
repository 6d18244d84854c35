"""The Bayesian signed-rank test beside baycomp's, on one pair of methods and 31 datasets."""

import numpy as np
from baycomp import SignedRankTest

from benchmarks.measure import timed
from setrules.study.benchmark.equivalence import SAMPLES, below_within_above

DATASETS, MARGIN = 31, 1.0
LARGEST_GAP = 0.03  # four standard errors of the difference between two samples


def run() -> list[dict]:
    differences = np.random.default_rng(0).normal(0.7, 1.5, DATASETS)
    arguments = {"rope": MARGIN, "nsamples": SAMPLES, "random_state": 1}
    ours, ours_seconds = timed(lambda: below_within_above(differences, MARGIN), 5)
    theirs, peer_seconds = timed(
        lambda: SignedRankTest.probs(np.zeros(DATASETS), differences, **arguments), 5
    )
    gap = np.abs(ours - theirs).max()
    if gap > LARGEST_GAP:
        raise AssertionError(f"The probabilities differ from baycomp's by {gap:g}.")
    return [
        {
            "case": f"Bayesian signed-rank test, {DATASETS} datasets",
            "peer": "baycomp",
            "ours_seconds": ours_seconds,
            "peer_seconds": peer_seconds,
            "ratio": peer_seconds / ours_seconds,
            "agreement": f"probabilities within {gap:.3f}",
        }
    ]
