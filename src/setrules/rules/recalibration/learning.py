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
                b, p = self._temperature.inverse_temperature, self._temperature(self.p)
                return Map(name=name, inverse_temperature=b, matrix=fit_matrix(p, self.labels))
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
    own = logs[np.arange(len(labels)), labels]
    logs, own_sum = logs[own > -np.inf], own[own > -np.inf].sum()

    def loss(log_b: float) -> float:
        b = np.exp(log_b)
        return np.log(np.exp(b * logs).sum(axis=1)).sum() - b * own_sum + log_b**2 / 2

    best = minimize_scalar(loss, bounds=_LOG_INVERSE_TEMPERATURES, options={"xatol": 1e-3})
    return float(np.exp(best.x))


def fit_matrix(p: Floats, labels: Ints, second: bool = False) -> Matrix:
    """Structured matrix scaling (Berta et al. 2025), with the penalties of docs/recalibration.md.

    As the `second` step of a map it keeps the tail that the first has shaped, centres x, and has
    other penalties.
    """
    from scipy.optimize import minimize

    (n, c), x = p.shape, smoothed_log(p, len(p))
    start, centre = (exact_log(np.maximum(p, 1e-300)), x.mean()) if second else (x, 0.0)
    own = c / n * (max(1, c / 10) if second else 1)
    other = c * (c - 1) / n * (0.3 if second else 1)
    mixes = c <= _MOST_MIXED_CLASSES
    penalty = np.where(np.eye(c), own, other) if mixes else np.full((1, c), own)
    x, true = x - centre, (np.arange(n), labels)

    def crossed(left: Floats, right: Floats) -> Floats:
        """The mean over the rows of each product that W has an entry for."""
        return (left.T @ right if mixes else np.einsum("ij,ij->j", left, right)[None]) / n

    # The search runs on centred and scaled weights, where it needs about ten steps.
    curvature = p * (1 - p)
    of_bias = curvature.mean(axis=0) + 2 * own
    means = crossed(x, curvature) / of_bias
    of_weights = crossed(x * x, curvature) - means**2 * of_bias + 2 * penalty
    scales = np.vstack([of_bias, of_weights]) ** -0.5

    def unpacked(flat: Floats) -> tuple[Floats, Floats]:
        scaled = flat.reshape(-1, c) * scales
        return scaled[1:], scaled[0] - (scaled[1:] * means).sum(axis=0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights, bias = unpacked(flat)
        logits = start + (x @ weights if mixes else x * weights) + bias
        logits -= logits.max(axis=1, keepdims=True)
        errors = np.exp(logits)
        totals = errors.sum(axis=1)
        errors /= totals[:, None]
        errors[true] -= 1
        by_bias = errors.mean(axis=0) + 2 * own * bias
        by_weights = crossed(x, errors) + 2 * penalty * weights - means * by_bias
        penalties = np.sum(penalty * weights**2) + own * bias @ bias
        gradient = np.vstack([by_bias, by_weights]) * scales
        return np.mean(np.log(totals) - logits[true]) + penalties, gradient.ravel()

    options = {"maxiter": 100, "ftol": 1e-5}
    best = minimize(loss, np.zeros(scales.size), jac=True, method="L-BFGS-B", options=options)
    weights, bias = unpacked(best.x)
    bias = bias - centre * weights.sum(axis=0)
    return Matrix(weights=weights.tolist(), bias=bias.tolist(), rows=n, keeps_tail=second)
