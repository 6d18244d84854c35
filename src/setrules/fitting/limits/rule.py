"""Fitting, applying and saving a least-cost rule under limits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.names import unknown_name
from setrules.base.saved import Saved, check_version
from setrules.curves.ranking import row_blocks
from setrules.fitting.limits.calibrators import calibrator, refusal
from setrules.fitting.limits.problem import (
    CALIBRATIONS,
    LimitProblem,
    fraction,
    in_words,
    observed_rates,
    pose,
)
from setrules.fitting.limits.subsets import Prices, break_ties
from setrules.rules.draws import row_draws

FORMAT_VERSION = 1

Ids = Sequence[object] | NDArray[Any]
_Rate = Annotated[float, Field(ge=0, lt=1e300)]
_Weight = Annotated[float, Field(ge=1e-300, lt=1e300)]


class _SavedRates(Saved):
    error: _Rate
    mean_size: _Rate
    rejection: _Rate
    class_error: dict[str, _Rate]


class _SavedRule(Saved):
    """What `LimitRule.to_dict` writes. `pose` checks the ranges of what a user asked for."""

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
    uses_ids: bool
    rows: int = Field(ge=1)
    expected: _SavedRates


@dataclass(frozen=True, eq=False)
class LimitRule:
    """A fitted rule. Make one with `fit_limits` or `from_dict`.

    Attributes
    ----------
    expected : `error`, `mean_size`, `rejection` and `class_error` (by name, for the classes that
        had rows), as counted on the calibration rows and their labels.
    rows : the number of calibration rows.
    uses_ids : whether ties were broken by row ids.
    """

    problem: LimitProblem
    prices: Prices
    calibration: str
    confidence: float | None
    seed: int
    uses_ids: bool
    rows: int
    expected: dict[str, Any]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.problem.classes

    @property
    def limits(self) -> dict[str, Any]:
        """The limits, under the names that `fit_limits` takes."""
        return self.problem.limits.by_name(self.classes)

    @property
    def fitted_per_class(self) -> Bools:
        """The classes with a weight of their own, which all their calibration rows have set."""
        on_all_labels = self.calibration == "empirical" or (
            self.calibration == "certified" and not self.problem.limits.limits_sizes
        )
        return (self.prices.weights > self.prices.weights.min()) & on_all_labels

    @property
    def guarantee(self) -> str:
        """One sentence on what is guaranteed and what is assumed."""
        limits = in_words(self.problem.limits, self.classes)
        if self.confidence is not None:
            return (
                f"With {100 * self.confidence:g}% confidence, future rows have {limits}, provided "
                f"that they and the {self.rows} calibration rows are independent draws from one "
                "population and that the classifier saw none of them."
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
        for rows, block in _untied_blocks(probabilities, self.seed, ids if self.uses_ids else None):
            sets[rows] = self.prices.sets(block)
        return sets

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. A class is selected if its posterior times its weight is above 1."""
        weights = self.prices.weights.tolist()
        common = min(weights)
        pairs = zip(self.classes, weights, strict=True)
        return {
            "format_version": FORMAT_VERSION,
            "classes": list(self.classes),
            "limits": self.limits,
            "calibration": self.calibration,
            "confidence": self.confidence,
            "class_cost": self.problem.class_cost,
            "weight": common,
            "class_weights": {name: weight for name, weight in pairs if weight != common},
            "rejection_price": self.prices.rejection_price,
            "rejection_size": self.prices.rejection_size,
            "seed": self.seed,
            "uses_ids": self.uses_ids,
            "rows": self.rows,
            "expected": self.expected,
        }

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "LimitRule":
        """Read what `to_dict` wrote, and refuse anything else with the cause."""
        check_version(content.get("format_version"), FORMAT_VERSION)
        saved = _SavedRule.checked(content)
        costs = saved.model_dump(include={"class_cost", "rejection_size"})
        problem = pose(saved.classes, **costs | saved.limits)
        if unknown := saved.class_weights.keys() - set(saved.classes):
            raise unknown_name("class in class_weights", min(unknown), saved.classes)
        weights = np.array([saved.class_weights.get(name, saved.weight) for name in saved.classes])
        return cls(
            problem=problem,
            prices=Prices(weights, saved.rejection_price, saved.rejection_size),
            calibration=saved.calibration,
            confidence=_checked_confidence(saved.calibration, saved.confidence),
            seed=saved.seed,
            uses_ids=saved.uses_ids,
            rows=saved.rows,
            expected=saved.expected.model_dump(),
        )


def fit_limits(
    probabilities: Floats,
    labels: Ints,
    classes: Sequence[object],
    *,
    calibration: str = "certified",
    confidence: float = 0.95,
    seed: int = 0,
    ids: Ids | None = None,
    **limits: Any,
) -> LimitRule:
    """`setrules.fit_limits` on rows that it has checked, with labels as column numbers."""
    problem = pose(classes, **limits)
    stated_confidence = _checked_confidence(calibration, confidence)
    untied = untie(probabilities, seed, ids)
    fit = calibrator(untied, labels, calibration, confidence, seed)
    prices = fit(problem)
    if prices is None:
        raise refusal(problem, fit, "certified" if calibration == "certified" else "met")
    rates = observed_rates(prices.sets(untied), labels, problem.rejection_size)
    return LimitRule(
        problem=problem,
        prices=prices,
        calibration=calibration,
        confidence=stated_confidence,
        seed=seed,
        uses_ids=ids is not None,
        rows=len(labels),
        expected=rates.by_name(problem.classes),
    )


def untie(probabilities: Floats, seed: int, ids: Ids | None) -> Floats:
    """The posteriors as a rule sees them."""
    untied = np.empty(probabilities.shape)
    for rows, block in _untied_blocks(probabilities, seed, ids):
        untied[rows] = block
    return untied


def _untied_blocks(
    probabilities: Floats, seed: int, ids: Ids | None
) -> Iterator[tuple[slice, Floats]]:
    for rows in row_blocks(probabilities):
        draws = row_draws(probabilities[rows], seed, None if ids is None else ids[rows], "limits")
        yield rows, break_ties(probabilities[rows], draws)


def _checked_confidence(calibration: str, confidence: Any) -> float | None:
    if calibration not in CALIBRATIONS:
        raise unknown_name("calibration", str(calibration), CALIBRATIONS)
    return fraction("confidence", confidence) if calibration == "certified" else None
