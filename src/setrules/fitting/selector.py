"""The part of a fitted rule that differs from kind to kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from setrules.base.arrays import Bools, Floats, Ints
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.taught_rows import TaughtRows
from setrules.inputs.reader import Needs
from setrules.rules.rows import LabelledRows, Rows

if TYPE_CHECKING:
    from setrules.fitting.monitoring.evidence import Evidence, Promise

# The three outcomes of Jrad, Grall-Maës and Beauseroy (2008), for a rule that names its actions.
ACTIONS = ("answer", "shortlist", "hand_off")
ANSWER, SHORTLIST, HAND_OFF = range(3)


@dataclass(frozen=True, kw_only=True)
class Record:
    """What a rule remembers of its fit. None of it affects the sets.

    Attributes
    ----------
    goal : what was asked. Any kind may have "groups", "by" and "unknown_label". Only the rule's
        own kind interprets the other entries.
    guarantee : what is promised and assumed, in words.
    expected : the figures of the calibration rows' sets.
    summary : what a later check needs to know of those rows. Files of format 1 have none.
    taught : marks of the rows from which a map or the rule learned, if any did.
    """

    goal: Mapping[str, Any]
    guarantee: str
    expected: Mapping[str, Any]
    summary: CalibrationSummary | None
    taught: TaughtRows | None = None


class Selector(ABC):
    """Gives rows their sets. The rows come from a `RowReader`, and so are recalibrated already.

    Applying a rule must need only NumPy and pydantic. So `promises` and `curves` import what they
    need when they are called.
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """The name that users know the rule by."""

    @property
    @abstractmethod
    def needs(self) -> Needs:
        """What its rows must come with."""

    @abstractmethod
    def select(self, rows: Rows) -> Bools:
        """The sets, as a mask (n, c). A row's set must not depend on the other rows."""

    @abstractmethod
    def entries(self) -> dict[str, Any]:
        """Its entries in the file: `rule`, its key in `kinds.py`, and those of its `SavedRule`."""

    @abstractmethod
    def promises(self, evidence: "Evidence", record: Record) -> "list[Promise] | None":
        """A test of each promise that later rows bear on, or None if the rule promises nothing."""

    @abstractmethod
    def curves(self, rows: LabelledRows, record: Record) -> dict[str, Any]:
        """By name, the curves on which the rule is a point."""

    def posteriors(self, rows: Rows) -> Floats:
        """The posteriors as the rule revises them."""
        return rows.probabilities

    @property
    def threshold(self) -> Any:
        """As for `FittedRule.threshold`."""
        return None

    @property
    def parameters(self) -> dict[str, Any]:
        return {}

    @property
    def steps(self) -> list[str]:
        """The rule as sentences to follow, where it is simple enough for that."""
        return []

    @property
    def has_actions(self) -> bool:
        return False

    def actions(self, rows: Rows) -> Ints:
        """Each row's position in `ACTIONS`, for a rule that `has_actions`."""
        raise NotImplementedError
