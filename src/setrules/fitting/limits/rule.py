"""Applying and saving a least-cost rule under limits."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.base.saved import Saved, check_version
from setrules.base.wording import stated_percent
from setrules.curves.ranking import row_blocks
from setrules.fitting.limits.problem import (
    LimitProblem,
    in_words,
    pose,
)
from setrules.fitting.limits.subsets import Prices, break_ties
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.selector import Record, Selector
from setrules.inputs.arguments import fraction
from setrules.inputs.reader import Needs
from setrules.rules.draws import Draws
from setrules.rules.rows import LabelledRows, Rows

if TYPE_CHECKING:
    from setrules.fitting.monitoring.evidence import Evidence, Promise

NEEDS = Needs(draws=True, rounds_mapped=True)
CALIBRATIONS = ("plugin", "empirical", "certified")
FORMAT_VERSION = 2  # adds the salt

Ids = Sequence[object] | NDArray[Any]
_Rate = Annotated[float, Field(ge=0, lt=1e300)]
_Weight = Annotated[float, Field(ge=1e-300, lt=1e300)]


class SavedRates(Saved):
    error: _Rate
    mean_size: _Rate
    rejection: _Rate
    class_error: dict[str, _Rate]


class LimitRule(Saved, Selector):
    """A fitted rule, with the entries of its saved form. Make one with `fit_limits` or `from_dict`.

    A class is selected if its posterior times its weight is above 1. That is `weight`, unless the
    class is in `class_weights`. `expected` is counted on the `rows` calibration rows.
    """

    format_version: int
    classes: list[str]
    limits: dict[Literal["error", "mean_size", "rejection", "class_error"], Any]
    calibration: str
    confidence: float | None
    class_cost: float
    weight: _Weight
    class_weights: dict[str, _Weight]
    rejection_price: _Rate
    rejection_size: int
    seed: int
    salt: int
    uses_ids: bool
    rows: int = Field(ge=1)
    expected: SavedRates

    @cached_property
    def prices(self) -> Prices:
        weights = np.array([self.class_weights.get(name, self.weight) for name in self.classes])
        return Prices(weights, self.rejection_price, self.rejection_size)

    @property
    def class_weight_rests_on_a_row(self) -> Bools:
        """For each class, whether its weight is an order statistic of all its calibration rows."""
        return (self.prices.weights > self.weight) & self._fitted_on_all_labels

    @property
    def common_weight_rests_on_a_row(self) -> bool:
        """Whether the error limit made the common weight an order statistic of all the rows."""
        binds = "error" in self.limits and self.weight * self.class_cost > 1
        return binds and self._fitted_on_all_labels

    @property
    def _fitted_on_all_labels(self) -> bool:
        """False for the plug-in, which reads no label, and where a size limit has a say."""
        if self.calibration == "certified":
            return not self.limits.keys() & {"mean_size", "rejection"}
        return self.calibration == "empirical"

    @property
    def guarantee(self) -> str:
        """One sentence on what is guaranteed and what is assumed."""
        limits = in_words(self.problem().limits, self.classes)
        if self.confidence is not None:
            return (
                f"With {stated_percent(self.confidence)} confidence, future rows have {limits}, "
                f"provided that they and the {self.rows} calibration rows are independent draws "
                "from one population and that the classifier saw none of them."
            )
        if self.calibration == "empirical":
            return (
                f"No guarantee: the {self.rows} calibration rows have {limits}, but on future rows "
                "a limit that binds is exceeded about half the time."
            )
        return (
            f"No guarantee: the {self.rows} calibration rows would have {limits} if the posteriors "
            "were the true probabilities, which was not checked against the labels."
        )

    def predict(self, probabilities: Floats, ids: Ids | None = None) -> Bools:
        """The sets (n, c), never empty. A row's set does not depend on the other rows.

        `ids` count only if the rule was fitted with ids, since the guarantee is for ties that
        are broken as they were in the calibration.
        """
        sets = np.empty(probabilities.shape, dtype=bool)
        ids = ids if self.uses_ids else None
        for rows, block in _untied_blocks(probabilities, Draws(self.seed, self.salt), ids):
            sets[rows] = self.prices.sets(block)
        return sets

    @property
    def name(self) -> str:
        return "limits"

    @property
    def needs(self) -> Needs:
        return NEEDS

    def select(self, rows: Rows) -> Bools:
        return self.predict(rows.probabilities, rows.ids)

    def promises(self, evidence: "Evidence", record: Record) -> "list[Promise] | None":
        from setrules.fitting.limits.promises import limit_promises

        return None if self.confidence is None else list(limit_promises(evidence, self.problem()))

    def curves(self, rows: LabelledRows, record: Record) -> dict[str, Any]:
        from setrules.fitting.monitoring.curves import coverage_curve

        return coverage_curve(rows)

    def entries(self) -> dict[str, Any]:
        return {"rule": self.name, "solution": self.model_dump()}

    def problem(self) -> LimitProblem:
        """What was asked of the rule."""
        costs = self.model_dump(include={"class_cost", "rejection_size"})
        return pose(self.classes, **costs | self.limits)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "LimitRule":
        """Read what `model_dump` wrote, and refuse anything else with the cause."""
        check_version(content.get("format_version"), FORMAT_VERSION)
        if content["format_version"] == 1:
            content = {"salt": 0, **content, "format_version": FORMAT_VERSION}
        rule = cls.checked(content)
        rule.problem()  # checks the ranges of the limits
        checked_confidence(rule.calibration, rule.confidence)
        unknown = rule.class_weights.keys() - set(rule.classes)
        if unknown:
            raise unknown_name("class in class_weights", min(unknown), rule.classes)
        return rule


class SavedLimits(SavedRule):
    solution: dict[str, Any]

    def selector(self, allow_import: bool) -> LimitRule:
        rule = LimitRule.from_dict(self.solution)
        if rule.classes != list(map(str, self.classes)):
            raise InputError("The classes of the entry 'solution' are not those of the rule.")
        return rule

    def migrate(self) -> None:
        self.mark_summary_as_mapped()
        if self.uses_ids and not self.solution.get("salt"):
            self.disown_unsalted_draws()


def untie(probabilities: Floats, draws: Draws, ids: Ids | None) -> Floats:
    """The posteriors as a rule sees them: with ties broken by each row's draw."""
    untied = np.empty(probabilities.shape)
    for rows, block in _untied_blocks(probabilities, draws, ids):
        untied[rows] = block
    return untied


def _untied_blocks(
    probabilities: Floats, draws: Draws, ids: Ids | None
) -> Iterator[tuple[slice, Floats]]:
    """Each block of rows, with its posteriors after `break_ties`."""
    for rows in row_blocks(probabilities):
        block = probabilities[rows]
        block_ids = None if ids is None else ids[rows]
        yield rows, break_ties(block, draws.of(block, block_ids, purpose="limits"))


def checked_confidence(calibration: str, confidence: Any) -> float | None:
    if calibration not in CALIBRATIONS:
        raise unknown_name("calibration", str(calibration), CALIBRATIONS)
    return fraction("confidence", confidence) if calibration == "certified" else None
