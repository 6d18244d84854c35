"""What is asked of a rule, and the rates that a rule achieves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints, count_per_row
from setrules.base.errors import InputError
from setrules.base.names import some_of, unknown_name
from setrules.base.wording import listed
from setrules.inputs.arguments import SMALLEST_FRACTION, fraction, is_number

PAPER_CLASS_COST = 0.5  # Jrad et al. (2008, section 5): a pair costs 0.5 and all three classes 1
ERROR, MEAN_SIZE, REJECTION, FIRST_CLASS = range(4)  # places in `Rates.as_array`
LARGEST_COST = 1e12  # beyond this, a weight is lost to rounding
SLACK = 1 + 1e-12  # a rate that equals its limit meets it, however either was rounded


@dataclass(frozen=True, eq=False)
class Rates:
    """A rule's rates, or the limits on them. An absent limit is infinite."""

    error: float
    mean_size: float
    rejection: float
    class_error: Floats

    def as_array(self) -> Floats:
        return np.concatenate([[self.error, self.mean_size, self.rejection], self.class_error])

    @classmethod
    def from_array(cls, values: Floats) -> "Rates":
        error, mean_size, rejection = values[:FIRST_CLASS].tolist()
        return cls(error, mean_size, rejection, values[FIRST_CLASS:])

    def exceed(self, limits: "Rates") -> Bools:
        """Which rates, in the order of `as_array`, are above their limits."""
        return self.as_array() > limits.as_array() * SLACK

    @property
    def limits_classes(self) -> bool:
        return bool(np.isfinite(self.class_error).any())

    @property
    def limits_errors(self) -> bool:
        return math.isfinite(self.error) or self.limits_classes

    @property
    def limits_sizes(self) -> bool:
        return math.isfinite(self.mean_size) or math.isfinite(self.rejection)

    def by_name(self, classes: Sequence[str]) -> dict[Any, Any]:
        """The finite values, under the names that `fit_limits` takes."""
        overall = {"error": self.error, "mean_size": self.mean_size, "rejection": self.rejection}
        named: dict[str, Any] = {k: float(v) for k, v in overall.items() if math.isfinite(v)}
        pairs = zip(classes, self.class_error.tolist(), strict=True)
        if per_class := {name: value for name, value in pairs if math.isfinite(value)}:
            named["class_error"] = per_class
        return named


def observed_rates(sets: Bools, truth: NDArray[Any], rejection_size: int) -> Rates:
    """Rates of sets (n, c) by labels (n,) or posteriors (n, c). NaN where a class is absent."""
    (n, c), sizes = sets.shape, count_per_row(sets)
    if truth.ndim == 2:
        missed, totals = np.einsum("ij,ij->j", truth, ~sets), truth.sum(axis=0)
    else:
        missed = np.bincount(truth[~sets[np.arange(n), truth]], minlength=c)
        totals = np.bincount(truth, minlength=c)
    return Rates(
        error=float(missed.sum() / n),
        mean_size=float(sizes.sum() / n),
        rejection=float(np.count_nonzero(sizes >= rejection_size) / n),
        class_error=missed / np.where(totals > 0, totals, np.nan),
    )


def rows_behind(labels: Ints, classes: int) -> Ints:
    """The number of rows that each rate is counted on, in the order of `Rates.as_array`."""
    return np.concatenate([[len(labels)] * FIRST_CLASS, np.bincount(labels, minlength=classes)])


@dataclass(frozen=True, eq=False)
class LimitProblem:
    """Minimise error + class_cost (mean size - 1) within the limits."""

    classes: tuple[str, ...]
    limits: Rates
    class_cost: float
    rejection_size: int


def pose(
    classes: Sequence[object],
    *,
    error: float | None = None,
    mean_size: float | None = None,
    class_error: float | Mapping[Any, float] | None = None,
    rejection: float | None = None,
    class_cost: float | None = None,
    rejection_size: int | None = None,
) -> LimitProblem:
    """Check a user's limits and fill in the defaults."""
    names = tuple(str(name) for name in classes)
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError("Limits need at least two classes, each with a name of its own.")
    limits = Rates(
        error=math.inf if error is None else fraction("error", error),
        mean_size=math.inf if mean_size is None else _at_least("mean_size", mean_size, 1),
        rejection=math.inf if rejection is None else fraction("rejection", rejection, zero=True),
        class_error=_class_limits(class_error, names),
    )
    if not (limits.limits_errors or limits.limits_sizes):
        raise InputError("Give at least one limit: error, mean_size, class_error or rejection.")
    if rejection_size is None:
        rejection_size = len(names)
    if not isinstance(rejection_size, Integral) or not 2 <= rejection_size <= len(names):
        raise InputError(
            f"rejection_size must be a whole number from 2 to {len(names)}, not {rejection_size!r}."
        )
    if class_cost is None:
        # Someone who limits only the sizes wants the fewest errors that those sizes allow.
        sizes_held = mean_size is not None or rejection_size == 2
        class_cost = 0 if sizes_held and not limits.limits_errors else PAPER_CLASS_COST
    return LimitProblem(names, limits, _at_least("class_cost", class_cost, 0), int(rejection_size))


def check_range(problem: LimitProblem, confidence: float | None) -> None:
    """Refuse to fit at extreme values. This is not part of `pose`, so that saved rules all open."""
    limits = problem.limits
    fractions = {"error": limits.error, "class_error": float(limits.class_error.min())}
    if limits.rejection > 0:
        fractions["rejection, unless it is 0,"] = limits.rejection
    if confidence is not None:
        fractions["confidence"] = confidence
        if confidence > 1 - SMALLEST_FRACTION:
            raise InputError(
                f"confidence must be at most 1 - {SMALLEST_FRACTION:g}, not {confidence!r}."
            )
    for name, value in fractions.items():
        if value < SMALLEST_FRACTION:
            raise InputError(f"{name} must be at least {SMALLEST_FRACTION:g}, not {value!r}.")
    if problem.class_cost > LARGEST_COST:
        raise InputError(
            f"class_cost must be at most {LARGEST_COST:g}, not {problem.class_cost!r}."
        )


def _class_limits(given: float | Mapping[Any, float] | None, classes: tuple[str, ...]) -> Floats:
    limits = np.full(len(classes), np.inf)
    if isinstance(given, Mapping):
        columns = {name: column for column, name in enumerate(classes)}
        for name, limit in given.items():
            if str(name) not in columns:
                raise unknown_name("class in class_error", str(name), classes)
            limits[columns[str(name)]] = fraction(f"class_error of {str(name)!r}", limit)
    elif given is not None:
        limits[:] = fraction("class_error", given)
    return limits


def _at_least(name: str, value: Any, lowest: float) -> float:
    if not (is_number(value) and lowest <= value < 1e300):
        raise InputError(f"{name} must be a finite number of at least {lowest:g}, not {value!r}.")
    return float(value)


def in_words(limits: Rates, classes: Sequence[str]) -> str:
    """Such as "error at most 0.05 and mean size at most 1.5"."""
    named = limits.by_name(classes)
    per_class = named.pop("class_error", {})
    parts = [f"{name.replace('_', ' ')} at most {value:.12g}" for name, value in named.items()]
    values = set(per_class.values())
    if len(per_class) == len(classes) and len(values) == 1:
        parts.append(f"every class's error at most {values.pop():.12g}")
    elif per_class:
        parts.append(some_of(f"error of {k!r} at most {v:.12g}" for k, v in per_class.items()))
    return listed(parts) if parts else ""
