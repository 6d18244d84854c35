"""The one interface of every rule.

A rule is fitted, and most fits do nothing. It then gives each class of each row a score, and the
set at threshold t holds the classes whose score is above t.
"""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.curves.outcomes import Nested
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.parameters import checked_value, parameters_of
from setrules.rules.rows import LabelledRows, Rows

FEWEST_TUNING_ROWS = 30


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """A rule's definition, with the choices that a user has made.

    Attributes
    ----------
    source : the function or class that holds the formula and the parameters.
    path : the built-in name or dotted path by which the rule was found.
    minimises : for true posteriors, the threshold from costs gives the least cost of errors and
        of selected "classes", or of errors and "rejections".
    by_default : it takes part in a comparison or a study that names no rules.
    given : the parameters that were set.
    keep_top : the likeliest class is in every set.
    aim : where the rule will be cut, for a rule that is tuned to that.
    """

    name: str
    source: Any
    summary: str = ""
    reference: str = ""
    path: str | None = None
    minimises: Literal["classes", "rejections"] | None = None
    by_default: bool = True
    given: Mapping[str, Any] = field(default_factory=dict)
    keep_top: bool = False
    draws: Draws = field(default_factory=Draws)
    aim: Aim = field(default_factory=Aim)

    has_threshold: ClassVar[bool] = True
    nested: ClassVar[bool] = True  # its sets only grow as the threshold falls

    @property
    def needs(self) -> set[str]:
        """What it takes besides posteriors: any of labels, features, neighbours and draws."""
        return set()

    @property
    def learns(self) -> bool:
        """Whether it has yet to be fitted on labelled rows."""
        return "labels" in self.needs

    @property
    def needs_features(self) -> bool:
        return bool(self.needs & {"features", "neighbours"})

    @property
    def signature(self) -> dict[str, inspect.Parameter]:
        return parameters_of(self.source)

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter that has one."""
        defaults = {name: p.default for name, p in self.signature.items()}
        unset = (inspect.Parameter.empty, None)
        known = {name: v for name, v in defaults.items() if not any(v is x for x in unset)}
        return {**known, **self.given}

    def with_parameters(self, /, **values: Any) -> Self:
        signature = self.signature
        for name in values.keys() - signature.keys():
            raise unknown_name(f"parameter of {self.name}", name, signature)
        checked = {name: checked_value(signature[name], v, self.name) for name, v in values.items()}
        return replace(self, given={**self.given, **checked})

    def aimed_at(self, aim: Aim) -> "Rule":
        """The rule to fit if it will be cut there."""
        return replace(self, aim=aim)

    def at(self, threshold: float) -> "Rule":
        """The rule for use at this one threshold. Only sets that are not nested depend on it."""
        return self

    def fit(self, training: LabelledRows) -> "Rule":
        """The rule after it has learned from these rows, which it must then not score."""
        return self

    @property
    def fallback(self) -> "Rule | None":
        """For a rule that only tunes a parameter, the rule to use without tuning."""
        return None

    def enough_rows(self, n_classes: int) -> int:
        """The number of training rows beyond which more cost time and change little."""
        return sys.maxsize

    @abstractmethod
    def scores(self, rows: Rows) -> Floats:
        """Scores (n, c) in the order of the columns."""

    def selected(self, rows: Rows, lowest: Floats) -> Bools:
        """The classes (n, c) that score `lowest` or more, which may differ by row and by class."""
        return self.scores(rows) >= lowest

    @property
    def reads_single(self) -> bool:
        """Whether it takes `single` rows, which spares a float64 copy of them all."""
        return False

    def blocks(self, rows: Rows) -> Iterable[slice]:
        """The parts in which many rows are best scored."""
        return [slice(None)]

    def posteriors(self, rows: Rows) -> Floats:
        """The posteriors as the rule revises them, to which `after_revision` is applied."""
        return rows.probabilities

    def scored(self, rows: LabelledRows) -> ScoredRows:
        """Scores in any order within a row, which will do for a curve or a cut."""
        return ScoredRows.from_columns(self.scores(rows), rows.labels, rows.correct)

    def outcome(self, rows: LabelledRows) -> Nested:
        """What the rule gives on labelled rows, at every threshold."""
        return Nested.from_columns(self.scores(rows), rows.labels, rows.correct)

    def same_as(self, other: "Rule") -> bool:
        """Whether the other is this rule under another name."""
        return False

    @property
    def state(self) -> dict[str, Any] | None:
        """What the rule has learned besides its parameters, as JSON values."""
        return None

    def with_state(self, state: dict[str, Any]) -> "Rule":
        raise InputError(f"The rule {self.name} has no state.")

    @property
    def module(self) -> str:
        """The dotted path of the code that defines the rule."""
        return self.path if self.path and "." in self.path else self.source.__module__

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Report a failure of the rule's own code as bad input."""
        try:
            yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The rule {self.name} failed with {cause}") from error
