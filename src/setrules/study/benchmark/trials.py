"""Every method on random halves of one model's scored rows."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from setrules.api.fitting import fit_rule
from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputWarning, TooFewRows
from setrules.base.seeds import derive_seed
from setrules.curves.metrics import METRICS, Sets, even_coverage
from setrules.study.benchmark.methods import Method
from setrules.study.benchmark.names import LEVELS, MOST_GIVEN_ROWS, MOST_JUDGED_ROWS, RECALIBRATION
from setrules.study.benchmark.sharing import SharedRecalibrator

_OF_SETS = ("coverage", "mean_size", "empty", "single")


def halves(n: int, seed: int) -> tuple[Ints, Ints]:
    """The rows that a method is given, and those that judge it. No label has a say."""
    given, judged = np.split(np.random.default_rng(seed).permutation(n), [n // 2])
    return given[:MOST_GIVEN_ROWS], judged[:MOST_JUDGED_ROWS]


def judged_sets(
    probabilities: Floats, labels: Ints, methods: Sequence[Method], seed: int
) -> Iterator[tuple[float, Method, str | None, Bools]]:
    """For each level and method, the recalibration's map and the sets for the judged half.

    A level for which a method has too few rows is passed over.
    """
    given, judged = halves(len(labels), seed)
    rows, new = (probabilities[given], labels[given]), probabilities[judged]
    shared: Any = SharedRecalibrator(RECALIBRATION)
    for level, method in product(LEVELS, methods):
        options = {**method.arguments, "recalibrate": shared if method.recalibrated else None}
        try:
            # They advise a user who fits one rule. Here the measures show what they warn of.
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                fitted = fit_rule(*rows, coverage=level, seed=seed, **options)
        except TooFewRows:
            continue
        yield level, method, fitted.recalibration, fitted.predict_set(new)


def run_trials(
    probabilities: Floats, labels: Ints, methods: Sequence[Method], repeats: int, seed: int
) -> Iterator[dict[str, Any]]:
    """For each level, the measures of each repeat and method.

    If one method has too few rows, the level has no trials at all, so that all face the same tasks.
    """
    trials: dict[float, list[dict[str, Any]]] = {level: [] for level in LEVELS}
    for split in (derive_seed(seed, repeat) for repeat in range(repeats)):
        given, judged = halves(len(labels), split)
        top = probabilities.max(axis=1)[judged]
        for level, method, chosen, mask in judged_sets(probabilities, labels, methods, split):
            sets = Sets.from_mask(mask, labels[judged])
            trials[level].append(
                {
                    "method": method.name,
                    "never_empty": method.never_empty,
                    "recalibrated": method.recalibrated,
                    "map": chosen,
                    **{name: METRICS[name].measure(sets) for name in _OF_SETS},
                    **even_coverage(sets, top, level),
                }
            )
    for level, own in trials.items():
        yield {
            "level": level,
            "classes": probabilities.shape[1],
            "given_rows": len(given),
            "judged_rows": len(judged),
            "accuracy": np.mean(probabilities.argmax(axis=1) == labels),
            "trials": own if len(own) == repeats * len(methods) else [],
        }
