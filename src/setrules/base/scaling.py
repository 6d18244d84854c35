"""Turning features into numbers in [-1, 1], learning from training rows only."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError

MAX_CATEGORIES = 100  # so that a column of identifiers does not become one feature a row
_FURTHEST = 1e6  # a wild value in a scored row must not overflow when it is squared


@dataclass(frozen=True)
class Scaler:
    """The numeric `columns` with their fill values and ranges, then one-hot `indicators`."""

    columns: Ints
    medians: Floats
    centres: Floats
    half_ranges: Floats
    indicators: tuple[tuple[int, float], ...]

    def transform(self, features: NDArray[Any]) -> Floats:
        """Scale rows. Rows outside the training range fall outside [-1, 1]."""
        scaled = np.empty((len(features), len(self.columns) + len(self.indicators)))
        numeric, one_hot = np.hsplit(scaled, [len(self.columns)])
        numeric[:] = features.take(self.columns, axis=1)
        if features.dtype.kind == "f":
            np.copyto(numeric, self.medians, where=np.isnan(numeric))
        with np.errstate(over="ignore"):
            numeric -= self.centres
            numeric /= self.half_ranges
        np.clip(numeric, -_FURTHEST, _FURTHEST, out=numeric)
        for position, (column, code) in enumerate(self.indicators):
            values = features[:, column]
            matches = np.isnan(values) if np.isnan(code) else values == code
            one_hot[:, position] = np.where(matches, 1, -1)
        return scaled


def fit_scaler(features: NDArray[Any], categorical: Bools, is_image: bool = False) -> Scaler:
    """Drop features that are constant on the training rows and scale the rest to [-1, 1].

    Pixels share one scale. A missing number becomes its column's median. A categorical column
    becomes one feature for each of its commonest values, and missing counts as a value.
    """
    # fmin and fmax skip NaN, and a column with nothing else fails the comparison below.
    lows = np.fmin.reduce(features, axis=0).astype(np.float64)
    highs = np.fmax.reduce(features, axis=0).astype(np.float64)
    columns = np.flatnonzero((highs / 2 > lows / 2) & ~categorical)
    indicators = tuple(
        (int(column), code)
        for column in np.flatnonzero(categorical)
        for code in _commonest_codes(features[:, column])
    )
    if not len(columns) and not indicators:
        raise InputError(
            f"Every feature is constant on the {len(features)} training rows, "
            "so there is nothing to learn from."
        )
    lows, highs = lows[columns], highs[columns]
    if is_image and len(columns):
        lows, highs = np.full_like(lows, lows.min()), np.full_like(highs, highs.max())
    centres = highs / 2 + lows / 2
    can_be_missing = features.dtype.kind == "f"
    medians = np.nanmedian(features[:, columns], axis=0) if can_be_missing else centres
    return Scaler(columns, medians, centres, highs / 2 - lows / 2, indicators)


def _commonest_codes(values: NDArray[Any]) -> list[float]:
    codes, counts = np.unique(values, return_counts=True)
    if len(codes) < 2:
        return []
    commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    return [float(code) for code in codes[np.sort(commonest)]]
