"""Each row's cheapest non-empty set of classes, found without listing the subsets.

Divided by the price of one class, the Lagrangian of Jrad et al. (2008, section 2) charges a set S

    |S| + rejection_price [|S| >= rejection_size] + sum of weights[j] p[j] over the j not in S.

Call weights[j] p[j] the gain of class j. The best set of each size holds the largest gains, and a
class lowers the charge if its gain is above 1.
"""

from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Bools, Floats

FLOOR = 1e-250  # stands in for a posterior of zero, which no weight could bring into a set
JITTER = 1e-6  # the share of a posterior by which ties are split
_STRIDE = 1009  # large, so that the classes of a row get nearly independent shares of the jitter


def break_ties(probabilities: Floats, draws: Floats) -> Floats:
    """Normalise the rows and lower each posterior by one to two millionths of itself.

    The optimal rule randomises between tied options. This does it with one draw per row.
    """
    untied = np.array(probabilities, dtype=np.float64, order="C")
    untied /= untied.sum(axis=1, keepdims=True)
    np.maximum(untied, FLOOR, out=untied)
    # The fractional part of a whole multiple of a uniform draw is uniform again.
    shares = np.outer(draws, 1 + _STRIDE * np.arange(untied.shape[1]))
    return untied * (1 - JITTER - JITTER * (shares - np.floor(shares)))


@dataclass(frozen=True, eq=False)
class Prices:
    """The multipliers of a rule, in units of the price of one selected class."""

    weights: Floats
    rejection_price: float
    rejection_size: int

    def sets(self, probabilities: Floats) -> Bools:
        """The cheapest set of each row (n, c). Of equally cheap sets, the smaller."""
        gains = probabilities * self.weights
        sets = gains > 1
        sets[np.arange(len(gains)), gains.argmax(axis=1)] = True
        if self.rejection_price > 0:
            large = np.flatnonzero(np.count_nonzero(sets, axis=1) >= self.rejection_size)
            surplus = rejection_surplus(gains[large], self.rejection_size)
            cut = large[surplus <= self.rejection_price]
            order = np.argsort(-gains[cut], axis=1, kind="stable")
            sets[cut[:, None], order[:, self.rejection_size - 1 :]] = False
        return sets

    def entry_gains(self, probabilities: Floats) -> Floats:
        """The gain (n, c) above which a class is in the set, while the other gains stay put."""
        gains = probabilities * self.weights
        rows, top = np.arange(len(gains)), gains.argmax(axis=1)
        entry = np.repeat(np.minimum(gains[rows, top], 1)[:, None], gains.shape[1], axis=1)
        others = gains.copy()
        others[rows, top] = 0
        entry[rows, top] = np.minimum(others.max(axis=1), 1)
        if self.rejection_price > 0:
            room = self.rejection_size - 1
            crowded = np.count_nonzero(gains > 1, axis=1) >= room
            gains = gains[crowded]
            ordered = -np.sort(-gains, axis=1)
            last, next_ = ordered[:, [room - 1]], ordered[:, [room]]
            # A class either displaces the last of the others, or makes up the price of rejecting.
            displaced = np.where(gains >= last, next_, last)
            surplus = np.maximum(ordered[:, room:] - 1, 0).sum(axis=1, keepdims=True)
            surplus = surplus - np.maximum(np.minimum(gains, next_) - 1, 0)
            contested = np.minimum(np.maximum(1 + self.rejection_price - surplus, 1), displaced)
            entry[crowded] = np.where(displaced > 1, contested, entry[crowded])
        return entry

    def largest_size(self) -> int:
        """A size that no set exceeds, whatever the row: its posteriors sum to less than 1."""
        size = max(1, int(np.count_nonzero(np.sort(1 / self.weights).cumsum() < 1 - JITTER / 2)))
        if self.rejection_price >= self.weights.max():
            return min(size, self.rejection_size - 1)
        return size


def rejection_surplus(gains: Floats, rejection_size: int) -> Floats:
    """What each row would lose if its set had to stay short of a rejection."""
    tail = np.sort(gains, axis=1)[:, : gains.shape[1] - rejection_size + 1]
    return np.maximum(tail - 1, 0).sum(axis=1)
