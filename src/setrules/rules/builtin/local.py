"""The local rule: posteriors blended with a vote of the nearest training rows.

The blend is geometric, q_j proportional to exp(w . terms_j), so its log loss is convex in the
weights w. The terms and their constants were chosen on training rows: see docs/local-rule.md.
"""

from typing import ClassVar, Self

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.rules.blend import blend, fit_weights
from setrules.rules.learned import ClassRule
from setrules.rules.neighbour_index import Neighbours
from setrules.rules.registry import define
from setrules.rules.rows import Rows

# Floors under the logarithms, so that no one term can rule a class out.
_POSTERIOR_FLOOR = 1e-6
_VOTE_FLOOR = 0.01
_DISTANCE_FLOOR = 0.05
_TINY = 1e-300


class RevisingRule(ClassRule):
    """The class gives better posteriors, and Ha's rule is applied to them."""

    method: ClassVar[str] = "posteriors"

    def posteriors(self, rows: Rows) -> Floats:
        return self.table(rows)

    def scores(self, rows: Rows) -> Floats:
        scores = self.posteriors(rows)
        scores[np.arange(len(rows)), scores.argmax(axis=1)] = np.inf
        return scores


@define(RevisingRule, "", name="local", minimises="classes")
class Local:
    """ha on the posteriors, blended with a vote of the nearest training rows."""

    def fit(self, probabilities: Floats, labels: Ints, neighbours: Neighbours) -> Self:
        """Both the posteriors and the neighbours of the training rows are out of fold."""
        self.labels_ = labels
        self.weights_ = fit_weights(self._terms(probabilities, neighbours), labels)
        return self

    def posteriors(self, probabilities: Floats, neighbours: Neighbours) -> Floats:
        blended, _ = blend(self._terms(probabilities, neighbours), self.weights_)
        return blended.T

    def _terms(self, probabilities: Floats, neighbours: Neighbours) -> Floats:
        """The terms (4, c, n). Classes come before rows, since sums over them are then faster."""
        n_rows, n_classes = probabilities.shape
        voters = self.labels_[neighbours.positions]
        terms = np.empty((4, n_classes, n_rows))
        # The weight of the first is an inverse temperature.
        terms[0] = np.log(probabilities + _POSTERIOR_FLOOR).T
        # The second keeps the order of posteriors below the floor.
        terms[1] = -np.log1p(-np.log(probabilities + _TINY)).T
        terms[2] = np.log(neighbour_votes(voters, n_classes) + _VOTE_FLOOR).T
        distances = class_distances(voters, neighbours.distances, n_classes)
        terms[3] = -np.log(distances + _DISTANCE_FLOOR).T
        return terms


@define(RevisingRule, "", name="knn", minimises="classes")
class Vote:
    """ha on the vote of the nearest training rows alone."""

    def fit(self, probabilities: Floats, labels: Ints) -> Self:
        self.labels_ = labels
        return self

    def posteriors(self, probabilities: Floats, neighbours: Neighbours) -> Floats:
        return neighbour_votes(self.labels_[neighbours.positions], probabilities.shape[1])


def neighbour_votes(voters: Ints, n_classes: int) -> Floats:
    """Each class's share (n, c) of the labels `voters` (n, k), where the i-th counts 1/i."""
    n, k = voters.shape
    weights = 1 / np.arange(1, k + 1)
    cells = np.arange(n)[:, None] * n_classes + voters
    votes = np.bincount(cells.ravel(), weights=np.tile(weights, n), minlength=n * n_classes)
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
