"""Knowing the rows again from which a map or a rule learned, since they must never set its cut."""

from typing import Self

import numpy as np
from pydantic import Field

from setrules.base.arrays import Floats, Ints
from setrules.base.saved import Saved
from setrules.fitting.calibration_summary import in_any_format
from setrules.rules.draws import Draws

_MOST_KEPT = 50
_FEWEST_RETURNS = 3


class TaughtRows(Saved):
    """`hashes` are of a sample of the rows that occurred once.

    Fresh rows can equal them by chance, as vote shares do. `repeats` is the chance that one fresh
    row equals a given one of them, estimated from the rows that occurred twice (Good and Turing).
    """

    hashes: list[int]
    repeats: float = Field(ge=0)

    @classmethod
    def of(cls, probabilities: Floats) -> Self:
        values, counts = np.unique(_hashes(probabilities), return_counts=True)
        singles = values[counts == 1]
        doubles = np.count_nonzero(counts == 2) + 2  # few rows can show none by luck
        repeats = 2 * doubles / max(len(singles), 1) / len(probabilities)
        if len(values) < len(probabilities) / 2:  # too few rows are their own to tell
            singles = singles[:0]
        return cls(hashes=singles[:_MOST_KEPT].tolist(), repeats=float(repeats))

    def are_among(self, probabilities: Floats) -> bool:
        """Whether far more of the sample is among these rows than chance would bring."""
        returned = np.count_nonzero(np.isin(self.hashes, _hashes(probabilities)))
        by_chance = len(self.hashes) * self.repeats * len(probabilities)
        return bool(returned >= _FEWEST_RETURNS + 3 * by_chance + 3 * np.sqrt(by_chance))


def _hashes(probabilities: Floats) -> Ints:
    draws = Draws().of(in_any_format(probabilities), ids=None, purpose="taught rows")
    return (draws * 2**48).astype(np.int64)
