"""Whether the leader really is the best, given that it was picked for that, and by a margin.

Each rule is tested for "no other rule is better": its largest standardised shortfall is set
against the bootstrap distribution of that maximum. Only the truly best rule's test can be a false
rejection, so the rules that pass hold the best one, however many were tried (Hsu 1984). P-values
are doubled, so that where rules are equally good none is declared the best more than 5% of the
time. For two rules this is the two-sided paired test.

A model is ruled out only if every one of its rules is, against all the rules of the other models.
So it does not matter which of them came out best.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.wording import listed, stated_percent
from setrules.compare.sizes import SizeAtCoverage

ALPHA = 0.05
FEWEST_ERRORS = 20  # an area is a mean over the misclassified rows, and so is its bootstrap
# Only the rows beyond a cut tell where it lies. With fewer, equal models differed too often.
FEWEST_MISSED = 10
FEWEST_BEYOND_EACH_CUT = 3
_SAME_VALUE = 1e-9


class Ranking(NamedTuple):
    """The verdict on the `best` entrant, and each entrant's rank and p-value by its name."""

    best: dict[str, Any]
    standings: dict[str, dict[str, Any]]


class Entrant(NamedTuple):
    """A model with the values (k,) of its rules and their replicates (k, b). A rule has k = 1."""

    values: Floats
    replicates: Floats


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """What is ranked, with the words for it. A higher value is better.

    Attributes
    ----------
    keys : the entries that name the criterion in a result.
    noun : such as "area".
    lead : what the leader has, such as "the largest area".
    slack : values within this of the best are equivalent.
    margin : the slack in words.
    untested : why there is no test, if there is none.
    """

    keys: Mapping[str, Any]
    noun: str
    lead: str
    slack: float
    margin: str
    untested: str | None


def by_area(best_area: float, margin: float, errors: int, unit: str) -> Criterion:
    """For areas. The margin is a share of the area above the curve, which larger sets add to."""
    slack = margin * (1 - best_area)
    return Criterion(
        keys={"by": "nauc", "coverage": None, "margin": margin},
        noun="area",
        lead="the largest area",
        slack=slack,
        margin=f"{100 * slack:.2g} points of nAUC",
        untested=_too_few(f"{unit} are misclassified", errors, FEWEST_ERRORS),
    )


def by_size(
    coverage: float, margin: float, sizes: Collection[SizeAtCoverage], unit: str
) -> Criterion:
    """For values that are minus the logarithms of mean sizes."""
    missed = max((size.missed for size in sizes), default=0)
    beyond = min((size.beyond for size in sizes), default=0)
    untested = _too_few(f"{unit} are missed", missed, FEWEST_MISSED)
    if untested is None:
        untested = _too_few(f"{unit} lie beyond one of the cuts", beyond, FEWEST_BEYOND_EACH_CUT)
    at_level = f"at {stated_percent(coverage)} coverage"
    return Criterion(
        keys={"by": "mean_size", "coverage": coverage, "margin": margin},
        noun=f"mean size {at_level}",
        lead=f"the smallest sets {at_level}",
        slack=float(np.log1p(margin)),
        margin=f"{stated_percent(margin)} in size",
        untested=untested,
    )


def no_leader(verdict: str, **keys: Any) -> dict[str, Any]:
    """A `Ranking.best` for when nothing can be ranked."""
    return {
        "significant": False,
        "p": None,
        "rivals": [],
        "equivalent": [],
        "verdict": verdict,
    } | keys


def best_rule(
    values: Mapping[str, float], replicates: Mapping[str, Floats], criterion: Criterion
) -> Ranking:
    """Rank rules by their values, and test the one with the highest."""
    equals = _distinct_rules(values, replicates)
    entrants = {
        name: Entrant(values=np.array([values[name]]), replicates=replicates[name][None])
        for name in equals
    }
    best, standings = _ranked(entrants, criterion)
    for name, others in equals.items():
        for other in others:
            standings[other] = {**standings[name], "equal_here_to": name}
    names = list(equals)
    leader = names[0]
    if len(names) > 1:
        title = leader
        if equals[leader]:
            title += f" (equal here to {', '.join(equals[leader])})"
        verdict = _verdict(title, kind="rule", best=best, others=names[1:], criterion=criterion)
    elif equals[leader]:
        everyone = ", ".join([leader, *equals[leader]])
        verdict = f"On these rows {everyone} have the same {criterion.noun}."
    else:
        verdict = f"{leader} is the only distinct rule with a curve, so there is nothing to test."
    return Ranking({"rule": leader, **best, "verdict": verdict}, standings)


def best_model(models: Mapping[str, Entrant], criterion: Criterion) -> Ranking:
    """Rank models by their best rules' values, and test the one with the highest."""
    names = _best_first({name: max(model.values) for name, model in models.items()})
    best, standings = _ranked({name: models[name] for name in names}, criterion)
    leader, *others = names
    if others:
        verdict = _verdict(leader, kind="model", best=best, others=others, criterion=criterion)
    else:
        verdict = f"{leader} is the only model, so there is nothing to test."
    return Ranking({"name": leader, **best, "verdict": verdict}, standings)


