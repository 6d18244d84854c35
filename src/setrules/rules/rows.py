"""The rows that a rule learns from or scores."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints, Texts
from setrules.curves.ranking import LARGE_BLOCK, row_blocks
from setrules.rules.neighbour_index import Neighbours

Classes = tuple[Hashable, ...]


@dataclass(frozen=True)
class Rows:
    """Posteriors (n, c) and, where the rows have them, their ids (n,) and features (n, d).

    `by` (n,) names each row's subgroup, where each has a cut of its own.
    `neighbours` are among the rule's training rows. If they are None, the rule searches for them.
    `unmapped` are the posteriors as they were before a map recalibrated them.
    With `rounding_deferred`, the posteriors are float32 and stand for the values of
    `in_single_precision`. That spares a float64 copy. Only code that asks for it gets such rows.
    """

    probabilities: Floats
    ids: NDArray[Any] | None = None
    features: NDArray[Any] | None = None
    neighbours: Neighbours | None = None
    by: Texts | None = None
    unmapped: Floats | None = None
    rounding_deferred: bool = False

    def __len__(self) -> int:
        return len(self.probabilities)

    @property
    def before_map(self) -> Floats:
        """The classifier's own posteriors."""
        return self.probabilities if self.unmapped is None else self.unmapped

    @property
    def tops(self) -> Ints:
        """The column of each row's likeliest class."""
        p = self.probabilities  # argmax would copy the whole of a read-only array
        return np.concatenate([p[rows].argmax(axis=1) for rows in row_blocks(p, LARGE_BLOCK)])

    def take(self, rows: Ints | Bools | slice) -> Self:
        per_row: dict[str, Any] = {
            name: x[rows] for name, x in vars(self).items() if isinstance(x, np.ndarray)
        }
        return replace(self, neighbours=None, **per_row)

    def at_most(self, n: int) -> Self:
        """Evenly spaced rows, since the first ones could all be of one class."""
        return self if len(self) <= n else self.take(np.arange(n) * len(self) // n)


@dataclass(frozen=True, kw_only=True)
class LabelledRows(Rows):
    """Rows with the column of each one's true class (n,), and the names of the columns.

    Where the posteriors are out of fold, `folds` (n,) holds the fold of each row. Rows with one
    number in `groups` (n,) belong together, as a patient's do.
    """

    labels: Ints
    classes: Classes
    folds: Ints | None = None
    groups: Ints | None = None
    feature_names: tuple[str, ...] | None = None

    @property
    def correct(self) -> Bools:
        """Where the likeliest class is the true one."""
        return self.tops == self.labels


AnyRows = TypeVar("AnyRows", bound=Rows)


class Fold(NamedTuple):
    """Rows to learn from, the rows that are then scored, and their mask among all scored rows."""

    training: LabelledRows
    scored: Rows
    mask: Bools
