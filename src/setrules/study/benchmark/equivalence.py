"""The Bayesian signed-rank test of Benavoli, Corani, Demšar and Zaffalon (2017).

It gives what baycomp's `SignedRankTest` gives. That loops over its samples in Python, which is
slow for the study's hundreds of pairs; benchmarks/equivalence.py measures both.
"""

from functools import cache

import numpy as np

from setrules.base.arrays import Floats

SAMPLES = 10_000
PRIOR = 0.5  # the weight of an imagined dataset with no difference


def below_within_above(differences: Floats, margin: float) -> Floats:
    """For each of three regions, the probability that it is the likeliest to hold a difference:
    below -margin, within the margin, and above it.
    """
    values = np.r_[0, differences]
    weights = _weights(len(differences), SAMPLES)
    pair_means = np.add.outer(values, values) / 2
    below, above = (
        np.einsum("ij,ij->i", weights @ np.heaviside(side - margin, 0.5), weights)
        for side in (-pair_means, pair_means)
    )
    return np.bincount(np.argmax([below, 1 - below - above, above], axis=0), minlength=3) / SAMPLES


@cache
def _weights(datasets: int, samples: int) -> Floats:
    """The samples only stand in for an integral, so they need not follow the run's seed."""
    return np.random.default_rng(0).dirichlet([PRIOR, *[1] * datasets], samples)
