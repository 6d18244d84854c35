"""Whether the leader really is the best, given that it was picked for that, and by a margin.

Each rule is tested for "no other rule is better": its largest standardised shortfall is set
against the bootstrap distribution of that maximum. Only the truly best rule's test can be a false
rejection, so the rules that pass hold the best one, however many were tried (Hsu 1984). P-values
are doubled, so that where rules are equally good none is declared the best more than 5% of the
time. For two rules this is the two-sided paired test.

A model is ruled out only if every one of its rules is, against all the rules of the other models.
So it does not matter which of them came out best.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.wording import listed, stated_percent
from setrules.compare.sizes import SizeAtCoverage

ALPHA = 0.05
FEWEST_ERRORS = 20  # an area is a mean over the misclassified rows, and so is its bootstrap
# Only the rows beyond a cut tell where it lies. With fewer, equal models differed too often.
FEWEST_MISSED, FEWEST_BEYOND_EACH_CUT = 10, 3
_SAME_VALUE = 1e-9

Standings = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Criterion:
    """What is ranked, with the words for it. Values within `slack` of the best are equivalent.

    `untested` says why there is no test, if there is none.
    """

    keys: Mapping[str, Any]
    noun: str
    lead: str
    slack: float
    margin: str
    untested: str | None


def by_area(best_area: float, margin: float, errors: int, unit: str) -> Criterion:
    """The margin is a share of the area above the curve, which is what larger sets add to."""
    slack = margin * (1 - best_area)
    return Criterion(
        {"by": "nauc", "coverage": None, "margin": margin},
        "area",
        "the largest area",
        slack,
        f"{100 * slack:.2g} points of nAUC",
        _too_few(f"{unit} are misclassified", errors, FEWEST_ERRORS),
    )


def by_size(
    coverage: float, margin: float, sizes: Collection[SizeAtCoverage], unit: str
) -> Criterion:
    """For values that are minus the logarithms of mean sizes."""
    missed = max((size.missed for size in sizes), default=0)
    beyond = min((size.beyond for size in sizes), default=0)
    where = f"at {stated_percent(coverage)} coverage"
    return Criterion(
        {"by": "mean_size", "coverage": coverage, "margin": margin},
        f"mean size {where}",
        f"the smallest sets {where}",
        float(np.log1p(margin)),
        f"{stated_percent(margin)} in size",
        _too_few(f"{unit} are missed", missed, FEWEST_MISSED)
        or _too_few(f"{unit} lie beyond one of the cuts", beyond, FEWEST_BEYOND_EACH_CUT),
    )


def no_leader(verdict: str, **keys: Any) -> dict[str, Any]:
    return {
        "significant": False,
        "p": None,
        "rivals": [],
        "equivalent": [],
        "verdict": verdict,
    } | keys


def best_rule(
    values: Mapping[str, float], replicates: Mapping[str, Floats], criterion: Criterion
) -> tuple[dict[str, Any], Standings]:
    """The verdict on the rule with the highest value, and each rule's rank and p-value."""
    groups = _equal_groups(values, replicates)
    entrants = {first: (np.array([values[first]]), replicates[first][None]) for first, *_ in groups}
    best, standings = _judged(entrants, criterion)
    for first, *others in groups:
        standings |= {name: {**standings[first], "equal_here_to": first} for name in others}
    name, *equals = groups[0]
    if len(groups) > 1:
        title = f"{name} (equal here to {', '.join(equals)})" if equals else name
        verdict = _verdict(title, "rule", best, list(entrants), criterion)
    elif equals:
        verdict = f"On these rows {', '.join(groups[0])} have the same {criterion.noun}."
    else:
        verdict = f"{name} is the only distinct rule with a curve, so there is nothing to test."
    return {"rule": name, **best, "verdict": verdict}, standings


def best_model(
    models: Mapping[str, tuple[Floats, Floats]], criterion: Criterion
) -> tuple[dict[str, Any], Standings]:
    """The same for models, each with its k rules' values and their replicates (k, b)."""
    names = sorted(models, key=lambda name: -round(max(models[name][0]), 12))
    best, standings = _judged({name: models[name] for name in names}, criterion)
    verdict = f"{names[0]} is the only model, so there is nothing to test."
    if len(names) > 1:
        verdict = _verdict(names[0], "model", best, names, criterion)
    return {"name": names[0], **best, "verdict": verdict}, standings


