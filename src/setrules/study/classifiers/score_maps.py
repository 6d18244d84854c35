"""Maps from a model's scores (n, c) to posteriors, fitted on out-of-fold scores and labels."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, log_expit, softmax

from setrules.base.arrays import Bools, Floats, Ints

ScoreMap = Callable[[Floats], Floats]

_LOG_TEMPERATURE_LIMIT = 20.0
_TIE_BREAK = 1e-9
_TINY = 1e-8
_BLOCK_CELLS = 1 << 18
_SUREST_LOG_ODDS = 300.0  # the square of a pairwise probability must not underflow


def fit_temperature(scores: Floats, labels: Ints) -> ScoreMap:
    """softmax(scores / T) with the T of least log loss (Guo et al. 2017).

    As in Platt's method the targets stop just short of 1, or T would go to 0 on rows without
    a mistake. The doubt is put on each row's likeliest wrong class.
    """
    rows = np.arange(len(labels))
    shifted = scores - scores.max(axis=1, keepdims=True)
    wrong = shifted.copy()
    wrong[rows, labels] = -np.inf
    doubt = 1 / (len(labels) + 2)
    target = np.mean((1 - doubt) * shifted[rows, labels] + doubt * wrong.max(axis=1))

    def excess(log_temperature: float) -> float:
        """The loss's derivative by 1/T, which falls as T grows."""
        probabilities = softmax(shifted / np.exp(log_temperature), axis=1)
        return float(np.vdot(probabilities, shifted) / len(labels) - target)

    limit = _LOG_TEMPERATURE_LIMIT
    if excess(-limit) <= 0:  # all scores are equal
        return lambda new: softmax(new, axis=1)
    # Scores no better than chance have no root, and get nearly equal posteriors.
    temperature = np.exp(limit if excess(limit) >= 0 else brentq(excess, -limit, limit))
    return lambda new: softmax(new / temperature, axis=1)


def fit_sigmoid(scores: Floats, labels: Ints) -> ScoreMap:
    """One sigmoid for each class against the rest, normalised over the classes."""
    fits = [fit_platt(column, labels == label) for label, column in enumerate(scores.T)]
    slopes, intercepts = np.array(fits).T
    return lambda new: softmax(log_expit(new * slopes + intercepts), axis=1)


def fit_isotonic(scores: Floats, labels: Ints) -> ScoreMap:
    """One rising curve for each class against the rest (Zadrozny and Elkan 2002), normalised.

    The curves are flat over long stretches, so a trace of the scores is added to order the ties.
    """
    curves = []
    for label, column in enumerate(scores.T):
        knots, knot_of_row, counts = np.unique(column, return_inverse=True, return_counts=True)
        shares = np.bincount(knot_of_row, weights=labels == label) / counts
        curves.append((knots, isotonic_regression(shares, weights=counts).x))

    def calibration(new: Floats) -> Floats:
        levels = [np.interp(column, *curve) for column, curve in zip(new.T, curves, strict=True)]
        weights = np.column_stack(levels) + _TIE_BREAK * softmax(new, axis=1)
        return weights / weights.sum(axis=1, keepdims=True)

    return calibration


