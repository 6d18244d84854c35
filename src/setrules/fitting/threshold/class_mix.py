"""Fitting a rule for new rows whose classes come in other, known shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.names import some_of, unknown_name
from setrules.base.wording import stated_percent
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.target import Target
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True)
class ClassMix:
    """The new `shares` by class name, and in `weights` how much commoner each class has become."""

    shares: dict[str, float]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, given: Any, rows: LabelledRows) -> Self:
        """`given` holds a share or a count for each class, by name or in the columns' order."""
        names = [str(name) for name in rows.classes]
        shares = _checked_shares(given, names)
        counts = np.bincount(rows.labels, minlength=len(names))
        # Half a row in each class keeps the weight of an absent one finite.
        weights = shares / ((counts + 0.5) / (len(rows) + len(names) / 2))
        if not weights[rows.labels].any():
            raise InputError("No calibration row is of a class that has a share in the class mix.")
        return cls(dict(zip(names, shares.tolist(), strict=True)), tuple(weights.tolist()))

    def weighing(self, scoring: Scoring) -> Scoring:
        """The same scores, by column, with each row counted by its class's weight."""
        by_column = replace(scoring, per_class=True).table
        return replace(scoring, known=by_column, class_weights=self.weights)


def check_for_class_mix(target: Target, cross_fit: bool) -> None:
    choices = {
        "a mean size": target.mean_size is not None,
        "the best trade-off": target.best_tradeoff,
        "a confidence": target.confidence is not None and not target.per_class,
        "cross-fitting": cross_fit,
    }
    for choice, is_given in choices.items():
        if is_given:
            raise InputError(
                f"A class mix cannot be combined with {choice}. It goes with a coverage, costs or "
                "a threshold."
            )


def guarantee_under_mix(coverage: float) -> str:
    return (
        f"On average over calibration samples, about {stated_percent(coverage)} or more of new "
        "rows get a set that holds the true class, if their classes have the given shares. That "
        "is exact for the true ratios of new to old shares, and here the old ones are counted on "
        "the calibration rows. It assumes that the classifier never saw those rows, and that only "
        "the shares change: rows of one class must look as they did. Nothing is promised for a "
        "single class or row."
    )


def _checked_shares(given: Any, names: list[str]) -> Floats:
    if hasattr(given, "keys"):  # a dict, or a Series such as `value_counts` sorts by size
        given = _in_order({_as_name(name, names): value for name, value in given.items()}, names)
    try:
        amounts = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        amounts = np.array(np.nan)
    if amounts.shape != (len(names),) or not (amounts.min() >= 0 and 0 < amounts.sum() < np.inf):
        raise InputError(
            f"The class mix needs a share or a count, not negative, for each of the {len(names)} "
            "classes."
        )
    return amounts / amounts.sum()


def _in_order(by_name: Mapping[str, Any], names: list[str]) -> list[Any]:
    for name in by_name:
        if name not in names:
            raise unknown_name("class in the class mix", name, names)
    lacking = [repr(name) for name in names if name not in by_name]
    if lacking:
        raise InputError(
            f"The class mix has no share for {some_of(lacking)}. Give 0 for a class that no longer "
            "occurs."
        )
    return [by_name[name] for name in names]


def _as_name(key: object, names: list[str]) -> str:
    """Labels that pandas has read as 0.0 and 1.0 name the classes 0 and 1."""
    return str(key) if str(key) in names else str(key).removesuffix(".0")
