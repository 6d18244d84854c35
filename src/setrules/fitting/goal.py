"""What was asked of a rule, and the rows on which it is to be met."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from setrules.base.arrays import Floats
from setrules.fitting.calibration_summary import summarise
from setrules.fitting.selector import Record, Selector
from setrules.inputs.reader import Needs, RowReader, with_map
from setrules.rules.aim import Aim
from setrules.rules.recalibration.maps import Map
from setrules.rules.rows import AnyRows, LabelledRows
from setrules.rules.rule import Rule


@dataclass(frozen=True, kw_only=True)
class Division:
    """The calibration rows, divided so that none both teaches something and sets the cut.

    Attributes
    ----------
    rows : all of them, before any map.
    map : the recalibration, if one was asked for.
    teaching : the mapped rows from which the rule may learn, or None if there are none to spare.
    cutting : the mapped rows on which the goal is met.
    taught : the posteriors, before any map, of the rows that taught the map or the rule.
    class_weights : for a class mix, those that a refit has applied to `cutting` already.
    shortage : for the user, what had to be given up for lack of rows.
    cross_fitted : instead, all rows taught the map, and `cutting` holds them all, out of fold.
    map_was_chosen : a cross-fitted map won a comparison on the rows.
    """

    rows: LabelledRows
    map: Map | None = None
    teaching: LabelledRows | None = None
    cutting: LabelledRows
    taught: Floats | None = None
    class_weights: tuple[float, ...] | None = None
    shortage: str = ""
    cross_fitted: bool = False
    map_was_chosen: bool = False

    def mapped(self, rows: AnyRows) -> AnyRows:
        """Other rows, after the map."""
        return with_map(rows, self.map)


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A goal that was met.

    Attributes
    ----------
    goal, guarantee : as in `Record`.
    expected : from `expectation`, and whatever the kind adds to that.
    units : the rows or groups behind each class's or subgroup's cut, if each has its own.
    class_weights : for a known class mix, the factors by which posteriors are to be multiplied.
    """

    selector: Selector
    goal: dict[str, Any]
    guarantee: str
    expected: dict[str, Any]
    units: dict[str, list[int]] = field(default_factory=dict)
    class_weights: tuple[float, ...] | None = None

    def record(self, rows: LabelledRows, seed: int, key_names: Mapping[str, Any]) -> Record:
        """`key_names` are the columns that held the groups and subgroups, where they had names."""
        keys = {"groups": rows.groups, "by": rows.by}
        given = {key: key_names.get(key, True) for key in keys if keys[key] is not None}
        return Record(
            goal=self.goal | given,
            guarantee=self.guarantee,
            expected=self.expected,
            summary=summarise(rows, seed, self.units, self.goal.get("class_mix")),
        )

    def reader(self, before: RowReader, rows: LabelledRows) -> RowReader:
        """The reader of the calibration rows, with what the rule has settled since."""
        uses_ids = rows.ids is not None and self.selector.needs.draws
        return replace(before, uses_ids=uses_ids, class_weights=self.class_weights)


class Goal(ABC):
    """What was asked, apart from the rows and their recalibration. It checks its own values."""

    seed: int
    cross_fit: bool = False

    @property
    @abstractmethod
    def needs(self) -> Needs:
        """What the calibration rows must come with. The fitted rule may need less."""

    @abstractmethod
    def check_rows(self, rows: LabelledRows) -> None:
        """Refuse rows with keys for which this goal has no guarantee."""

    @abstractmethod
    def fit(self, division: Division) -> Solution:
        """Meet the goal on the `cutting` rows. Raise `TooFewRows` if more would allow that."""

    @property
    def aim(self) -> Aim:
        """The operating point for which a map is chosen."""
        return Aim()

    @property
    def default_recalibration(self) -> str:
        return "none"

    @property
    def learner(self) -> Rule | None:
        """A rule that has yet to learn from some of the rows."""
        return None

    @property
    def rows_needed(self) -> int:
        """How many rows, or groups, must be left for the cut."""
        return 0

    def can_do_with(self, rest: LabelledRows, rows: LabelledRows) -> bool:
        """Whether `rest` allows every cut that all the `rows` would."""
        return True
