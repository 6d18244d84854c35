"""Applying a triage rule: the three outcomes of Jrad, Grall-Maës and Beauseroy (2008)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.saved import Saved
from setrules.curves.ranking import row_blocks
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.selector import ANSWER, HAND_OFF, SHORTLIST, Record, Selector
from setrules.inputs.reader import Needs
from setrules.rules.precision import in_single_precision
from setrules.rules.rows import LabelledRows, Rows

if TYPE_CHECKING:
    from setrules.fitting.monitoring.evidence import Evidence, Promise

NEEDS = Needs(defers_rounding=True, rounds_mapped=True)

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
                best = block.argmax(axis=1)
                columns[span, rank] = best
                values[span, rank] = block[rows, best]
                block[rows, best] = -1
        return cls(columns, values)

    @classmethod
    def of_rows(cls, rows: Rows, k: int) -> "Leaders":
        """Rounding keeps the order of a row's classes, so only the leaders need it."""
        leaders = cls.of(rows.probabilities, k)
        if rows.rounding_deferred:
            return cls(leaders.columns, in_single_precision(leaders.values))
        return leaders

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


class TriageRule(Saved, Selector):
    """Answer if the top probability is at least `answer_from`. Else list the `max_size` likeliest
    classes if they hold at least `list_from`. Else hand off. A level of None is never reached.
    """

    answer_from: _Level | None
    list_from: _Level | None
    list_floor: _Level
    max_size: int = Field(ge=1)

    @property
    def name(self) -> str:
        return "triage"

    @property
    def needs(self) -> Needs:
        return NEEDS

    @property
    def has_actions(self) -> bool:
        return True

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_dump()

    @property
    def steps(self) -> list[str]:
        if self.answer_from == 0:
            return ["Answer every row with its likeliest class."]
        steps = []
        if self.answer_from is not None:
            steps.append(f"answer if the top probability is at least {self.answer_from:.6g}")
        if self.list_from is not None:
            steps.append(self._listing_step)
        if self.list_from != 0:
            steps.append("hand off" if steps else "hand off every row")
        return [f"{steps[0].capitalize()}.", *(f"Otherwise, {step}." for step in steps[1:])]

    @property
    def _listing_step(self) -> str:
        step = "shortlist the likeliest class"
        if self.max_size > 1:
            step = f"shortlist the {self.max_size} likeliest classes"
        if self.list_from:
            step += f" if the list holds a probability of at least {self.list_from:.6g}"
        if self.list_floor:
            step += f", but after the second only those above {self.list_floor:.6g}"
        return step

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
        return self.decide(Leaders.of_rows(rows, self.max_size))[0]

    def select(self, rows: Rows) -> Bools:
        """A row that is handed off gets every class, as in Chow's rule."""
        leaders = Leaders.of_rows(rows, self.max_size)
        actions, kept = self.decide(leaders)
        sets = np.zeros(rows.probabilities.shape, dtype=bool)
        sets[np.arange(len(rows))[:, None], leaders.columns] = kept
        sets[actions == HAND_OFF] = True
        return sets

    def promises(self, evidence: "Evidence", record: Record) -> "list[Promise]":
        from setrules.fitting.triage.promises import triage_promises

        return list(triage_promises(evidence, record.goal))

    def curves(self, rows: LabelledRows, record: Record) -> dict[str, Any]:
        from setrules.fitting.triage.promises import error_curve

        leaders = Leaders.of_rows(rows, self.max_size)
        wrong = leaders.columns[:, 0] != rows.labels
        curves = {"answer": error_curve(leaders.top, wrong, len(rows))}
        unanswered = self.decide(leaders)[0] != ANSWER
        if "list_error" in record.goal and unanswered.any():
            missed = leaders.miss(rows.labels, self.list_floor)
            curves["shortlist"] = error_curve(
                leaders.mass[unanswered], missed[unanswered], len(rows)
            )
        return curves

    def entries(self) -> dict[str, Any]:
        return {"rule": self.name, "solution": self.model_dump()}


class SavedTriage(SavedRule):
    solution: TriageRule

    def selector(self, allow_import: bool) -> TriageRule:
        if self.solution.max_size >= len(self.classes):
            raise InputError("The entry 'solution' allows lists of every class.")
        return self.solution

    def migrate(self) -> None:
        self.mark_summary_as_mapped()
