"""Fitting each map to labelled posteriors, by its log loss."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.rules.blend import blend, fit_weights
from setrules.rules.recalibration.maps import (
    NO_MAP,
    SHAPE_TERMS,
    SPLINE_TERMS,
    Map,
    Matrix,
    exact_log,
    shape_terms,
    smoothed_log,
)

_MOST_MIXED_CLASSES = 32  # beyond, the penalty leaves little of W but its diagonal
_LOG_INVERSE_TEMPERATURES = (-8, 4)


@dataclass(frozen=True)
class Learner:
    """Fits maps to these rows, and shares the steps that they have in common."""

    p: Floats
    labels: Ints
    whole: "tuple[Learner, Bools] | None" = None
    _weights: dict[int, Floats] = field(default_factory=dict, init=False)

    def part(self, rows: Bools) -> "Learner":
        """A learner on some of the rows, which reuses the terms and starts from the weights."""
        return replace(self, p=self.p[rows], labels=self.labels[rows], whole=(self, rows))

    def fit(self, name: str) -> Map:
        match name:
            case "temperature":
                return self._temperature
            case "matrix":
                matrix = fit_matrix(self._temperature(self.p), self.labels)
                b = self._temperature.inverse_temperature
                return Map(name=name, inverse_temperature=b, matrix=matrix)
            case "shape":
                return Map(name=name, shape=self._shape(SHAPE_TERMS).tolist())
            case "spline":
                return Map(name=name, shape=self._shape(SPLINE_TERMS).tolist())
            case "spline+matrix":
                weights = self._shape(SPLINE_TERMS)
                matrix = fit_matrix(blend(self._terms, weights)[0].T, self.labels, second=True)
                return Map(name=name, shape=weights.tolist(), matrix=matrix)
        return NO_MAP

    @cached_property
    def _temperature(self) -> Map:
        return Map(name="temperature", inverse_temperature=fit_temperature(self.p, self.labels))

    @cached_property
    def _terms(self) -> Floats:
        if self.whole:
            return self.whole[0]._terms.compress(self.whole[1], axis=2)
        return np.array([term.T for term in shape_terms(self.p)], order="C")

    def _shape(self, terms: int) -> Floats:
        if terms not in self._weights:
            start = self.whole[0]._shape(terms) if self.whole else None
            self._weights[terms] = fit_weights(self._terms[:terms], self.labels, start)
        return self._weights[terms]


def fit_temperature(p: Floats, labels: Ints) -> float:
    """The b for which softmax(b ln p) has the least log loss (Guo et al. 2017).

    Rows whose true class has a posterior of 0 are left out, since no b changes their loss. The
    summed loss gains (ln b)^2 / 2, which keeps b finite if the model is right on every row.
    """
    from scipy.optimize import minimize_scalar

    logs = exact_log(p / p.max(axis=1, keepdims=True))
    true_logs = logs[np.arange(len(labels)), labels]
    counted = true_logs > -np.inf
    true_sum = true_logs[counted].sum()
    logs = _by_class(logs[counted])

    def loss(log_b: float) -> float:
        b = np.exp(log_b)
        return np.log(np.exp(b * logs).sum(axis=0)).sum() - b * true_sum + log_b**2 / 2

    best = minimize_scalar(loss, bounds=_LOG_INVERSE_TEMPERATURES, options={"xatol": 1e-3})
    return float(np.exp(best.x))


def fit_matrix(p: Floats, labels: Ints, second: bool = False) -> Matrix:
    """Structured matrix scaling (Berta et al. 2025), with the penalties of docs/recalibration.md.

    As the `second` step of a map it keeps the tail that the first has shaped, centres x, and has
    other penalties.
    """
    from scipy.optimize import minimize

    n, c = p.shape
    x = _by_class(smoothed_log(p, n))
    p = _by_class(p)
    start = x
    centre = 0.0
    on_diagonal = c / n
    off_diagonal = c * (c - 1) / n
    if second:
        start = exact_log(np.maximum(p, 1e-300))
        centre = x.mean()
        x = x - centre
        on_diagonal *= max(1, c / 10)
        off_diagonal *= 0.3
    mixes = c <= _MOST_MIXED_CLASSES
    if mixes:
        penalty = np.where(np.eye(c), on_diagonal, off_diagonal)
    else:
        penalty = np.full((1, c), on_diagonal)
    true = (labels, np.arange(n))

    def crossed(left: Floats, right: Floats) -> Floats:
        """The mean over the rows of each product that W has an entry for."""
        if mixes:
            return left @ right.T / n
        return np.einsum("ij,ij->i", left, right)[None] / n

    # The search runs on centred and scaled weights, where it needs about ten steps.
    curvature = p * (1 - p)
    of_bias = curvature.mean(axis=1) + 2 * on_diagonal
    means = crossed(x, curvature) / of_bias
    of_weights = crossed(x * x, curvature) - means**2 * of_bias + 2 * penalty
    scales = np.vstack([of_bias, of_weights]) ** -0.5

    def unpacked(flat: Floats) -> tuple[Floats, Floats]:
        scaled = flat.reshape(-1, c) * scales
        return scaled[1:], scaled[0] - (scaled[1:] * means).sum(axis=0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights, bias = unpacked(flat)
        logits = weights.T @ x if mixes else weights.T * x
        logits += start
        logits += bias[:, None]
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[true] -= 1
        by_bias = errors.sum(axis=1) / n + 2 * on_diagonal * bias
        by_weights = crossed(x, errors) + 2 * penalty * weights - means * by_bias
        penalties = (penalty * weights**2).sum() + on_diagonal * bias @ bias
        gradient = np.vstack([by_bias, by_weights]) * scales
        return (np.log(totals) - logits[true]).sum() / n + penalties, gradient.ravel()

    options = {"maxiter": 100, "ftol": 1e-5}
    best = minimize(loss, np.zeros(scales.size), jac=True, method="L-BFGS-B", options=options)
    weights, bias = unpacked(best.x)
    bias = bias - centre * weights.sum(axis=0)
    return Matrix(weights=weights.tolist(), bias=bias.tolist(), rows=n, keeps_tail=second)


def _by_class(table: Floats) -> Floats:
    """As (c, n), in which sums over a few classes are several times quicker."""
    return np.ascontiguousarray(table.T)
