"""Every method on random halves of one model's scored rows."""

import hashlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from setrules.api.fitting import fit_rule
from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputWarning, TooFewRows
from setrules.base.seeds import derive_seed
from setrules.curves.metrics import METRICS, Sets, even_coverage
from setrules.rules.registry import resolve_rule
from setrules.study.benchmark.methods import Method
from setrules.study.benchmark.names import LEVELS, MOST_GIVEN_ROWS, MOST_JUDGED_ROWS, RECALIBRATION
from setrules.study.benchmark.sharing import SharedRecalibrator
from setrules.study.runner.kept import Kept

_OF_SETS = ("coverage", "mean_size", "empty", "single")


def halves(n: int, seed: int) -> tuple[Ints, Ints]:
    """The rows that a method is given, and those that judge it. No label has a say."""
    given, judged = np.split(np.random.default_rng(seed).permutation(n), [n // 2])
    return given[:MOST_GIVEN_ROWS], judged[:MOST_JUDGED_ROWS]


def judged_sets(
    probabilities: Floats, labels: Ints, method: Method, seed: int, shared: SharedRecalibrator
) -> Iterator[tuple[float, str | None, Bools]]:
    """For each level, the recalibration's map and the sets for the judged half.

    A level for which the method has too few rows is passed over.
    """
    given, judged = halves(len(labels), seed)
    rows, new = (probabilities[given], labels[given]), probabilities[judged]
    options: Any = {**method.arguments, "recalibrate": shared if method.recalibrated else None}
    for level in LEVELS:
        try:
            # They advise a user who fits one rule. Here the measures show what they warn of.
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                fitted = fit_rule(*rows, coverage=level, seed=seed, **options)
        except TooFewRows:
            continue
        yield level, fitted.recalibration, fitted.predict_set(new)


def run_trials(
    probabilities: Floats,
    labels: Ints,
    methods: Sequence[Method],
    repeats: int,
    seed: int,
    kept: Kept,
) -> Iterator[dict[str, Any]]:
    """For each level, the measures of each repeat and method.

    If one method has too few rows, the level has no trials at all, so that all face the same tasks.
    """
    trials: dict[float, list[dict[str, Any]]] = {level: [] for level in LEVELS}
    hashes = [hashlib.sha256(x.tobytes()).digest() for x in (probabilities, labels)]
    top = probabilities.max(axis=1)

    def measure(method: Method, split: int, shared: SharedRecalibrator) -> list[Any]:
        measured = []
        for level, chosen, mask in judged_sets(probabilities, labels, method, split, shared):
            sets = Sets.from_mask(mask, labels[judged])
            trial = {
                "method": method.name,
                "never_empty": method.never_empty,
                "recalibrated": method.recalibrated,
                "map": chosen,
                **{name: METRICS[name].measure(sets) for name in _OF_SETS},
                **even_coverage(sets, top[judged], level),
            }
            measured.append((level, trial))
        return measured

    for repeat in range(repeats):
        split, shared = derive_seed(seed, repeat), SharedRecalibrator(RECALIBRATION, kept)
        given, judged = halves(len(labels), split)
        for method in methods:
            logging.getLogger(__name__).info("Split %d of %d: %s", repeat + 1, repeats, method.name)
            compute = partial(measure, method, split, shared)
            code = resolve_rule(**method.arguments).module
            for level, trial in kept.value(compute, hashes, method, split, code=code):
                trials[level].append(trial)
    for level, own in trials.items():
        yield {
            "level": level,
            "classes": probabilities.shape[1],
            "given_rows": len(given),
            "judged_rows": len(judged),
            "accuracy": np.mean(probabilities.argmax(axis=1) == labels),
            "trials": own if len(own) == repeats * len(methods) else [],
        }
