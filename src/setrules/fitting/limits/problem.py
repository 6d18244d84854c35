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
from setrules.fitting.limits.subsets import Prices
from setrules.inputs.arguments import SMALLEST_FRACTION, fraction, is_number

PAPER_CLASS_COST = 0.5  # Jrad et al. (2008, section 5): a pair costs 0.5 and all three classes 1
ERROR, MEAN_SIZE, REJECTION, FIRST_CLASS = range(4)  # places in `Rates.as_array`
LARGEST_COST = 1e12  # beyond this, a weight is lost to rounding
SLACK = 1 + 1e-12  # a rate that equals its limit meets it, however either was rounded


@dataclass(frozen=True, eq=False)
class Rates:
    """A rule's rates, or the limits on them. An absent limit is infinite.

    Attributes
    ----------
    error : the share of sets that lack the true class.
    mean_size : the mean number of classes in a set.
    rejection : the share of sets of `rejection_size` classes or more.
    class_error : (c,) the error among the rows of each class.
    """

    error: float
    mean_size: float
    rejection: float
    class_error: Floats

    def as_array(self) -> Floats:
        return np.concatenate([[self.error, self.mean_size, self.rejection], self.class_error])

    @classmethod
    def from_array(cls, values: Floats) -> "Rates":
        return cls(
            error=float(values[ERROR]),
            mean_size=float(values[MEAN_SIZE]),
            rejection=float(values[REJECTION]),
            class_error=values[FIRST_CLASS:],
        )

    def exceed(self, limits: "Rates") -> Bools:
        """Which rates, in the order of `as_array`, are above their limits."""
        return self.as_array() > limits.as_array() * SLACK

    def meet(self, limits: "Rates") -> bool:
        return not self.exceed(limits).any()

    @property
    def has_class_limit(self) -> bool:
        return bool(np.isfinite(self.class_error).any())

    @property
    def has_error_limit(self) -> bool:
        """Whether the error is limited, in all or for some class."""
        return math.isfinite(self.error) or self.has_class_limit

    @property
    def has_size_limit(self) -> bool:
        """Whether the mean size or the share of rejections is limited."""
        return math.isfinite(self.mean_size) or math.isfinite(self.rejection)

    def by_name(self, classes: Sequence[str]) -> dict[Any, Any]:
        """The finite values, under the names that `fit_limits` takes."""
        overall = {"error": self.error, "mean_size": self.mean_size, "rejection": self.rejection}
        named = _finite(overall)
        per_class = _finite(dict(zip(classes, self.class_error.tolist(), strict=True)))
        if per_class:
            named["class_error"] = per_class
        return named


def _finite(values: Mapping[str, float]) -> dict[str, Any]:
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}


def observed_rates(sets: Bools, truth: NDArray[Any], rejection_size: int) -> Rates:
    """The rates of sets (n, c). A class without rows has an error of NaN.

    `truth` holds labels (n,), on which errors are counted, or posteriors (n, c), by which they are
    expected.
    """
    n_rows, n_classes = sets.shape
    sizes = count_per_row(sets)
    if truth.ndim == 2:
        class_errors = np.einsum("ij,ij->j", truth, ~sets)
        class_totals = truth.sum(axis=0)
    else:
        covered = sets[np.arange(n_rows), truth]
        class_errors = np.bincount(truth[~covered], minlength=n_classes)
        class_totals = np.bincount(truth, minlength=n_classes)
    return Rates(
        error=float(class_errors.sum() / n_rows),
        mean_size=float(sizes.sum() / n_rows),
        rejection=float(np.count_nonzero(sizes >= rejection_size) / n_rows),
        class_error=class_errors / np.where(class_totals > 0, class_totals, np.nan),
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

    def common_prices(self, weight: float) -> Prices:
        """The rule that gives all classes one weight, and does not charge for rejections."""
        weights = np.full(len(self.classes), weight)
        return Prices(weights, rejection_price=0.0, rejection_size=self.rejection_size)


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
    overall = {"error": math.inf, "mean_size": math.inf, "rejection": math.inf}
    if error is not None:
        overall["error"] = fraction("error", error)
    if mean_size is not None:
        overall["mean_size"] = _at_least("mean_size", mean_size, lowest=1)
    if rejection is not None:
        overall["rejection"] = fraction("rejection", rejection, zero=True)
    limits = Rates(**overall, class_error=_class_limits(class_error, names))
    if not (limits.has_error_limit or limits.has_size_limit):
        raise InputError("Give at least one limit: error, mean_size, class_error or rejection.")
    if rejection_size is None:
        rejection_size = len(names)
    if not isinstance(rejection_size, Integral) or not 2 <= rejection_size <= len(names):
        raise InputError(
            f"rejection_size must be a whole number from 2 to {len(names)}, not {rejection_size!r}."
        )
    if class_cost is None:
        class_cost = _default_class_cost(limits, rejection_size)
    return LimitProblem(
        classes=names,
        limits=limits,
        class_cost=_at_least("class_cost", class_cost, lowest=0),
        rejection_size=int(rejection_size),
    )


def _default_class_cost(limits: Rates, rejection_size: int) -> float:
    """The paper's cost, or 0 if only the sizes are limited: the user wants the fewest errors."""
    sizes_are_bounded = math.isfinite(limits.mean_size) or rejection_size == 2
    if sizes_are_bounded and not limits.has_error_limit:
        return 0
    return PAPER_CLASS_COST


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
    """The limits as a phrase, such as "error at most 0.05 and mean size at most 1.5"."""
    overall = limits.by_name(classes)
    per_class = overall.pop("class_error", {})
    parts = [f"{name.replace('_', ' ')} at most {limit:.12g}" for name, limit in overall.items()]
    distinct = set(per_class.values())
    if len(per_class) == len(classes) and len(distinct) == 1:
        parts.append(f"every class's error at most {distinct.pop():.12g}")
    elif per_class:
        phrases = [f"error of {name!r} at most {limit:.12g}" for name, limit in per_class.items()]
        parts.append(some_of(phrases))
    return listed(parts) if parts else ""
