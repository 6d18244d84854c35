"""Prevalence-adjusted softmax: the smallest sets for a given mean of the classes' coverages."""

from typing import Self

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.rules.learned import ClassRule
from setrules.rules.registry import define


@define(ClassRule, "Ding, Fermanian and Salmon 2025", name="prevalence", by_default=False)
class Prevalence:
    """lac on each posterior over its class's share of the rows, which favours rare classes."""

    def fit(self, probabilities: Floats, labels: Ints) -> Self:
        self.priors_ = class_shares(labels, probabilities.shape[1])
        return self

    def scores(self, probabilities: Floats) -> Floats:
        return probabilities / (len(self.priors_) * self.priors_)  # with equal priors, lac's


def class_shares(labels: Ints, n_classes: int) -> Floats:
    """The labels' shares, drawn towards equal ones by as much of their spread as chance explains.

    The source counts a whole training set. Plain counts of a few rows a class would add noise to
    the scores. The pull is never weaker than that of one more row in each class, so no share is 0.
    """
    n = len(labels)
    equal = 1 / n_classes
    shares = np.bincount(labels, minlength=n_classes) / n
    spread = np.sum((shares - equal) ** 2)
    spread_by_chance = (1 - shares @ shares) / max(n - 1, 1)
    explained = spread_by_chance / spread if spread > spread_by_chance else 1
    pull = max(explained, n_classes / (n + n_classes))
    return pull * equal + (1 - pull) * shares
