"""Applying a triage rule: the three outcomes of Jrad, Grall-Maës and Beauseroy (2008)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.saved import Saved
from setrules.curves.ranking import row_blocks
from setrules.rules.rows import Rows

ACTIONS = ("answer", "shortlist", "hand_off")
ANSWER, SHORTLIST, HAND_OFF = range(3)

_Level = Annotated[float, Field(ge=0, le=2)]


@dataclass(frozen=True)
class Leaders:
    """The columns (n, k) of each row's k likeliest classes, in order, and their probabilities."""

    columns: Ints
    values: Floats

    @classmethod
    def of(cls, probabilities: Floats, k: int) -> "Leaders":
        """For a small k, taking the maximum k times is much quicker than a sort."""
        columns = np.empty((len(probabilities), k), dtype=np.intp)
        values = np.empty(columns.shape)
        for span in row_blocks(probabilities):
            block = probabilities[span].copy()
            rows = np.arange(len(block))
            for rank in range(k):
                columns[span, rank] = best = block.argmax(axis=1)
                values[span, rank], block[rows, best] = block[rows, best], -1
        return cls(columns, values)

    def take(self, rows: Ints | Bools) -> "Leaders":
        return Leaders(self.columns[rows], self.values[rows])

    @property
    def top(self) -> Floats:
        return self.values[:, 0]

    @property
    def mass(self) -> Floats:
        """What the k classes hold. It is rounded, so that 0.1 + 0.2 ties with 0.3."""
        return self.values.sum(axis=1).round(12)

    def listed(self, floor: float) -> Bools:
        """The leaders (n, k) on a list: those above `floor`, and the first two unless at 0."""
        kept = self.values > floor
        kept[:, :2] = self.values[:, :2] > 0
        return kept

    def miss(self, labels: Ints, floor: float) -> Bools:
        """The rows whose list would lack their true class."""
        return ~((self.columns == labels[:, None]) & self.listed(floor)).any(axis=1)


class TriageRule(Saved):
    """Answer if the top probability is at least `answer_from`. Else list the `max_size` likeliest
    classes if they hold at least `list_from`. Else hand off. A level of None is never reached.
    """

    answer_from: _Level | None
    list_from: _Level | None
    list_floor: _Level
    max_size: int = Field(ge=1)

    def decide(self, leaders: Leaders) -> tuple[Ints, Bools]:
        """Each row's action, and which of its leaders it gets unless it is handed off."""
        actions = np.full(len(leaders.values), HAND_OFF)
        if self.list_from is not None:
            actions[leaders.mass >= self.list_from] = SHORTLIST
        if self.answer_from is not None:
            actions[leaders.top >= self.answer_from] = ANSWER
        kept = leaders.listed(self.list_floor)
        kept[actions == ANSWER, 1:] = False
        return actions, kept

    def actions(self, rows: Rows) -> Ints:
        return self.decide(Leaders.of(rows.probabilities, self.max_size))[0]

    def select(self, rows: Rows) -> Bools:
        """A row that is handed off gets every class, as in Chow's rule."""
        leaders = Leaders.of(rows.probabilities, self.max_size)
        actions, kept = self.decide(leaders)
        sets = np.zeros(rows.probabilities.shape, dtype=bool)
        sets[np.arange(len(rows))[:, None], leaders.columns] = kept
        sets[actions == HAND_OFF] = True
        return sets
