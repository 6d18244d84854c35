"""A row's nearest training rows, in features that are scaled as the training rows dictate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.scaling import Scaler, fit_scaler
from setrules.rules.neighbours import nearest, nearest_by_mahalanobis

NEIGHBOURS = 32


@dataclass(frozen=True)
class Neighbours:
    """Positions (n, k) among the training rows, nearest first, and their Euclidean distances.

    `by_mahalanobis()` gives the position (n,) of the nearest one by that distance instead.
    """

    positions: Ints
    distances: Floats
    by_mahalanobis: Callable[[], Ints] | None = None


def most_neighbours(folds: Ints) -> int:
    """As many as every training row has outside its own fold, up to `NEIGHBOURS`."""
    return min(NEIGHBOURS, len(folds) - int(np.bincount(folds).max()))


class NeighbourIndex:
    """The training rows' features, among which to find k neighbours."""

    def __init__(self, features: NDArray[Any], k: int, scaler: Scaler | None = None) -> None:
        self.features = features
        self.k = k
        self._scaler = scaler or fit_scaler(features, np.zeros(features.shape[1], dtype=bool))
        self._scaled = self._scaler.transform(features)

    def around(self, features: NDArray[Any]) -> Neighbours:
        """The neighbours of new rows."""
        scaled = self._scaler.transform(features)
        by_mahalanobis = partial(nearest_by_mahalanobis, scaled, self._scaled)
        positions, distances = nearest(scaled, self._scaled, self.k)
        return Neighbours(positions, distances, by_mahalanobis)

    def out_of_fold(self, folds: Ints) -> Neighbours:
        """The neighbours of the training rows themselves, each from outside its own fold."""
        shape = (len(folds), self.k)
        positions = np.empty(shape, dtype=np.int32)
        distances = np.empty(shape)
        for fold in np.unique(folds):
            held = folds == fold
            others = np.flatnonzero(~held)
            among_others, lengths = nearest(self._scaled[held], self._scaled[others], self.k)
            positions[held] = others[among_others]
            distances[held] = lengths
        return Neighbours(positions, distances)
