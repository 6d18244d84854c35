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
    multiples = np.outer(draws, 1 + _STRIDE * np.arange(untied.shape[1]))
    class_draws = multiples - np.floor(multiples)
    return untied * (1 - JITTER - JITTER * class_draws)


@dataclass(frozen=True, eq=False)
class Prices:
    """The multipliers of a rule, in units of the price of one selected class.

    Attributes
    ----------
    weights : (c,) the price of missing each class.
    rejection_price : the further price of a set of `rejection_size` classes or more.
    """

    weights: Floats
    rejection_price: float
    rejection_size: int

    def sets(self, probabilities: Floats) -> Bools:
        """The cheapest set of each row (n, c). Of equally cheap sets, the smaller."""
        gains = probabilities * self.weights
        sets = gains > 1
        sets[np.arange(len(gains)), gains.argmax(axis=1)] = True
        if self.rejection_price > 0:
            rejected = np.flatnonzero(np.count_nonzero(sets, axis=1) >= self.rejection_size)
            surplus = rejection_surplus(gains[rejected], self.rejection_size)
            shortened = rejected[surplus <= self.rejection_price]
            best_first = np.argsort(-gains[shortened], axis=1, kind="stable")
            sets[shortened[:, None], best_first[:, self._room :]] = False
        return sets

    def entry_gains(self, probabilities: Floats) -> Floats:
        """The gain (n, c) above which a class is in the set, while the other gains stay put.

        That is 1, or the largest other gain if it is lower, since a set is never empty.
        """
        gains = probabilities * self.weights
        rows = np.arange(len(gains))
        top = gains.argmax(axis=1)
        without_top = gains.copy()
        without_top[rows, top] = 0
        largest_other = np.repeat(gains[rows, top][:, None], gains.shape[1], axis=1)
        largest_other[rows, top] = without_top.max(axis=1)
        entry = np.minimum(largest_other, 1)
        if self.rejection_price > 0:
            crowded = np.count_nonzero(gains > 1, axis=1) >= self._room
            entry[crowded] = self._entry_when_crowded(gains[crowded], uncontested=entry[crowded])
        return entry

    def _entry_when_crowded(self, gains: Floats, uncontested: Floats) -> Floats:
        """`entry_gains` for rows where one more class may turn the set into a rejection.

        A class then enters in the easier of two ways: it displaces the weakest of the others, or it
        gains enough to pay the price of rejecting.
        """
        falling = -np.sort(-gains, axis=1)
        last_in = falling[:, [self._room - 1]]
        first_out = falling[:, [self._room]]
        to_displace = np.where(gains >= last_in, first_out, last_in)
        surplus = np.maximum(falling[:, self._room :] - 1, 0).sum(axis=1, keepdims=True)
        surplus_of_others = surplus - np.maximum(np.minimum(gains, first_out) - 1, 0)
        to_pay = np.maximum(1 + self.rejection_price - surplus_of_others, 1)
        return np.where(to_displace > 1, np.minimum(to_pay, to_displace), uncontested)

    def largest_size(self) -> int:
        """A size that no set exceeds, whatever the row.

        A class needs a posterior above 1 / weight, and a row's posteriors sum to less than 1.
        """
        mass_needed = np.sort(1 / self.weights).cumsum()
        size = max(1, int(np.count_nonzero(mass_needed < 1 - JITTER / 2)))
        never_rejects = self.rejection_price >= self.weights.max()
        if never_rejects:
            return min(size, self._room)
        return size

    @property
    def _room(self) -> int:
        """The most classes that a set can hold without being a rejection."""
        return self.rejection_size - 1


def rejection_surplus(gains: Floats, rejection_size: int) -> Floats:
    """What each row would lose if its set had to stay short of a rejection."""
    n_left_out = gains.shape[1] - rejection_size + 1
    left_out = np.sort(gains, axis=1)[:, :n_left_out]
    return np.maximum(left_out - 1, 0).sum(axis=1)
