"""The quality of one set per row. A metric defined here reaches every table and JSON output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Sets:
    """For n rows: the size of each set, whether it holds the true class, and that class."""

    sizes: Ints
    covered: Bools
    labels: Ints

    @classmethod
    def from_mask(cls, mask: Bools, labels: Ints) -> "Sets":
        return cls(np.count_nonzero(mask, axis=1), mask[np.arange(len(labels)), labels], labels)


Measure = Callable[[Sets], float]


class Metric(NamedTuple):
    measure: Measure
    title: str
    is_share: bool  # shown in percent


METRICS: dict[str, Metric] = {}


def metric(title: str, is_share: bool = True) -> Callable[[Measure], Measure]:
    """A decorator that adds a metric under its function's name."""

    def register(measure: Measure) -> Measure:
        METRICS[measure.__name__] = Metric(measure, title, is_share)
        return measure

    return register


def set_metrics(sets: Sets) -> dict[str, float]:
    return {name: float(metric.measure(sets)) for name, metric in METRICS.items()}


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
    rows, covered = np.bincount(sets.labels), np.bincount(sets.labels, weights=sets.covered)
    return np.min(covered[rows > 0] / rows[rows > 0])
