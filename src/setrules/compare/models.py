"""Which of several models gives the smallest sets on the same rows, each with its best rule."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.compare.best import best_model, no_leader
from setrules.compare.comparison import Comparison, Result, Sizes
from setrules.fitting.threshold.target import Target


def compare_models(comparisons: Mapping[str, Comparison]) -> Result:
    """Each model's own comparison of rules, and at each level a paired test between the models."""
    results, sizes = {}, {}
    for number, (name, comparison) in enumerate(comparisons.items(), 1):
        with naming(name):
            results[name], sizes[name] = comparison.run(f"Model {number} of {len(comparisons)}")
    shared, first = next(iter(comparisons.values())), next(iter(results.values()))
    levels = [
        _at_level(shared, target, {name: own[level] for name, own in sizes.items() if own[level]})
        for level, target in enumerate(shared.targets)
    ]
    return {
        **{key: first[key] for key in ("rows", "groups", "classes") if key in first},
        "best_model": next((best for best in levels if best["name"] is not None), levels[0]),
        "best_model_by_coverage": levels,
        "models": results,
    }


def check_same_classes(classes: Mapping[str, Iterable[Hashable]]) -> None:
    """Raise unless all models have the same classes, in any order."""
    names = {model: set(map(str, own)) for model, own in classes.items()}
    for pair in pairwise(names):
        for one, other in (pair, pair[::-1]):
            if lacking := sorted(names[one] - names[other]):
                raise InputError(
                    f"The classes differ: {one} has {some_of(map(repr, lacking))}, and {other} "
                    "does not. Models need the same classes."
                )


@contextmanager
def naming(model: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Model {model}: {error}") from error


def _at_level(shared: Comparison, target: Target, sizes: Mapping[str, Sizes]) -> Result:
    every = [size for own in sizes.values() for size in own.values()]
    criterion = shared.size_criterion(target, every)
    if not every:
        verdict = f"No rule has a {criterion.noun} on these rows, so the models are not ranked."
        return no_leader(verdict, name=None, standings={}, **criterion.keys)
    ends = np.cumsum([len(own) for own in sizes.values()])[:-1]
    values, replicates = (np.split(x, ends) for x in shared.size_replicates(every))
    entrants = dict(zip(sizes, zip(values, replicates, strict=True), strict=True))
    best, standings = best_model(entrants, criterion)
    for name, own in sizes.items():
        rule = list(own)[entrants[name][0].round(12).argmax()]
        standings[name] |= {"rule": rule, "size_at_coverage": own[rule].size}
    return {**best, "standings": standings}
