"""Every method on random halves of one model's scored rows."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.seeds import derive_seed
from setrules.study.benchmark.contest import MEASURES, Contest, halves
from setrules.study.benchmark.methods import Method
from setrules.study.runner.kept import Kept

_GIVEN_OVER_ALL_SPLITS = 10_000
_FEWEST_SPLITS = 2
_MOST_SPLITS = 10
_BITS = 32


def default_repeats(given_rows: int) -> int:
    """Small tasks are noisy and cheap, so they get more splits."""
    wanted = _GIVEN_OVER_ALL_SPLITS // max(given_rows, 1)
    return min(max(wanted, _FEWEST_SPLITS), _MOST_SPLITS)


def rounded(probabilities: Floats) -> Floats:
    """To 32 significant bits, or about ten digits.

    Whether two posteriors tie, as those of equal rows or at 1 do, then does not depend on the last
    bits, in which processors differ.
    """
    mantissas, exponents = np.frexp(probabilities)
    mantissas *= 2.0**_BITS  # in place, since a user's table may be large
    exponents -= _BITS
    return np.ldexp(np.rint(mantissas, out=mantissas), exponents, out=mantissas)


def run_trials(
    probabilities: Floats,
    labels: Ints,
    methods: Sequence[Method],
    levels: Sequence[float],
    repeats: int | None,
    seed: int,
    kept: Kept,
) -> Iterator[dict[str, Any]]:
    """A task for each level. Its `trials` lack a method that had too few rows in any split."""
    given, judged = halves(len(labels), seed)
    repeats = repeats or default_repeats(len(given))
    data = [hashlib.sha256(array.tobytes()).digest() for array in (probabilities, labels)]
    by_rule = defaultdict(list)
    for method in methods:
        by_rule[method.rule].append(method)
    described = {rule: [asdict(method) for method in forms] for rule, forms in by_rule.items()}
    splits = defaultdict(list)
    for repeat in range(repeats):
        contest = Contest(probabilities, labels, derive_seed(seed, repeat))
        for rule, forms in by_rule.items():
            logging.getLogger(__name__).info("Split %d of %d: %s", repeat + 1, repeats, rule)
            measure = partial(_measure, contest, forms, levels)
            code = forms[0].resolved.module
            part = kept.value(measure, data, described[rule], levels, contest.seed, code=code)
            for level, name, *result in part:
                splits[level, name].append(result)
    for level in levels:
        results = {method.name: splits[level, method.name] for method in methods}
        yield {
            "level": level,
            "classes": probabilities.shape[1],
            "given_rows": len(given),
            "judged_rows": len(judged),
            "repeats": repeats,
            "accuracy": np.mean(probabilities.argmax(axis=1) == labels),
            "trials": {name: _over_splits(x) for name, x in results.items() if len(x) == repeats},
        }


def _measure(contest: Contest, methods: list[Method], levels: Sequence[float]) -> list[Any]:
    """For each method and level: both of these, the map, the kind of cut, and the measures."""
    rows = []
    for method in methods:
        for outcome in contest.outcomes(method, levels):
            values = contest.measures(outcome.sets)
            rows.append([outcome.level, method.name, outcome.map, outcome.exact_cut, values])
    return rows


def _over_splits(results: list[Any]) -> dict[str, Any]:
    """A measure's mean is over the splits in which it is defined."""
    maps, exact_cuts, measured = zip(*results, strict=True)
    values = np.array(measured)
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=0) / np.sum(~np.isnan(values), axis=0)
    sizes, coverages = values.T[:2]
    return {
        **dict(zip(MEASURES, means, strict=True)),
        "mean_size_sd": _deviation(sizes),
        "coverage_sd": _deviation(coverages),
        "sizes": sizes.tolist(),
        "exact_cuts": sum(exact_cuts),
        "maps": dict(Counter(maps).most_common()),
    }


def _deviation(values: Floats) -> float:
    return values.std(ddof=1) if len(values) > 1 else np.nan
