"""Which calibration rows set which cut."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Ints
from setrules.base.splits import count_groups, rows_by_value
from setrules.rules.rows import LabelledRows

NO_SUBGROUP = ""


class Stratum(NamedTuple):
    """The rows behind one cut.

    `column` is their class, or 0 if classes share the cut. `units` counts their groups, and
    without groups the rows themselves.
    """

    subgroup: str
    column: int
    rows: Ints
    units: int


@dataclass(frozen=True)
class Strata:
    """All rows together, or those of each class, each subgroup, or each class in a subgroup."""

    rows: LabelledRows
    per_class: bool

    @property
    def is_divided(self) -> bool:
        return self.per_class or self.rows.by is not None

    @cached_property
    def parts(self) -> list[Stratum]:
        """The strata that have rows."""
        subgroups: dict[str, Ints] = {NO_SUBGROUP: np.arange(len(self.rows))}
        if self.rows.by is not None:
            subgroups = rows_by_value(self.rows.by)
        return [
            Stratum(subgroup, column, rows, self._units(rows))
            for subgroup, members in subgroups.items()
            for column, rows in self._by_class(members).items()
        ]

    @cached_property
    def of_row(self) -> Ints:
        """Each row's position in `parts`."""
        positions = np.empty(len(self.rows), dtype=np.intp)
        for position, stratum in enumerate(self.parts):
            positions[stratum.rows] = position
        return positions

    @property
    def units(self) -> dict[str, list[int]]:
        """By subgroup, the units of each class, or a list with the one count of all classes."""
        width = len(self.rows.classes) if self.per_class else 1
        units: dict[str, list[int]] = {}
        for stratum in self.parts:
            units.setdefault(stratum.subgroup, [0] * width)[stratum.column] = stratum.units
        return units

    def _by_class(self, members: Ints) -> dict[int, Ints]:
        if not self.per_class:
            return {0: members}
        parts = rows_by_value(self.rows.labels[members])
        return {column: members[part] for column, part in parts.items()}

    def _units(self, rows: Ints) -> int:
        groups = self.rows.groups
        return len(rows) if groups is None else count_groups(len(rows), groups[rows])
