"""A geometric blend, q_j proportional to exp(w . terms_j). Its log loss is convex in w."""

from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints

_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-3
_BLOCK_CELLS = 1 << 22


class _Objective(NamedTuple):
    loss: float
    gradient: Floats
    hessian: Floats


def fit_weights(terms: Floats, labels: Ints, start: Floats | None = None) -> Floats:
    """Minimise the summed log loss plus |w|^2 / 2 by Newton's method, for terms (t, c, n).

    The penalty keeps the weights finite where the terms separate the classes.
    """
    true_terms = terms[:, labels, np.arange(len(labels))].sum(axis=1)
    blocks = np.array_split(terms, 1 + terms[0].size // _BLOCK_CELLS, axis=2)

    def objective(weights: Floats) -> _Objective:
        log_totals, means, covariances = zip(
            *(_moments(block, weights) for block in blocks), strict=True
        )
        return _Objective(
            loss=np.sum(log_totals) - weights @ true_terms + weights @ weights / 2,
            gradient=np.sum(means, axis=0) - true_terms + weights,
            hessian=np.sum(covariances, axis=0) + np.eye(len(terms)),
        )

    weights = np.zeros(len(terms)) if start is None else start
    current = objective(weights)
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.solve(current.hessian, current.gradient)
        if current.gradient @ step < _NEWTON_TOLERANCE:
            break
        trial = objective(weights - step)
        while trial.loss > current.loss:
            step /= 2
            trial = objective(weights - step)
        weights = weights - step
        current = trial
    return weights


def _moments(terms: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
    """Summed over rows: the log of the normaliser, and the terms' mean and covariance."""
    blended, log_totals = blend(terms, weights)
    weighted = terms * blended
    means = weighted.sum(axis=1)
    squares = weighted.reshape(len(terms), -1) @ terms.reshape(len(terms), -1).T
    return log_totals.sum(), means.sum(axis=1), squares - means @ means.T


def blend(terms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Blended posteriors (c, n), and the logarithm (n,) of what normalises them."""
    logits = np.tensordot(weights, terms, axes=1)
    highest = logits.max(axis=0)
    powers = np.exp(logits - highest)
    totals = powers.sum(axis=0)
    return powers / totals, highest + np.log(totals)
