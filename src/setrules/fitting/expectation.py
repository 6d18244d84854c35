"""What a rule's sets gave on labelled rows, with 95% intervals."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.intervals import TAIL, clopper_pearson
from setrules.base.splits import rows_by_value
from setrules.curves.metrics import Sets, set_metrics
from setrules.fitting.selector import ACTIONS, SHORTLIST
from setrules.fitting.strata import Strata
from setrules.rules.rows import LabelledRows

_FEWEST_DRAWS = 100_000


def measure(sets: Sets, n_classes: int) -> dict[str, Any]:
    """Every metric of the sets, with the intervals of independent rows."""
    return {
        "rows": len(sets.sizes),
        **set_metrics(sets),
        **_means(sets.covered, sets.sizes, n_classes),
    }


def expectation(sets: Sets, rows: LabelledRows, chances: Floats | None = None) -> dict[str, Any]:
    """`measure`, with the figures of each subgroup. Groups count alike, and once in an interval.

    `chances` take the place of `sets.covered` in each coverage: see `chances_of_new_rows`.
    """
    n_classes = len(rows.classes)
    expected = measure(sets, n_classes)
    singles = sets.covered[sets.sizes == 1]
    expected["single_error"] = float((~singles).mean()) if len(singles) else None
    covered: Floats | Bools = sets.covered
    if chances is not None:
        covered = chances
        expected |= _means(covered, sets.sizes, n_classes)
        expected["worst_class_coverage"] = float(_mean_by(rows.labels, covered).min())
    if rows.groups is not None:
        sizes = _mean_by(rows.groups, sets.sizes)
        expected["groups"] = len(sizes)
        expected |= _means(_mean_by(rows.groups, covered), sizes, n_classes)
    if rows.by is not None:
        expected["subgroups"] = {
            name: {
                "rows": len(members),
                "coverage": float(covered[members].mean()),
                "mean_size": float(sets.sizes[members].mean()),
            }
            for name, members in rows_by_value(rows.by).items()
        }
    return expected


def weighted_expectation(
    sets: Sets, rows: LabelledRows, chances: Floats | None, weights: Floats
) -> dict[str, Any]:
    """`expectation` for a population in which each row counts as much as its weight."""
    # Evenly spaced draws in proportion to the weights let every metric be used as it is.
    n_draws = max(len(rows), _FEWEST_DRAWS)
    marks = (np.arange(n_draws) + 0.5) / n_draws * weights.sum()
    drawn = np.searchsorted(np.cumsum(weights), marks)
    drawn_sets = Sets(sets.sizes[drawn], sets.covered[drawn], sets.labels[drawn])
    keys = replace(rows, probabilities=np.empty((len(rows), 0)), unmapped=None, features=None)
    drawn_chances = None if chances is None else chances[drawn]
    expected = expectation(drawn_sets, keys.take(drawn), drawn_chances)
    covered = drawn_sets.covered if drawn_chances is None else drawn_chances
    effective_rows = effective_count(weights)
    expected |= _means(covered, drawn_sets.sizes, len(rows.classes), effective_rows)
    return expected | {"rows": len(rows), "effective_rows": effective_rows}


def effective_count(weights: Floats) -> float:
    """The number of equal rows whose mean is as precise as that of these weighted rows."""
    return float(weights.sum() ** 2 / (weights @ weights))


def chances_of_new_rows(sets: Sets, strata: Strata, rests_on_a_row: Floats) -> Floats:
    """Whether each calibration row is covered, less what its part in the cut has added to that.

    A cut at the k-th of a stratum's n scores covers k/n of them, but k/(n + 1) of new rows.
    `rests_on_a_row` is the chance, for each row, that its cut is such a score.
    """
    units = np.array([stratum.units for stratum in strata.parts])[strata.of_row]
    return np.where(sets.covered, 1 - rests_on_a_row / (units + 1), 0.0)


def _mean_by(keys: Ints, values: Floats | Ints | Bools) -> Floats:
    """The mean of the values for each key that occurs."""
    counts = np.bincount(keys)
    occurs = counts > 0
    return np.bincount(keys, weights=values)[occurs] / counts[occurs]


def tallies(kinds: Ints, covered: Bools | None, names: Mapping[int, str]) -> dict[str, Any]:
    """The rows of each named kind, their share of all rows and, with labels, their errors."""
    rows = np.bincount(kinds, minlength=len(names)).tolist()
    found: dict[str, Any] = {}
    for kind, name in names.items():
        found[name] = {"rows": rows[kind], "share": rows[kind] / len(kinds)}
    if covered is None:
        return found
    errors = np.bincount(kinds[~covered], minlength=len(names)).tolist()
    for kind, name in names.items():
        found[name]["errors"] = errors[kind]
        found[name]["error"] = errors[kind] / rows[kind] if rows[kind] else None
    return found


def by_action(actions: Ints, sizes: Ints, covered: Bools | None) -> dict[str, Any]:
    """The `tallies` of each action, with the mean size of the shortlists."""
    found = tallies(actions, covered, names=dict(enumerate(ACTIONS)))
    list_sizes = sizes[actions == SHORTLIST]
    found["shortlist"]["mean_size"] = float(list_sizes.mean()) if len(list_sizes) else None
    return found


def unknown_rows(unknown: Bools, caught: Bools) -> dict[str, Any]:
    """How many rows are of no class, and how many of those were caught."""
    n_unknown = int(unknown.sum())
    n_caught = int(caught[unknown].sum())
    return {
        "rows": n_unknown,
        "share": n_unknown / len(unknown),
        "caught": n_caught,
        "catch_rate": n_caught / n_unknown,
    }


def _means(
    covered: Floats | Bools, sizes: Floats | Ints, n_classes: int, count: float | None = None
) -> dict[str, Any]:
    """Coverage and mean size, with the intervals of `count` independent rows: by default, all."""
    hits = min(covered.sum().item(), len(sizes))
    if count is None:
        count = len(sizes)
    else:
        hits *= count / len(sizes)
    mean_size = float(sizes.mean())
    margin = np.inf
    if count > 1:
        margin = float(-ndtri(TAIL) * sizes.std(ddof=1) / np.sqrt(count))
    return {
        "coverage": float(covered.mean()),
        "mean_size": mean_size,
        "coverage_interval": list(clopper_pearson(hits, count)),
        "mean_size_interval": [
            max(mean_size - margin, 0.0),
            min(mean_size + margin, float(n_classes)),
        ],
    }
