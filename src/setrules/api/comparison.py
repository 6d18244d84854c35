"""Comparing rules on one table of posteriors."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.api.rows import LabelledRows, checked_labelled_rows, checked_seed
from setrules.base.arrays import Floats
from setrules.base.errors import InputError, InputWarning
from setrules.base.names import unknown_name
from setrules.base.seeds import derive_seed
from setrules.base.storage import plain
from setrules.compare.best import leader
from setrules.curves.area_errors import MOST_RESAMPLED_CELLS, Bootstrap, NormalLimit
from setrules.curves.bootstrap import interval
from setrules.curves.exact import Curve, first_reaching
from setrules.curves.ranking import true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.fitting.cuts import mean_size_cut
from setrules.fitting.expectation import measure, sizes_and_covered
from setrules.fitting.goals import Goal
from setrules.fitting.guarantees import TooFewRows, describe_level
from setrules.fitting.procedure import Calibration
from setrules.fitting.tuning import FOLDS, cross_fitted, fold_masks
from setrules.rules.named_rules import lacks_lambda, resolve_rule, scored
from setrules.rules.registry import RULES, Rule, RuleLike

MEAN_SIZES = (1.1, 1.25, 1.5, 2.0)
_FEWEST_REPLICATES = 100
_NO_AREAS = dict.fromkeys(("nauc", "nauc_grid", "nauc_threshold"))

Points = tuple[Floats, Floats]


def compare_rules(
    probabilities: ArrayLike,
    labels: ArrayLike,
    rules: Iterable[RuleLike] | None = None,
    *,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, float] | None = None,
    mean_size: float = 1.25,
    coverages: float | Sequence[float] = (),
    confidence: float | None = None,
    per_class: bool = False,
    keep_top: bool = False,
    break_ties: bool = False,
    ids: Iterable[object] | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> dict[str, Any]:
    """Rank rules by `nauc`, with intervals and a test of whether the best really is best.

    Parameters
    ----------
    probabilities, labels, classes
        Shapes (n, c), (n,) and (c,), as for `curve`.
    rules : names or functions, optional
        By default every built-in rule that needs only posteriors.
    parameters : dict, optional
        Each goes to the rules that take it.
    mean_size : float
        The common mean set size at which the rules' sets are described.
    coverages : floats
        Levels at which to calibrate each rule as `fit_rule` does, and to score it on other rows.
    confidence, per_class, keep_top, break_ties, ids, seed
        As for `fit_rule`.
    replicates : int
        Bootstrap replicates, which all rules share. Above 50,000 probabilities they are drawn
        from the bootstrap's normal limit.

    Returns
    -------
    dict
        What `setrules compare --json` prints.

    References
    ----------
    Hsu (1984), Constrained simultaneous confidence intervals for multiple comparisons with the
    best.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15]]
    >>> result = setrules.compare_rules(p, [0, 1, 2, 1], ["ha", "topk"])
    >>> result["best"]["rule"], round(result["rules"]["topk"]["nauc"], 3)
    ('ha', 0.583)
    """
    goals = coverage_goals(np.ravel(coverages), confidence, per_class, break_ties)
    rows = checked_labelled_rows(probabilities, labels, classes, ids)
    chosen = chosen_rules(rules, parameters or {}, keep_top)
    seed = checked_seed(seed)
    return Comparison(rows, chosen, mean_size, goals, break_ties, replicates, seed).run()[0]


def coverage_goals(
    coverages: Iterable[float], confidence: float | None, per_class: bool, break_ties: bool
) -> list[Goal]:
    goals = [Goal(coverage=c, confidence=confidence, per_class=per_class) for c in coverages]
    if not goals and (confidence is not None or per_class or break_ties):
        raise InputError("A confidence, a guarantee per class or breaking ties needs a coverage.")
    for goal in goals:
        goal.check(RULES["ha"])
    return goals


def chosen_rules(
    rules: Iterable[RuleLike] | None, parameters: Mapping[str, float], keep_top: bool
) -> dict[str, Rule]:
    """The rules by name, each with those of the parameters that it takes."""
    chosen: dict[str, Rule] = {}
    for given in RULES if rules is None else [rules] if isinstance(rules, str) else rules:
        rule = resolve_rule(given)
        if rule.name in chosen and not isinstance(given, str):
            raise InputError(f"Two rules are named {rule.name}. Give each function its own name.")
        own = {name: value for name, value in parameters.items() if name in rule.defaults}
        chosen[rule.name] = resolve_rule(rule, own, keep_top)
    if not chosen:
        raise InputError("Name at least one rule to compare.")
    known = [name for rule in chosen.values() for name in rule.defaults]
    for name in parameters.keys() - known:
        raise unknown_name("parameter of these rules", name, dict.fromkeys(known))
    return chosen


@dataclass(frozen=True)
class Comparison:
    """Rules are scored one at a time, so that only one table of scores is in memory."""

    rows: LabelledRows
    rules: Mapping[str, Rule]
    mean_size: float
    goals: Sequence[Goal]
    break_ties: bool
    replicates: int
    seed: int

    def run(self) -> tuple[dict[str, Any], dict[str, Points]]:
        """The result, and the corners of each distinct rule's curve."""
        self._check()
        n = len(self.rows)
        seed = derive_seed(self.seed, "bootstrap")
        small = self.rows.probabilities.size <= MOST_RESAMPLED_CELLS
        noise = Bootstrap(n, self.replicates, seed) if small else NormalLimit(self.replicates, seed)
        ha = Curve(scored(RULES["ha"], self.rows, self.seed), overwrite=True).points
        results: dict[str, dict[str, Any]] = {}
        curves: dict[str, Points] = {}
        for name, rule in self.rules.items():
            twins = (other for other in curves if replace(self.rules[other], name=name) == rule)
            if rule.kind == "utility":
                results[name] = {**_NO_AREAS, "point": self._utility_point(rule, ha)}
            elif twin := next(twins, None):
                results[name] = {**results[twin], "same_as": twin}
            else:
                results[name], curves[name] = self._nested(rule, noise, ha)
        errors = int(np.count_nonzero(true_ranks(self.rows.probabilities, self.rows.labels) > 1))
        areas = {name: results[name]["nauc"] for name in curves}
        replicates = noise.replicates(areas)
        best, standings = leader(areas, replicates, errors)
        for name, result in results.items():
            if (ranked_as := result.get("same_as", name)) in curves:
                result["nauc_interval"] = np.minimum(interval(replicates[ranked_as]), 1)
                result.update(standings.get(ranked_as, {}))
        summary = {"rows": n, "classes": list(self.rows.classes), "accuracy": (n - errors) / n}
        return plain({**summary, "method": noise.method, "best": best, "rules": results}), curves

    def _check(self) -> None:
        c = len(self.rows.classes)
        size, count = self.mean_size, self.replicates
        if not (isinstance(size, Real) and 1 <= size <= c):
            raise InputError(f"The mean size must be from 1 to {c}, not {size!r}.")
        if not (isinstance(count, Integral) and count >= _FEWEST_REPLICATES):
            raise InputError(f"Use {_FEWEST_REPLICATES} replicates or more, not {count!r}.")

    def _nested(
        self, rule: Rule, noise: Bootstrap | NormalLimit, ha: Points
    ) -> tuple[dict[str, Any], Points]:
        scores, result = self._scored(rule)
        noise.add(rule.name, scores)
        result["at_mean_size"] = self._at_mean_size(scores)
        curve = Curve(scores, overwrite=True)
        result = {
            **{area: getattr(curve, area) for area in _NO_AREAS},
            "coverage_at_size": {f"{s:g}": float(curve.coverage_at_size(s)) for s in MEAN_SIZES},
            **result,
        }
        if self.goals:
            result["calibrated"] = [self._calibrated(rule, g, curve, ha) for g in self.goals]
        return result, curve.points

    def _scored(self, rule: Rule) -> tuple[ScoredRows, dict[str, Any]]:
        """The rule's scores, and the results that must not be read from them."""
        if not lacks_lambda(rule):
            return scored(rule, self.rows, self.seed), {}
        pe = cross_fitted(rule, self.rows, self.seed)
        by_threshold = Curve(pe.raw, overwrite=True)
        return pe.aligned, {
            "nauc_grid": by_threshold.nauc_grid,
            "nauc_threshold": by_threshold.nauc_threshold,
            "lambdas": [lam if np.isfinite(lam) else str(lam) for lam in pe.lambdas],
        }

    def _at_mean_size(self, scores: ScoredRows) -> dict[str, Any]:
        """Ties are broken at random, or rules such as topk could not reach the common size."""
        cut = mean_size_cut(scores.scores, self.mean_size, break_ties=True)
        n = len(self.rows)
        draws = (np.random.default_rng(derive_seed(self.seed, "ties")).permutation(n) + 0.5) / n
        sizes = np.count_nonzero(cut.keeps(scores.scores, draws), axis=1)
        covered = cut.keeps(scores.true_scores[:, None], draws)[:, 0]
        return {"target": self.mean_size, **measure(sizes, covered, self.rows)}

    def _utility_point(self, rule: Rule, ha: Points) -> dict[str, Any]:
        point = measure(*scored(rule, self.rows, self.seed).sets_at(0.0), self.rows)
        return {**point, "ha_coverage": float(np.interp(point["mean_size"], *ha))}

    def _calibrated(self, rule: Rule, goal: Goal, curve: Curve, ha: Points) -> dict[str, Any]:
        """Score each fold's rows with the rule as tuned and calibrated on the other folds."""
        n, level = len(self.rows), goal.coverage or 0.0
        result = {"target": level, "mean_size_at_target": float(curve.size_at_coverage(level))}
        calibration = Calibration(rule, goal, break_ties=self.break_ties, seed=self.seed)
        sizes, covered = np.empty(n, dtype=np.intp), np.empty(n, dtype=bool)
        try:
            if n * (FOLDS - 1) // FOLDS < goal.rows_needed:
                raise TooFewRows
            for held in fold_masks(n, self.seed):
                sets = calibration.fit(self.rows.take(~held))[0].select(self.rows.take(held))
                sizes[held], covered[held] = sizes_and_covered(sets, self.rows.labels[held])
        except TooFewRows:
            warnings.warn(self._too_few(goal), InputWarning, stacklevel=2)
            return {**result, "coverage": None, "mean_size": None, "note": self._too_few(goal)}
        measured = measure(sizes, covered, self.rows)
        ha_size = first_reaching(*ha, np.array([measured["coverage"]]))[0]
        return {**result, **measured, "ha_mean_size": float(ha_size)}

    def _too_few(self, goal: Goal) -> str:
        total = -(-goal.rows_needed * FOLDS // (FOLDS - 1))
        each = " of each class" if goal.per_class else ""
        return (
            f"Too few rows: {describe_level(goal.coverage or 0.0, goal.confidence)} needs at least "
            f"{goal.rows_needed} calibration rows{each}, and so {total} here, where a fifth is "
            "held out. This level is left out."
        )
