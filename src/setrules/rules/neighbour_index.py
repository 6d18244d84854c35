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
    def __init__(self, features: NDArray[Any], k: int, scaler: Scaler | None = None) -> None:
        self.features, self.k = features, k
        self._scaler = scaler or fit_scaler(features, np.zeros(features.shape[1], dtype=bool))
        self._scaled = self._scaler.transform(features)

    def around(self, features: NDArray[Any]) -> Neighbours:
        """The neighbours of new rows."""
        scaled = self._scaler.transform(features)
        by_mahalanobis = partial(nearest_by_mahalanobis, scaled, self._scaled)
        return Neighbours(*nearest(scaled, self._scaled, self.k), by_mahalanobis)

    def out_of_fold(self, folds: Ints) -> Neighbours:
        """The neighbours of the training rows themselves, each from outside its own fold."""
        shape = (len(folds), self.k)
        positions, distances = np.empty(shape, dtype=np.int32), np.empty(shape)
        for fold in np.unique(folds):
            own, others = folds == fold, np.flatnonzero(folds != fold)
            among_others, distances[own] = nearest(self._scaled[own], self._scaled[others], self.k)
            positions[own] = others[among_others]
        return Neighbours(positions, distances)
