"""A rule's scores. A set grows where the threshold passes one, so they fix the whole curve."""

from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints


def scores_from_phi(values: Floats) -> Floats:
    """Eq. (24) as scores: the top class always, and class i + 1 while min(phi_1 ... phi_i) > t."""
    scores = np.empty((len(values), values.shape[1] + 1))
    scores[:, 0] = np.inf
    if (values[:, 1:] <= values[:, :-1]).all():  # this test is much cheaper than the running min
        scores[:, 1:] = values
    else:
        np.minimum.accumulate(values, axis=1, out=scores[:, 1:])
    return scores


@dataclass(frozen=True)
class ScoredRows:
    """`scores` (n, c), the true class's score (n,), and where the classifier is right."""

    scores: Floats
    true_scores: Floats
    correct: Bools

    @classmethod
    def from_ranks(cls, scores: Floats, ranks: Ints) -> "ScoredRows":
        """From scores in the order of likeliest classes, and the true classes' ranks from 1."""
        true_scores = scores[np.arange(len(ranks)), ranks - 1]
        return cls(scores, true_scores, correct=ranks == 1)

    @classmethod
    def from_columns(cls, scores: Floats, labels: Ints, correct: Bools) -> "ScoredRows":
        """From scores in the order of the classes."""
        true_scores = scores[np.arange(len(labels)), labels]
        return cls(scores, true_scores, correct)

    def take(self, rows: Ints | Bools) -> "ScoredRows":
        return ScoredRows(self.scores[rows], self.true_scores[rows], self.correct[rows])

    def sets_at(self, threshold: float) -> tuple[Ints, Bools]:
        """Each row's set size, and whether the set holds the true class."""
        return np.count_nonzero(self.scores > threshold, axis=1), self.true_scores > threshold