def p_of_being_best(values: Floats, replicates: Floats, teams: Ints | None = None) -> list[float]:
    """For k values and their paired replicates (k, b), the p-value of each one being the best.

    `teams` (k,) numbers each value's team. Members of one team are not set against each other.
    """
    is_defined = ~np.isnan(replicates).any(axis=0)
    replicates = replicates[:, is_defined]
    if teams is None:
        teams = np.arange(len(values))
    p_values = []
    for tested, team in enumerate(teams):
        rivals = teams != team
        shortfalls = values[rivals] - values[tested]
        noise = replicates[rivals] - replicates[tested] - shortfalls[:, None]
        p_values.append(_p_of_shortfalls(shortfalls, noise))
    return p_values


def _p_of_shortfalls(shortfalls: Floats, noise: Floats) -> float:
    """Twice the chance that noise (rivals, b) alone gives so large a standardised shortfall."""
    if not shortfalls.max() > _SAME_VALUE:
        return 1.0
    standard_errors = np.maximum(noise.std(axis=1), _SAME_VALUE)
    largest_seen = (shortfalls / standard_errors).max()
    largest_by_chance = (noise / standard_errors[:, None]).max(axis=0)
    as_large = int(np.count_nonzero(largest_by_chance >= largest_seen))
    return min(1.0, 2 * (as_large + 1) / (len(largest_by_chance) + 1))


def _ranked(entrants: Mapping[str, Entrant], criterion: Criterion) -> Ranking:
    """Find the leader's rivals among entrants that come from best to worst.

    A rival is within the margin of the leader, or is not ruled out by the test.
    """
    leader, *others = entrants
    is_tested = bool(others) and criterion.untested is None
    p_values = _p_of_entrants(entrants) if is_tested else {}
    least_equivalent = max(entrants[leader].values) - criterion.slack - _SAME_VALUE
    equivalent = [name for name in others if max(entrants[name].values) >= least_equivalent]
    rivals = [name for name in others if name in equivalent or p_values.get(name, 1) > ALPHA]
    best = {
        "significant": is_tested and not rivals,
        "p": max(p_values[name] for name in others) if is_tested else None,
        "rivals": rivals,
        "equivalent": equivalent,
        **criterion.keys,
    }
    standings = {
        name: {"rank": rank, "p_best": p_values.get(name)}
        for rank, name in enumerate(entrants, start=1)
    }
    return Ranking(best, standings)


def _p_of_entrants(entrants: Mapping[str, Entrant]) -> dict[str, float]:
    """Each entrant's p-value of being the best: the largest of its rules' p-values."""
    n_rules = [len(entrant.values) for entrant in entrants.values()]
    teams = np.repeat(np.arange(len(entrants)), n_rules)
    values = np.concatenate([entrant.values for entrant in entrants.values()])
    replicates = np.vstack([entrant.replicates for entrant in entrants.values()])
    p_of_rules = np.array(p_of_being_best(values, replicates, teams))
    return {name: float(p_of_rules[teams == team].max()) for team, name in enumerate(entrants)}


def _best_first(values: Mapping[str, float]) -> list[str]:
    """The names by falling value. Values that differ only by rounding keep their order."""
    return sorted(values, key=lambda name: -round(values[name], 12))


def _distinct_rules(
    values: Mapping[str, float], replicates: Mapping[str, Floats]
) -> dict[str, list[str]]:
    """The rules to rank, from best to worst, each with those that equal it in every replicate."""

    def are_equal(one: str, other: str) -> bool:
        return np.allclose(
            replicates[one], replicates[other], rtol=0, atol=_SAME_VALUE, equal_nan=True
        )

    equals: dict[str, list[str]] = {}
    for name in _best_first(values):
        twin = next((earlier for earlier in equals if are_equal(name, earlier)), None)
        if twin is None:
            equals[name] = []
        else:
            equals[twin].append(name)
    return equals


def _too_few(what: str, count: int, fewest: int) -> str | None:
    if count >= fewest:
        return None
    return f"too few {what} to test that: {count}, where {fewest} are needed"


def _verdict(
    title: str, kind: str, best: Mapping[str, Any], others: list[str], criterion: Criterion
) -> str:
    """The outcome in words, for a leader with this `title`. Its `kind` is "rule" or "model"."""
    lead = f"{title} has {criterion.lead}"
    if criterion.untested:
        return f"{lead}, but {criterion.untested}. The intervals are rough too."
    margin = f"the margin of {criterion.margin}"
    picked = "each model's best rule" if kind == "model" else "the best of several"
    allowance = f"allowing for having picked {picked}"
    if best["significant"]:
        return (
            f"{title} is the best: it has {criterion.lead}, by more than {margin}. It beats every "
            f"other {kind} (p <= {best['p']:.2g}, {allowance})."
        )
    equivalent = best["equivalent"]
    not_ruled_out = [name for name in best["rivals"] if name not in equivalent]
    ruled_out = [name for name in others if name not in best["rivals"]]
    clauses = []
    if equivalent:
        verb = "is" if len(equivalent) == 1 else "are"
        clauses.append(f"{listed(equivalent)} {verb} equivalent on these rows (within {margin})")
    if not_ruled_out:
        clauses.append(f"{listed(not_ruled_out)} could be as good (p > {ALPHA}, {allowance})")
    verdict = f"{lead}, but {', and '.join(clauses)}."
    if ruled_out:
        verdict += f" Not the best: {', '.join(ruled_out)}."
    return verdict