def fit_pairwise(scores: Floats, labels: Ints) -> ScoreMap:
    """One sigmoid on f_i - f_j for each pair of classes, joined by `couple`."""
    n_classes = scores.shape[1]
    members = [np.flatnonzero(labels == label) for label in range(n_classes)]
    slopes, intercepts = np.zeros((2, n_classes, n_classes))
    for i, j in combinations(range(n_classes), 2):
        rows = np.r_[members[i], members[j]]
        slope, intercept = fit_platt(scores[rows, i] - scores[rows, j], labels[rows] == i)
        slopes[i, j] = slopes[j, i] = slope
        intercepts[i, j], intercepts[j, i] = intercept, -intercept

    def calibration(new: Floats) -> Floats:
        step = max(1, _BLOCK_CELLS // n_classes**2)
        blocks = []
        for block in np.split(new, range(step, len(new), step)):
            log_odds = (block[:, :, None] - block[:, None, :]) * slopes + intercepts
            blocks.append(couple(expit(np.clip(log_odds, -_SUREST_LOG_ODDS, _SUREST_LOG_ODDS))))
        return np.concatenate(blocks)

    return calibration


def couple(pairwise: Floats) -> Floats:
    """Posteriors from r[n, i, j] = P(i | i or j), by Wu, Lin and Weng's (2004) second method.

    They minimise the sum over pairs of (r_ji p_i - r_ij p_j)^2, which is p'Qp, with sum(p) = 1.
    """
    n, c, _ = pairwise.shape
    wins = pairwise * (1 - np.eye(c))
    q = -wins * wins.transpose(0, 2, 1)
    q[:, range(c), range(c)] = np.square(wins).sum(axis=1)
    system = np.ones((n, c + 1, c + 1))
    system[:, :c, :c], system[:, c, c] = q, 0
    posteriors = np.linalg.solve(system, np.eye(c + 1)[c])[:, :c]
    rows = (posteriors < _TINY).any(axis=1)
    posteriors[rows] = _refine_tiny(posteriors[rows], wins[rows], q[rows])
    return posteriors / posteriors.sum(axis=1, keepdims=True)


def _refine_tiny(posteriors: Floats, wins: Floats, q: Floats) -> Floats:
    """Solve Qp = (p'Qp) 1 again for the tiny posteriors, holding the large ones fixed.

    The first solution is good to 1e-16 in absolute terms, which leaves tiny values in random
    order or negative. This system has no large term, and keeps them accurate to about 1e-30.
    """
    tiny = posteriors < _TINY
    weighted = wins * posteriors[:, None, :]
    least = np.square(weighted - weighted.transpose(0, 2, 1)).sum(axis=(1, 2)) / 2
    from_large = -np.einsum("nij,nj->ni", q, np.where(tiny, 0, posteriors))
    system = np.where(tiny[:, :, None] & tiny[:, None, :], q, np.eye(q.shape[1]))
    right = np.where(tiny, least[:, None] + from_large, posteriors)
    return np.linalg.solve(system, right[:, :, None])[:, :, 0]


def fit_platt(scores: Floats, positive: Bools) -> tuple[float, float]:
    """Slope and intercept of Platt's (1999) sigmoid, with his targets short of 0 and 1.

    A negative slope, which only noise in a tiny class gives, would prefer the class where its
    score is lowest. The class's share is used instead.
    """
    n_positive = int(positive.sum())
    n_negative = len(positive) - n_positive
    prior_log_odds = float(np.log((n_positive + 1) / (n_negative + 1)))
    if not n_positive or not n_negative or np.ptp(scores) == 0:
        return 0.0, prior_log_odds
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = np.median(scores), scores.std()
    design = np.stack([(scores - centre) / spread, np.ones(len(scores))])
    slope, intercept = _logistic_regression(design, targets, np.array([0, prior_log_odds]))
    if slope <= 0:
        return 0.0, prior_log_odds
    return slope / spread, intercept - slope * centre / spread


def _logistic_regression(design: Floats, targets: Floats, weights: Floats) -> Floats:
    """Newton's method with halved steps (Lin, Lin and Weng 2007); scikit-learn's solvers take
    no soft targets, and their overhead would dominate with hundreds of pairs.
    """

    def loss(candidate: Floats) -> float:
        log_odds = candidate @ design
        return float(np.sum(np.logaddexp(0, log_odds) - targets * log_odds))

    current = loss(weights)
    for _ in range(100):
        fitted = expit(weights @ design)
        gradient = design @ (fitted - targets)
        hessian = (design * (fitted * (1 - fitted))) @ design.T + 1e-12 * np.eye(2)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-12 * current:
            break
        while (lower := loss(weights - step)) > current:
            step /= 2
        weights, current = weights - step, lower
    return weights


SCORE_MAPS: dict[str, Callable[[Floats, Ints], ScoreMap]] = {
    "pairwise": fit_pairwise,
    "sigmoid": fit_sigmoid,
    "temperature": fit_temperature,
    "isotonic": fit_isotonic,
}
