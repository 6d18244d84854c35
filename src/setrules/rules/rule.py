"""The one interface of every rule.

A rule is fitted, and most fits do nothing. It then gives each class of each row a score, and the
set at threshold t holds the classes whose score is above t.
"""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.rules.aim import Aim
from setrules.rules.definition import Definition
from setrules.rules.draws import Draws
from setrules.rules.rows import LabelledRows, Rows

FEWEST_TUNING_ROWS = 30


@dataclass(frozen=True, eq=False)
class Rule(Definition, ABC):
    """A kind of rule writes `scores`, and `needs` and `fit` if it takes more than posteriors."""

    keep_top: bool = False  # the likeliest class is in every set
    draws: Draws = field(default_factory=Draws)
    aim: Aim = field(default_factory=Aim)  # where the rule will be cut

    has_threshold: ClassVar[bool] = True
    nested: ClassVar[bool] = True  # its sets only grow as the threshold falls

    @abstractmethod
    def scores(self, rows: Rows) -> Floats:
        """Scores (n, c) in the order of the columns."""

    @property
    def needs(self) -> set[str]:
        """What it takes besides posteriors: labels, features, neighbours, draws or coverage."""
        return set()

    def fit(self, training: LabelledRows) -> "Rule":
        """The rule after it has learned from these rows, which it must then not score."""
        return self

    @property
    def learns(self) -> bool:
        """Whether it has yet to be fitted on labelled rows."""
        return "labels" in self.needs

    @property
    def needs_features(self) -> bool:
        return bool(self.needs & {"features", "neighbours"})

    # Only some rules that learn change the rest.

    @property
    def fallback(self) -> "Rule | None":
        """For a rule that only tunes a parameter, the rule to use without tuning."""
        return None

    def enough_rows(self, n_classes: int) -> int:
        """The number of training rows beyond which more cost time and change little."""
        return sys.maxsize

    def aimed_at(self, aim: Aim) -> "Rule":
        """The rule to fit if it will be cut there."""
        return replace(self, aim=aim)

    def at(self, threshold: float) -> "Rule":
        """The rule for use at this one threshold. Only sets that are not nested depend on it."""
        return self

    def posteriors(self, rows: Rows) -> Floats:
        """The posteriors as the rule revises them before it scores."""
        return rows.probabilities

    @property
    def state(self) -> dict[str, Any] | None:
        """What the rule has learned besides its parameters, as JSON values."""
        return None

    def with_state(self, state: dict[str, Any]) -> "Rule":
        raise InputError(f"The rule {self.name} has no state.")
