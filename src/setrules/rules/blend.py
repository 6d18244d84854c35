"""A geometric blend, q_j proportional to exp(w . terms_j). Its log loss is convex in w."""

import numpy as np

from setrules.base.arrays import Floats, Ints

_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-3


def fit_weights(terms: Floats, labels: Ints, start: Floats | None = None) -> Floats:
    """Minimise the summed log loss plus |w|^2 / 2 by Newton's method, for terms (t, c, n).

    The penalty keeps the weights finite where the terms separate the classes.
    """
    true_terms = terms[:, labels, np.arange(len(labels))].sum(axis=1)

    def evaluate(weights: Floats) -> tuple[Floats, float]:
        blended, log_totals = blend(terms, weights)
        return blended, float(log_totals.sum() - weights @ true_terms + weights @ weights / 2)

    weights = np.zeros(len(terms)) if start is None else start
    blended, loss = evaluate(weights)
    for _ in range(_NEWTON_STEPS):
        weighted = terms * blended
        means = weighted.sum(axis=1)
        gradient = means.sum(axis=1) - true_terms + weights
        squares = weighted.reshape(len(terms), -1) @ terms.reshape(len(terms), -1).T
        step = np.linalg.solve(squares - means @ means.T + np.eye(len(terms)), gradient)
        if gradient @ step < _NEWTON_TOLERANCE:
            break
        while (trial := evaluate(weights - step))[1] > loss:
            step /= 2
        weights, (blended, loss) = weights - step, trial
    return weights


def blend(terms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Blended posteriors (c, n), and the logarithm (n,) of what normalises them."""
    logits = np.tensordot(weights, terms, axes=1)
    highest = logits.max(axis=0)
    powers = np.exp(logits - highest)
    totals = powers.sum(axis=0)
    return powers / totals, highest + np.log(totals)
