"""Which of several models gives the smallest sets on the same rows, each with its best rule."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise, permutations

import numpy as np

from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.compare.best import Entrant, best_model, no_leader
from setrules.compare.comparison import Comparison, Sizes
from setrules.compare.measurer import Result
from setrules.fitting.threshold.target import Target


def compare_models(comparisons: Mapping[str, Comparison]) -> Result:
    """Each model's comparison of rules, and at each level a paired test between the models."""
    results: dict[str, Result] = {}
    sizes: dict[str, list[Sizes]] = {}
    for number, (model, comparison) in enumerate(comparisons.items(), start=1):
        with naming(model):
            results[model], sizes[model] = comparison.run(f"Model {number} of {len(comparisons)}")
    first = next(iter(comparisons))  # all models share its labels, groups and settings
    verdicts = []
    for position, target in enumerate(comparisons[first].measurer.targets):
        at_target = {model: sizes[model][position] for model in sizes if sizes[model][position]}
        verdicts.append(_best_at_target(comparisons[first], target, at_target))
    shared = [key for key in ("rows", "groups", "classes") if key in results[first]]
    return {
        **{key: results[first][key] for key in shared},
        # The first level at which the models are ranked decides.
        "best_model": next((best for best in verdicts if best["name"] is not None), verdicts[0]),
        "best_model_by_coverage": verdicts,
        "models": results,
    }


def check_same_classes(classes: Mapping[str, Iterable[Hashable]]) -> None:
    """Raise unless all models have the same classes, in any order."""
    names = {model: set(map(str, of_model)) for model, of_model in classes.items()}
    for pair in pairwise(names):
        for one, other in permutations(pair):
            lacking = sorted(names[one] - names[other])
            if lacking:
                raise InputError(
                    f"The classes differ: {one} has {some_of(map(repr, lacking))}, and {other} "
                    "does not. Models need the same classes."
                )


@contextmanager
def naming(model: str) -> Iterator[None]:
    """Put the model's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Model {model}: {error}") from error


def _best_at_target(comparison: Comparison, target: Target, sizes: Mapping[str, Sizes]) -> Result:
    """The verdict on the models, from the sizes of each one's rules at one level."""
    every_size = [size for of_model in sizes.values() for size in of_model.values()]
    criterion = comparison.size_criterion(target, every_size)
    if not every_size:
        verdict = f"No rule has a {criterion.noun} on these rows, so the models are not ranked."
        return no_leader(verdict, name=None, standings={}, **criterion.keys)
    values, replicates = comparison.size_replicates(every_size)  # in one draw, so they are paired
    model_of_size = np.array([model for model, of_model in sizes.items() for _ in of_model])
    entrants = {
        model: Entrant(values[model_of_size == model], replicates[model_of_size == model])
        for model in sizes
    }
    best, standings = best_model(entrants, criterion)
    for model, of_model in sizes.items():
        rule = list(of_model)[entrants[model].values.round(12).argmax()]
        standings[model] |= {"rule": rule, "size_at_coverage": of_model[rule].size}
    return {**best, "standings": standings}
