"""Uniform draws that belong to a row, so that neither order nor batch changes its set."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats
from setrules.base.seeds import derive_seed
from setrules.curves.ranking import row_blocks

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Draws:
    """The source of a rule's random draws."""

    seed: int = 0

    def of(
        self, probabilities: Floats, ids: Iterable[object] | None, purpose: str = "rule"
    ) -> Floats:
        if ids is not None:
            return row_draws(probabilities, self.seed, ids, purpose)
        blocks = (probabilities[rows] for rows in row_blocks(probabilities))
        return np.concatenate([row_draws(block, self.seed, None, purpose) for block in blocks])


def row_draws(
    probabilities: Floats, seed: int, ids: Iterable[object] | None = None, purpose: str = "rule"
) -> Floats:
    """One draw in (0, 1) per row, from its id if there are ids and else from its posteriors.

    Equal rows without ids share a draw. Another `purpose` gives independent draws.
    """
    salt = np.uint64(derive_seed(seed, purpose))
    if ids is not None:
        digests = (hashlib.blake2b(str(id_).encode(), digest_size=8).digest() for id_ in ids)
        keys = np.frombuffer(b"".join(digests), dtype="<u8")
    else:
        # Rounding to 24 bits hides the last digits, which a model's batch size can change.
        mantissas, exponents = np.frexp(np.asarray(probabilities, dtype=np.float64))
        rounded = np.ldexp(np.rint(mantissas * 2**24), exponents - 24) + 0.0
        columns = np.arange(1, probabilities.shape[1] + 1, dtype=np.uint64) * _GOLDEN
        keys = _mix(rounded.view(np.uint64) + columns).sum(axis=1, dtype=np.uint64)
    return ((_mix(_mix(keys) + salt) >> np.uint64(12)) + 0.5) / 2**52


def _mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
