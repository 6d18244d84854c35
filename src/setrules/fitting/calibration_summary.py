"""What a fitted rule remembers of its calibration rows, so that it can be checked later."""

from typing import Self

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from setrules.base.arrays import Floats, Ints
from setrules.base.saved import Saved
from setrules.base.splits import one_per_group
from setrules.rules.rows import LabelledRows

_LEVELS = 51
_DECIMALS = 6  # which float32, float64 and text agree on


class CalibrationSummary(Saved):
    """The distribution of the top probability at 51 quantiles, for the drift test.

    Of so many `rows`, `below` and `up_to` count those under, and not over, each of the `levels`.
    `counts` are the `units` of `Strata`, if classes or subgroups have cuts of their own.
    The probabilities are the classifier's own, except in some files of format 2: see `after_map`.
    """

    rows: PositiveInt
    levels: list[FiniteFloat] = Field(min_length=1)
    below: list[NonNegativeInt]
    up_to: list[NonNegativeInt]
    counts: dict[str, list[NonNegativeInt]]
    after_map: bool = False  # format 2 summarised limits' and triage's rows as recalibrated

    @model_validator(mode="after")
    def _has_counts_for_each_level(self) -> Self:
        if not len(self.levels) == len(self.below) == len(self.up_to):
            raise ValueError("its lists differ in length")
        return self


def top_probabilities(probabilities: Floats, groups: Ints | None, seed: int) -> Floats:
    """The top probability of one row of each group, in rising order."""
    top = probabilities.max(axis=1).astype(np.float32).astype(np.float64).round(_DECIMALS)
    return np.sort(top if groups is None else top[one_per_group(groups, seed)])


def summarise(rows: LabelledRows, seed: int, counts: dict[str, list[int]]) -> CalibrationSummary:
    top = top_probabilities(rows.probabilities, rows.groups, seed)
    levels = np.unique(np.quantile(top, np.linspace(0, 1, _LEVELS), method="nearest"))
    return CalibrationSummary(
        rows=len(top),
        levels=levels.tolist(),
        below=np.searchsorted(top, levels, "left").tolist(),
        up_to=np.searchsorted(top, levels, "right").tolist(),
        counts=counts,
    )
