"""The local rule: posteriors blended with a vote of the nearest training rows.

The blend is geometric, q_j proportional to exp(w . terms_j), so its log loss is convex in the
weights w. The terms and their constants were chosen on training rows: see docs/local-rule.md.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.posteriors import Posteriors

# Floors under the logarithms, so that no one term can rule a class out.
_POSTERIOR_FLOOR = 1e-6
_VOTE_FLOOR = 0.01
_DISTANCE_FLOOR = 0.05
_TINY = 1e-300

_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-3


@dataclass(frozen=True)
class LocalBlend:
    """The fitted weights of the four terms."""

    weights: Floats

    def posteriors(self, p: Floats, voters: Ints, distances: Floats) -> Floats:
        """Blend posteriors (n, c) with the labels and distances (n, k) of the nearest rows."""
        return np.ascontiguousarray(_blend(_terms(p, voters, distances), self.weights)[0].T)


def fit_local(p: Floats, voters: Ints, distances: Floats, labels: Ints) -> LocalBlend:
    """Fit the blend to rows whose posteriors and voters are both out of fold."""
    return LocalBlend(fit_weights(_terms(p, voters, distances), labels))


def local_posteriors(
    posteriors: Posteriors, neighbours: Mapping[str, NDArray[Any]]
) -> dict[str, Floats]:
    """The blend (`local`) and the vote alone (`knn`) for the scored rows, each (n, c).

    Both arguments are those of the `heldout` protocol. Each fold's weights are fitted to the
    out-of-fold posteriors and neighbours of that fold's training rows.
    """
    labels = posteriors.training_labels
    local, knn = np.empty((2, *posteriors.probabilities.shape))
    for scored, train in posteriors.by_fold():
        blend = fit_local(
            posteriors.training_probabilities[train],
            labels[neighbours["training"][train]],
            neighbours["training_distances"][train],
            labels[train],
        )
        voters, distances = labels[neighbours["scored"][scored]], neighbours["scored_distances"]
        local[scored] = blend.posteriors(
            posteriors.probabilities[scored], voters, distances[scored]
        )
        knn[scored] = neighbour_votes(voters, len(posteriors.classes))
    return {"local": local, "knn": knn}


def neighbour_votes(voters: Ints, n_classes: int) -> Floats:
    """Each class's share (n, c) of the labels `voters` (n, k), where the i-th counts 1/i."""
    n, k = voters.shape
    weights = 1 / np.arange(1, k + 1)
    cells = np.arange(n)[:, None] * n_classes + voters
    votes = np.bincount(cells.ravel(), np.tile(weights, n), n * n_classes)
    return votes.reshape(n, n_classes) / weights.sum()


def class_distances(voters: Ints, distances: Floats, n_classes: int) -> Floats:
    """Distance (n, c) to each class's nearest voter over that to the last voter; 1 if it has none.

    A ratio carries over from the inner folds, whose training rows lie further apart.
    """
    n, k = voters.shape
    ratios = distances / (distances[:, -1:] + _TINY)
    nearest = np.ones((n, n_classes))
    for place in reversed(range(k)):
        nearest[np.arange(n), voters[:, place]] = ratios[:, place]
    return nearest


def fit_weights(terms: Floats, labels: Ints) -> Floats:
    """Minimise the summed log loss plus |w|^2 / 2 by Newton's method, for terms (t, c, n).

    The penalty keeps the weights finite where the terms separate the classes.
    """
    true_terms = terms[:, labels, np.arange(len(labels))].sum(axis=1)

    def evaluate(weights: Floats) -> tuple[Floats, float]:
        blended, log_totals = _blend(terms, weights)
        return blended, float(log_totals.sum() - weights @ true_terms + weights @ weights / 2)

    weights = np.zeros(len(terms))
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


def _terms(p: Floats, voters: Ints, distances: Floats) -> Floats:
    """The terms (4, c, n). Classes come before rows, since sums over them are then faster."""
    p, c = p.astype(np.float64), p.shape[1]
    terms = [
        np.log(p + _POSTERIOR_FLOOR),  # its weight is an inverse temperature
        -np.log1p(-np.log(p + _TINY)),  # keeps the order of posteriors below the floor
        np.log(neighbour_votes(voters, c) + _VOTE_FLOOR),
        -np.log(class_distances(voters, distances, c) + _DISTANCE_FLOOR),
    ]
    return np.array([term.T for term in terms], order="C")


def _blend(terms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Blended posteriors (c, n), and the logarithm (n,) of what normalises them."""
    logits = np.tensordot(weights, terms, axes=1)
    highest = logits.max(axis=0)
    powers = np.exp(logits - highest)
    totals = powers.sum(axis=0)
    return powers / totals, highest + np.log(totals)
