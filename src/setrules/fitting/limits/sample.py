"""Calibration rows, which take the place of the grid of Jrad et al. (2008)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.problem import SLACK, Rates, observed_rates
from setrules.fitting.limits.subsets import Prices


@dataclass(frozen=True)
class EntryWeights:
    """For each row, the weight above which its true class enters its set, largest first.

    `running_errors[i]` is the error, in rows, of leaving out the first i + 1 of them.
    """

    weights: Floats
    running_errors: Floats

    @classmethod
    def of(cls, weights: Floats, errors: Floats | None = None) -> "EntryWeights":
        """Sort the weights. Leaving one out costs its entry in `errors`, by default one row."""
        if errors is None:
            return cls(np.sort(weights)[::-1], running_errors=np.arange(1.0, len(weights) + 1))
        largest_first = np.argsort(weights)[::-1]
        return cls(weights[largest_first], running_errors=errors[largest_first].cumsum())

    def least_weight(self, allowed_errors: float) -> float:
        """The least weight that makes at most so many errors."""
        first_kept = np.searchsorted(self.running_errors, allowed_errors * SLACK, side="right")
        if first_kept == len(self.weights):
            return 0.0
        return float(self.weights[first_kept]) * SLACK


@dataclass(frozen=True, eq=False)
class CalibrationSample:
    """Posteriors without ties. Without labels, error rates are computed from the posteriors."""

    probabilities: Floats
    labels: Ints | None

    def __len__(self) -> int:
        return len(self.probabilities)

    @cached_property
    def class_totals(self) -> Floats | Ints:
        """The number of rows of each class, counted or expected."""
        if self.labels is None:
            return self.probabilities.sum(axis=0)
        return np.bincount(self.labels, minlength=self.probabilities.shape[1])

    def rates(self, prices: Prices) -> Rates:
        truth = self.probabilities if self.labels is None else self.labels
        return observed_rates(prices.sets(self.probabilities), truth, prices.rejection_size)

    def class_entries(self, column: int, entry_gains: Floats) -> EntryWeights:
        """The weights at which one class enters the sets of the rows that are of that class.

        Without labels, every row is of that class by as much as its posterior.
        """
        with np.errstate(over="ignore"):
            if self.labels is None:
                posteriors = self.probabilities[:, column]
                return EntryWeights.of(entry_gains[:, column] / posteriors, errors=posteriors)
            rows = self.labels == column
            return EntryWeights.of(entry_gains[rows, column] / self.probabilities[rows, column])

    @cached_property
    def error_entries(self) -> EntryWeights:
        """The common weights at which true classes join the top class."""
        if self.labels is None:
            return EntryWeights(1 / self._runners_up, running_errors=self._runners_up.cumsum())
        wrong = np.flatnonzero(self.probabilities.argmax(axis=1) != self.labels)
        return EntryWeights.of(1 / self.probabilities[wrong, self.labels[wrong]])

    def greatest_weight(self, mean_size: float) -> float:
        """The greatest common weight that keeps the sets within a mean size."""
        n_rows = len(self)
        runners_up_allowed = np.floor(mean_size * SLACK * n_rows) - n_rows
        if runners_up_allowed >= self.probabilities.size - n_rows:
            return np.inf
        first_left_out = float(self._runners_up[-1 - int(runners_up_allowed)])
        return 1 / first_left_out / SLACK

    @cached_property
    def _runners_up(self) -> Floats:
        """All posteriors but each row's largest, rising."""
        cells = self.probabilities.copy()
        cells[np.arange(len(self)), cells.argmax(axis=1)] = np.inf
        flat = cells.ravel()
        flat.sort()
        return flat[: -len(self)]
