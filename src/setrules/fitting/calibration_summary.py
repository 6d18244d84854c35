"""What a fitted rule remembers of its calibration rows, so that it can be checked later."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from setrules.base.arrays import Floats, Ints
from setrules.base.saved import Saved
from setrules.base.seeds import derive_seed
from setrules.base.splits import one_per_group
from setrules.curves.ranking import row_blocks
from setrules.rules.rows import LabelledRows

_LEVELS = 51
_DECIMALS = 6


class CalibrationSummary(Saved):
    """The distribution of the top probability at 51 quantiles, and of the top class, for drift.

    Of so many `rows`, `below` and `up_to` count those under, and not over, each of the `levels`.
    `top_classes` counts those in which each class is likeliest. Files of format 2 lack it.
    `counts` are the `units` of `Strata`, if classes or subgroups have cuts of their own.
    The probabilities are the classifier's own, except in some files of format 2: see `after_map`.
    """

    rows: PositiveInt
    levels: list[FiniteFloat] = Field(min_length=1)
    below: list[NonNegativeInt]
    up_to: list[NonNegativeInt]
    top_classes: list[NonNegativeInt] | None = None
    counts: dict[str, list[NonNegativeInt]]
    after_map: bool = False  # format 2 summarised limits' and triage's rows as recalibrated

    @model_validator(mode="after")
    def _counts_agree(self) -> Self:
        if not len(self.levels) == len(self.below) == len(self.up_to):
            raise ValueError("its lists differ in length")
        if self.top_classes is not None and sum(self.top_classes) != self.rows:
            raise ValueError("its top classes do not add up to its rows")
        return self

    @property
    def median(self) -> float:
        reaches_half = np.array(self.up_to) >= self.rows / 2 - 1
        return self.levels[int(reaches_half.argmax())]


class Tops(NamedTuple):
    """Some rows' top probabilities in rising order, and how often each class is the top class."""

    probabilities: Floats
    class_counts: Ints


def in_any_format(probabilities: Floats) -> Floats:
    """The probabilities to six decimals, on which float32, float64 and text agree."""
    return probabilities.astype(np.float32).astype(np.float64).round(_DECIMALS)


def tops_of(probabilities: Floats, groups: Ints | None, seed: int) -> Tops:
    """The tops of one row of each group."""
    if groups is not None:
        probabilities = probabilities[one_per_group(groups, seed)]
    n_rows, n_classes = probabilities.shape
    columns = np.empty(n_rows, dtype=np.intp)
    for block in row_blocks(probabilities):  # a tie must go to the same class in any precision
        columns[block] = probabilities[block].astype(np.float32).argmax(axis=1)
    top = in_any_format(probabilities[np.arange(n_rows), columns])
    return Tops(np.sort(top), np.bincount(columns, minlength=n_classes))


def summarise(
    rows: LabelledRows,
    seed: int,
    counts: dict[str, list[int]],
    class_mix: Mapping[str, float] | None = None,
) -> CalibrationSummary:
    """With a `class_mix`, the summary is of the rows to be expected: those of that mix."""
    if class_mix is not None:
        rows = _thinned_to(class_mix, rows, seed)
    top, class_counts = tops_of(rows.probabilities, rows.groups, seed)
    levels = np.unique(np.quantile(top, np.linspace(0, 1, _LEVELS), method="nearest"))
    return CalibrationSummary(
        rows=len(top),
        levels=levels.tolist(),
        below=np.searchsorted(top, levels, "left").tolist(),
        up_to=np.searchsorted(top, levels, "right").tolist(),
        top_classes=class_counts.tolist(),
        counts=counts,
    )


def _thinned_to(class_mix: Mapping[str, float], rows: LabelledRows, seed: int) -> LabelledRows:
    """A random part of the rows that has the mix. Unlike weighted rows, it is a plain sample."""
    shares = np.array([class_mix[str(name)] for name in rows.classes])
    weights = shares[rows.labels] / np.bincount(rows.labels)[rows.labels]
    draws = np.random.default_rng(derive_seed(seed, "thinning")).random(len(rows))
    return rows.take(draws * weights.max() < weights)
