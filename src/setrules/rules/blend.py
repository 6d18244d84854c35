"""A geometric blend, q_j proportional to exp(w . terms_j). Its log loss is convex in w."""

import numpy as np

from setrules.base.arrays import Floats, Ints

_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-3
_BLOCK_CELLS = 1 << 22


def fit_weights(terms: Floats, labels: Ints, start: Floats | None = None) -> Floats:
    """Minimise the summed log loss plus |w|^2 / 2 by Newton's method, for terms (t, c, n).

    The penalty keeps the weights finite where the terms separate the classes.
    """
    true_terms = terms[:, labels, np.arange(len(labels))].sum(axis=1)

    blocks = np.array_split(terms, 1 + terms[0].size // _BLOCK_CELLS, axis=2)

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its gradient and its Hessian."""
        parts = zip(*(_moments(block, weights) for block in blocks), strict=True)
        log_total, mean, covariance = (np.sum(part, axis=0) for part in parts)
        loss = log_total - weights @ true_terms + weights @ weights / 2
        return loss, mean - true_terms + weights, covariance + np.eye(len(terms))

    weights = np.zeros(len(terms)) if start is None else start
    loss, gradient, hessian = evaluate(weights)
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _NEWTON_TOLERANCE:
            break
        while (trial := evaluate(weights - step))[0] > loss:
            step /= 2
        weights, (loss, gradient, hessian) = weights - step, trial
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
