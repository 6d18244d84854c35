"""What a rule's sets gave on labelled rows, with 95% intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.intervals import TAIL, clopper_pearson
from setrules.curves.metrics import Sets, set_metrics
from setrules.fitting.splits import rows_by_value
from setrules.fitting.triage.rule import ACTIONS, SHORTLIST
from setrules.rules.rows import LabelledRows


def measure(sets: Sets, n_classes: int) -> dict[str, Any]:
    return {
        "rows": len(sets.sizes),
        **set_metrics(sets),
        **_means(sets.covered, sets.sizes, n_classes),
    }


def expectation(sets: Sets, rows: LabelledRows) -> dict[str, Any]:
    """`measure`, with the figures of each subgroup. Groups count alike, and once in an interval."""
    expected, singles = measure(sets, len(rows.classes)), sets.covered[sets.sizes == 1]
    expected["single_error"] = float((~singles).mean()) if len(singles) else None
    if rows.groups is not None:
        group_of = np.unique(rows.groups, return_inverse=True)[1]
        covered, sizes = (
            np.bincount(group_of, x) / np.bincount(group_of) for x in (sets.covered, sets.sizes)
        )
        expected |= {"groups": len(sizes), **_means(covered, sizes, len(rows.classes))}
    if rows.by is not None:
        expected["subgroups"] = {
            name: {
                "rows": len(own),
                "coverage": float(sets.covered[own].mean()),
                "mean_size": float(sets.sizes[own].mean()),
            }
            for name, own in rows_by_value(rows.by).items()
        }
    return expected


def tallies(kinds: Ints, covered: Bools | None, names: Mapping[int, str]) -> dict[str, Any]:
    """The rows of each named kind, their share of all rows and, with labels, their errors."""
    rows = np.bincount(kinds, minlength=len(names)).tolist()
    found = {name: {"rows": rows[k], "share": rows[k] / len(kinds)} for k, name in names.items()}
    if covered is not None:
        errors = np.bincount(kinds[~covered], minlength=len(names)).tolist()
        for k, name in names.items():
            found[name] |= {"errors": errors[k], "error": errors[k] / rows[k] if rows[k] else None}
    return found


def by_action(actions: Ints, sizes: Ints, covered: Bools | None) -> dict[str, Any]:
    found, listed = tallies(actions, covered, dict(enumerate(ACTIONS))), sizes[actions == SHORTLIST]
    found["shortlist"]["mean_size"] = float(listed.mean()) if len(listed) else None
    return found


def unknown_rows(unknown: Bools, caught: Bools) -> dict[str, Any]:
    """How many rows are of no class, and how many of those were caught."""
    rows, hits = int(unknown.sum()), int(caught[unknown].sum())
    return {"rows": rows, "share": rows / len(unknown), "caught": hits, "catch_rate": hits / rows}


def discounted_coverage(sets: Sets, own_cut: Bools, strata: Ints) -> dict[str, Any]:
    """The coverage to expect where the strata `own_cut` have a cut from these very rows.

    A cut at the k-th of a stratum's n scores covers k/n of them, but k/(n + 1) of new rows. Over
    many small strata, that bias outgrows the interval.
    """
    counts = np.bincount(strata)[strata]
    chances, labels = sets.covered * counts / (counts + own_cut[strata]), sets.labels
    hits, rows = min(float(chances.sum()), len(labels)), np.bincount(labels)
    return {
        "coverage": hits / len(labels),
        "worst_class_coverage": float(
            (np.bincount(labels, chances)[rows > 0] / rows[rows > 0]).min()
        ),
        "coverage_interval": list(clopper_pearson(hits, len(labels))),
    }


def _means(covered: Floats | Bools, sizes: Floats | Ints, n_classes: int) -> dict[str, Any]:
    n, mean = len(sizes), float(sizes.mean())
    margin = float(-ndtri(TAIL) * sizes.std(ddof=1) / np.sqrt(n)) if n > 1 else np.inf
    return {
        "coverage": float(covered.mean()),
        "mean_size": mean,
        "coverage_interval": list(clopper_pearson(min(covered.sum().item(), n), n)),
        "mean_size_interval": [max(mean - margin, 0.0), min(mean + margin, float(n_classes))],
    }
