"""Uniform draws that belong to a row, so that neither order nor batch changes its set."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats
from setrules.base.seeds import derive_seed
from setrules.curves.ranking import row_blocks

Ids = Iterable[object]
Keys = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Shifts and factors. NumPy would turn a scalar into an array at every use, which slows one row.
_MIXING = [
    (np.array(shift, np.uint64), np.array(factor, np.uint64))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
]
_LAST_SHIFT = np.array(31, np.uint64)


@dataclass(frozen=True)
class Draws:
    """The source of a rule's random draws.

    With a `salt` of 0, a row that has an id gets its draw from the id alone. That suits a study,
    whose ids are distinct among all rows, and rules saved in format 1 must keep it.
    """

    seed: int = 0
    salt: int = 0

    def salted(self, probabilities: Floats, ids: Ids | None) -> "Draws":
        """The draws for a rule that is calibrated on these rows, whatever their order.

        Otherwise all files numbered 0 ... n - 1 would share one set of draws, and its bias.
        """
        if ids is None:
            return self
        digest = _mix(_row_keys(probabilities, ids)).sum(dtype=np.uint64)
        return Draws(self.seed, 1 + derive_seed(self.seed, "salt", int(digest)))

    def of(self, probabilities: Floats, ids: Ids | None, purpose: str = "rule") -> Floats:
        """One draw in (0, 1) per row. Another `purpose` gives independent draws.

        Equal rows share a draw unless their ids differ.
        """
        if ids is None:
            keys = _posterior_keys(probabilities)
        elif not self.salt:
            keys = _text_keys(map(str, ids))
        else:
            keys = _row_keys(probabilities, ids)
        offset = _offset(self.salt or self.seed, purpose)
        return ((_mix(_mix(keys) + offset) >> np.uint64(12)) + 0.5) / 2**52


@lru_cache
def _offset(seed: int, purpose: str) -> Keys:
    return np.array(derive_seed(seed, purpose), dtype=np.uint64)


def _row_keys(probabilities: Floats, ids: Ids) -> Keys:
    # The ids 1, 1.0 and "1" are one id, since a trip through a file turns one into another.
    texts = (str(id_).removesuffix(".0") for id_ in ids)
    return _mix(_posterior_keys(probabilities)) + _text_keys(texts)


def _text_keys(texts: Iterable[str]) -> Keys:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def _posterior_keys(probabilities: Floats) -> Keys:
    keys = np.empty(len(probabilities), dtype=np.uint64)
    columns = np.arange(1, probabilities.shape[1] + 1, dtype=np.uint64) * _GOLDEN
    for rows in row_blocks(probabilities):
        rounded = np.add(probabilities[rows], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
        if probabilities.dtype != np.float32:
            # Rounding to 24 bits hides the last digits, which a model's batch size can change.
            mantissas, exponents = np.frexp(rounded)
            rounded = np.ldexp(np.rint(mantissas * 2**24), exponents - 24)
        keys[rows] = _mix(rounded.view(np.uint64) + columns).sum(axis=1, dtype=np.uint64)
    return keys


def _mix(keys: Keys) -> Keys:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    for shift, factor in _MIXING:
        keys = (keys ^ (keys >> shift)) * factor
    return keys ^ (keys >> _LAST_SHIFT)