def p_of_being_best(
    values: Floats, replicates: Floats, teams: Sequence[int] | None = None
) -> list[float]:
    """For k values and their paired replicates (k, b), the p-value of each one being the best.

    Members of one team are not set against each other.
    """
    replicates = replicates[:, ~np.isnan(replicates).any(axis=0)]
    team_of = np.arange(len(values)) if teams is None else np.array(teams)
    p_values = []
    for own, team in enumerate(team_of):
        shortfalls = values[team_of != team] - values[own]
        noise = replicates[team_of != team] - replicates[own] - shortfalls[:, None]
        errors = np.maximum(noise.std(axis=1), _SAME_VALUE)
        as_large = (noise / errors[:, None]).max(axis=0) >= (shortfalls / errors).max()
        p = 2 * (int(as_large.sum()) + 1) / (as_large.size + 1)
        p_values.append(min(1.0, p) if shortfalls.max() > _SAME_VALUE else 1.0)
    return p_values


def _judged(
    entrants: Mapping[str, tuple[Floats, Floats]], criterion: Criterion
) -> tuple[dict[str, Any], Standings]:
    """The entrants come from best to worst, and each is as good as the best of its values."""
    values, replicates = zip(*entrants.values(), strict=True)
    _, *others = entrants
    p: dict[str, float] = {}
    if others and not criterion.untested:
        teams = [team for team, own in enumerate(values) for _ in own]
        each = np.array(p_of_being_best(np.concatenate(values), np.vstack(replicates), teams))
        p = {name: float(each[np.equal(teams, team)].max()) for team, name in enumerate(entrants)}
    least = max(values[0]) - criterion.slack - _SAME_VALUE
    equivalent = [name for name in others if max(entrants[name][0]) >= least]
    rivals = [name for name in others if name in equivalent or p.get(name, 1) > ALPHA]
    best = {
        "significant": bool(p) and not rivals,
        "p": max(p[name] for name in others) if p else None,
        "rivals": rivals,
        "equivalent": equivalent,
    }
    standings = {name: {"rank": k, "p_best": p.get(name)} for k, name in enumerate(entrants, 1)}
    return {**best, **criterion.keys}, standings


def _equal_groups(values: Mapping[str, float], replicates: Mapping[str, Floats]) -> list[list[str]]:
    """Rules from best to worst. Those with the same value in every replicate are ranked once."""
    groups: list[list[str]] = []
    for name in sorted(values, key=lambda name: -round(values[name], 12)):
        for group in groups:
            if np.allclose(replicates[name], replicates[group[0]], 0, _SAME_VALUE, equal_nan=True):
                group.append(name)
                break
        else:
            groups.append([name])
    return groups


def _too_few(what: str, count: int, fewest: int) -> str | None:
    cause = f"too few {what} to test that: {count}, where {fewest} are needed"
    return cause if count < fewest else None


def _verdict(
    title: str, kind: str, best: Mapping[str, Any], names: list[str], criterion: Criterion
) -> str:
    lead, margin = f"{title} has {criterion.lead}", f"the margin of {criterion.margin}"
    if criterion.untested:
        return f"{lead}, but {criterion.untested}. The intervals are rough too."
    picked = "each model's best rule" if kind == "model" else "the best of several"
    allowance = f"allowing for having picked {picked}"
    if best["significant"]:
        return (
            f"{title} is the best: it has {criterion.lead}, by more than {margin}. It beats every "
            f"other {kind} (p <= {best['p']:.2g}, {allowance})."
        )
    clauses = []
    if equivalent := best["equivalent"]:
        verb = "is" if len(equivalent) == 1 else "are"
        clauses.append(f"{listed(equivalent)} {verb} equivalent on these rows (within {margin})")
    if open_rivals := [name for name in best["rivals"] if name not in equivalent]:
        clauses.append(f"{listed(open_rivals)} could be as good (p > {ALPHA}, {allowance})")
    worse = [name for name in names[1:] if name not in best["rivals"]]
    rest = f" Not the best: {', '.join(worse)}." if worse else ""
    return f"{lead}, but {', and '.join(clauses)}.{rest}"
