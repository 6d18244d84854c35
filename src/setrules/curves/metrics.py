"""The quality of one set per row. A metric defined here reaches every table and JSON output."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints, count_per_row

_SIZE_BANDS = (1, 3, 10, 100)  # the largest set of each band but the last


@dataclass(frozen=True)
class Sets:
    """For n rows: the size of each set, whether it holds the true class, and that class.

    `top` (n,) is each row's top probability as the model gave it, and `level` the coverage asked.
    """

    sizes: Ints
    covered: Bools
    labels: Ints
    top: Floats | None = None
    level: float = math.nan

    @classmethod
    def from_mask(cls, mask: Bools, labels: Ints) -> "Sets":
        covered = mask[np.arange(len(labels)), labels]
        return cls(sizes=count_per_row(mask), covered=covered, labels=labels)


Measure = Callable[[Sets], float]


class Metric(NamedTuple):
    measure: Measure
    title: str
    is_share: bool  # shown in percent


METRICS: dict[str, Metric] = {}
EVEN_COVERAGE: dict[str, Metric] = {}  # where the errors fall, for sets at a stated coverage


def metric(
    title: str, is_share: bool = True, among: dict[str, Metric] = METRICS
) -> Callable[[Measure], Measure]:
    """A decorator that adds a metric under its function's name."""

    def register(measure: Measure) -> Measure:
        among[measure.__name__] = Metric(measure, title, is_share)
        return measure

    return register


def set_metrics(sets: Sets) -> dict[str, float]:
    return {name: float(metric.measure(sets)) for name, metric in METRICS.items()}


def even_coverage(
    sets: Sets, top: Floats | None = None, level: float = math.nan
) -> dict[str, float]:
    """The metrics of `EVEN_COVERAGE`.

    One is NaN if it needs a `top` or a `level` that is not given, or sets of which there are none.
    """
    sets = replace(sets, top=top, level=level)
    return {name: float(metric.measure(sets)) for name, metric in EVEN_COVERAGE.items()}


def u65_gain(sizes: Ints) -> Floats:
    """Discounted accuracy that gives a correct pair 0.65 (Zaffalon, Corani and Mauá 2012)."""
    return 1.6 / sizes - 0.6 / sizes**2


def u80_gain(sizes: Ints) -> Floats:
    """The same with 0.80."""
    return 2.2 / sizes - 1.2 / sizes**2


@metric("coverage")
def coverage(sets: Sets) -> float:
    return sets.covered.mean()


@metric("size", is_share=False)
def mean_size(sets: Sets) -> float:
    return sets.sizes.mean()


@metric("empty")
def empty(sets: Sets) -> float:
    return np.mean(sets.sizes == 0)


@metric("single")
def single(sets: Sets) -> float:
    return np.mean(sets.sizes == 1)


@metric("u65")
def u65(sets: Sets) -> float:
    return u65_gain(sets.sizes[sets.covered]).sum() / len(sets.sizes)


@metric("u80")
def u80(sets: Sets) -> float:
    return u80_gain(sets.sizes[sets.covered]).sum() / len(sets.sizes)


@metric("worst class")
def worst_class_coverage(sets: Sets) -> float:
    return _class_coverages(sets).min()


@metric("error of singles", among=EVEN_COVERAGE)
def single_error(sets: Sets) -> float:
    return 1 - _mean(sets.covered[sets.sizes == 1])


@metric("hard rows", among=EVEN_COVERAGE)
def hard_coverage(sets: Sets) -> float:
    """Coverage in the fifth of the rows with the lowest top probability.

    Rows that tie at its edge share the places that are left, so their order does not count.
    """
    if sets.top is None:
        return math.nan
    places = math.ceil(len(sets.top) / 5)
    edge = np.partition(sets.top, places - 1)[places - 1]
    covered_below = sets.covered[sets.top < edge]
    covered_at_edge = sets.covered[sets.top == edge]
    places_left = places - len(covered_below)
    return (covered_below.sum() + places_left * covered_at_edge.mean()) / places


@metric("mean of classes", among=EVEN_COVERAGE)
def macro_coverage(sets: Sets) -> float:
    return _class_coverages(sets).mean()


@metric("class gap", among=EVEN_COVERAGE)
def coverage_gap(sets: Sets) -> float:
    """How far a class's coverage lies from the level, on average over the classes."""
    return np.abs(_class_coverages(sets) - sets.level).mean()


@metric("gap by chance", among=EVEN_COVERAGE)
def perfect_coverage_gap(sets: Sets) -> float:
    """The gap to expect on so few rows if every class were covered at exactly the level."""
    if math.isnan(sets.level):
        return math.nan
    class_rows = np.bincount(sets.labels)
    return np.mean([_binomial_deviation(n, sets.level) / n for n in class_rows if n > 0])


@metric("gap by size", among=EVEN_COVERAGE)
def size_stratified_violation(sets: Sets) -> float:
    """The largest gap from the level in any band of set sizes (Angelopoulos et al. 2021)."""
    bands = np.searchsorted(_SIZE_BANDS, sets.sizes)
    return np.abs(_coverage_by(bands, sets.covered) - sets.level).max()


def _class_coverages(sets: Sets) -> Floats:
    return _coverage_by(sets.labels, sets.covered)


def _coverage_by(keys: Ints, covered: Bools) -> Floats:
    """The coverage among the rows of each key that occurs."""
    rows = np.bincount(keys)
    occurs = rows > 0
    return np.bincount(keys, weights=covered)[occurs] / rows[occurs]


def _mean(values: Bools) -> float:
    return values.mean() if len(values) else math.nan


def _binomial_deviation(n: int, p: float) -> float:
    """The mean of |X - np| for a binomial X, by de Moivre's formula."""
    k = min(math.floor(n * p) + 1, n)
    log_choices = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    return 2 * k * math.exp(log_choices + k * math.log(p) + (n - k + 1) * math.log1p(-p))
