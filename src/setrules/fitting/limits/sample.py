"""Calibration rows, which take the place of the grid of Jrad et al. (2008)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.problem import SLACK, Rates, observed_rates
from setrules.fitting.limits.subsets import Prices


@dataclass(frozen=True)
class EntryWeights:
    """The weights, largest first, above which classes enter their rows' sets.

    `running_mass` is the cumulative error of leaving them out, in rows.
    """

    weights: Floats
    running_mass: Floats

    @classmethod
    def of(cls, weights: Floats, masses: Floats | None = None) -> "EntryWeights":
        if masses is None:
            return cls(np.sort(weights)[::-1], np.arange(1.0, len(weights) + 1))
        order = np.argsort(weights)[::-1]
        return cls(weights[order], masses[order].cumsum())

    def least_weight(self, allowed: float) -> float:
        """The least weight that leaves out a mass of at most `allowed`."""
        first_kept = np.searchsorted(self.running_mass, allowed * SLACK, side="right")
        return float(self.weights[first_kept]) * SLACK if first_kept < len(self.weights) else 0.0


@dataclass(frozen=True, eq=False)
class CalibrationSample:
    """Posteriors without ties. Without labels, error rates are computed from the posteriors."""

    probabilities: Floats
    labels: Ints | None

    def __len__(self) -> int:
        return len(self.probabilities)

    @cached_property
    def class_totals(self) -> Floats | Ints:
        if self.labels is None:
            return self.probabilities.sum(axis=0)
        return np.bincount(self.labels, minlength=self.probabilities.shape[1])

    def rates(self, prices: Prices) -> Rates:
        truth = self.probabilities if self.labels is None else self.labels
        return observed_rates(prices.sets(self.probabilities), truth, prices.rejection_size)

    def class_entries(self, column: int, entry_gains: Floats) -> EntryWeights:
        """The weights at which one class enters the sets of its own rows."""
        rows = slice(None) if self.labels is None else self.labels == column
        own = self.probabilities[rows, column]
        with np.errstate(over="ignore"):
            weights = entry_gains[rows, column] / own
        return EntryWeights.of(weights, own if self.labels is None else None)

    @cached_property
    def error_entries(self) -> EntryWeights:
        """The common weights at which true classes join the top class."""
        if self.labels is None:
            return EntryWeights(1 / self._runners_up, self._runners_up.cumsum())
        wrong = np.flatnonzero(self.probabilities.argmax(axis=1) != self.labels)
        return EntryWeights.of(1 / self.probabilities[wrong, self.labels[wrong]])

    def greatest_weight(self, mean_size: float) -> float:
        """The greatest common weight that keeps the sets within a mean size."""
        extras = np.floor(mean_size * SLACK * len(self)) - len(self)
        if extras >= self.probabilities.size - len(self):
            return np.inf
        return 1 / float(self._runners_up[-1 - int(extras)]) / SLACK

    @cached_property
    def _runners_up(self) -> Floats:
        """All posteriors but each row's largest, rising."""
        cells = self.probabilities.copy()
        cells[np.arange(len(self)), cells.argmax(axis=1)] = np.inf
        flat = cells.ravel()
        flat.sort()
        return flat[: -len(self)]
