"""Whether the rule with the largest area really is the best, given that it was picked for that.

Each rule is tested for "no other rule is better": its largest standardised shortfall is set
against the bootstrap distribution of that maximum. Only the truly best rule's test can be a false
rejection, so the rules that pass hold the best one, however many were tried (Hsu 1984). P-values
are doubled, so that where rules are equally good none is declared the best more than 5% of the
time. For two rules this is the two-sided paired test.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setrules.base.arrays import Floats

ALPHA = 0.05
FEWEST_ERRORS = 20  # an area is a mean over the misclassified rows, and so is its bootstrap
_SAME_AREA = 1e-9


def leader(
    areas: Mapping[str, float], replicates: Mapping[str, Floats], errors: int
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The verdict on the best rule, and each rule's rank and p-value."""
    if not areas or not errors:
        cause = "no rule with a curve was compared" if errors else "the classifier makes no error"
        verdict = f"The areas are undefined: {cause}."
        return {"rule": None, "significant": False, "p": None, "rivals": [], "verdict": verdict}, {}
    groups = _equal_groups(areas, replicates)
    tested = errors >= FEWEST_ERRORS and len(groups) > 1
    p_values: list[float | None] = [None] * len(groups)
    if tested:
        samples = np.array([replicates[group[0]] for group in groups])
        p_values[:] = p_of_being_best(np.array([areas[group[0]] for group in groups]), samples)
    standings = {
        name: {"rank": rank, "p_best": p, **({"equal_here_to": group[0]} if place else {})}
        for rank, (group, p) in enumerate(zip(groups, p_values, strict=True), 1)
        for place, name in enumerate(group)
    }
    rivals = [g[0] for g, p in zip(groups[1:], p_values[1:], strict=True) if p is None or p > ALPHA]
    best = {
        "rule": groups[0][0],
        "significant": tested and not rivals,
        "p": max(p for p in p_values[1:] if p is not None) if tested else None,
        "rivals": rivals,
    }
    return {**best, "verdict": _verdict(best, groups, errors)}, standings


def p_of_being_best(areas: Floats, replicates: Floats) -> list[float]:
    """For k areas and their paired replicates (k, b), the p-value of each one being the best."""
    replicates = replicates[:, ~np.isnan(replicates).any(axis=0)]
    p_values = []
    for own in range(len(areas)):
        shortfalls = np.delete(areas - areas[own], own)
        noise = np.delete(replicates - replicates[own], own, axis=0) - shortfalls[:, None]
        errors = np.maximum(noise.std(axis=1), _SAME_AREA)
        as_large = (noise / errors[:, None]).max(axis=0) >= (shortfalls / errors).max()
        p = 2 * (int(as_large.sum()) + 1) / (as_large.size + 1)
        p_values.append(min(1.0, p) if shortfalls.max() > 0 else 1.0)
    return p_values


def _equal_groups(areas: Mapping[str, float], replicates: Mapping[str, Floats]) -> list[list[str]]:
    """Rules from best to worst. Those with the same area in every replicate are ranked once."""
    groups: list[list[str]] = []
    for name in sorted(areas, key=lambda name: -round(areas[name], 12)):
        for group in groups:
            if np.allclose(replicates[name], replicates[group[0]], 0, _SAME_AREA, equal_nan=True):
                group.append(name)
                break
        else:
            groups.append([name])
    return groups


def _verdict(best: Mapping[str, Any], groups: list[list[str]], errors: int) -> str:
    name, equals = groups[0][0], groups[0][1:]
    if len(groups) == 1:
        if equals:
            return f"On these rows {', '.join(groups[0])} have the same area."
        return f"{name} is the only distinct rule with a curve, so there is nothing to test."
    if equals:
        name += f" (equal here to {', '.join(equals)})"
    if errors < FEWEST_ERRORS:
        return (
            f"{name} has the largest area, but too few rows are misclassified to test that: "
            f"{errors}, where {FEWEST_ERRORS} are needed. The intervals are rough too."
        )
    allowance = "allowing for having picked the best of several"
    if best["significant"]:
        return f"{name} is the best: it beats every other rule (p <= {best['p']:.2g}, {allowance})."
    worse = [group[0] for group in groups[1:] if group[0] not in best["rivals"]]
    return (
        f"{name} has the largest area, but {', '.join(best['rivals'])} could be as good "
        f"(p > {ALPHA}, {allowance})." + (f" Not the best: {', '.join(worse)}." if worse else "")
    )
