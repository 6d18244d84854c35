"""Several rules on one table of posteriors, which also holds the rows that they learn from."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.intervals import TAIL
from setrules.base.seeds import derive_seed
from setrules.base.splits import FOLDS, count_groups, fold_masks, shuffled
from setrules.compare.best import Criterion, Standings, best_rule, by_area, by_size, no_leader
from setrules.compare.evaluator import Evaluator, areas
from setrules.compare.sizes import SizeAtCoverage, size_at_coverage
from setrules.curves.bootstrap import Resamples, interval
from setrules.curves.exact import AREAS, MEAN_SIZES, first_reaching
from setrules.curves.metrics import Sets, even_coverage
from setrules.curves.normal_limit import influences, normal_noise
from setrules.curves.outcomes import Nested, Outcome
from setrules.fitting.division import divide
from setrules.fitting.expectation import expectation, measure
from setrules.fitting.threshold.certificate import describe_level, warn_of_short_strata
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.target import Target
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.registry import are_same
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule

logger = logging.getLogger(__name__)

MOST_RESAMPLED_CELLS = 50_000
MARGIN = 0.01
_MANY_EMPTY = 0.005  # a share of empty sets that a verdict should own up to

Result = dict[str, Any]
Sizes = dict[str, SizeAtCoverage]  # by rule, at one level


@dataclass(frozen=True)
class Comparison:
    """Rules are scored one at a time, so that only one rule's scores are in memory."""

    rows: LabelledRows
    rules: Sequence[Rule]
    mean_size: float
    targets: Sequence[Target]
    break_ties: bool | None
    replicates: int
    seed: int
    margin: float = MARGIN
    recalibrator: Recalibrator | None = None
    cross_fit: bool = False

    def run(self, title: str = "Comparing") -> tuple[Result, list[Sizes]]:
        """What `compare_rules` returns, with each `curve`, and the sizes at each goal's level.

        The `title` begins each message of progress.
        """
        n, groups = len(self.rows), self.rows.groups
        large = self.rows.probabilities.size > MOST_RESAMPLED_CELLS
        by_limit = large and all(rule.nested for rule in self.rules)
        resamples = None if by_limit else Resamples(n, self.replicates, self._draws_seed, groups)
        replicates: dict[str, Floats] = {}
        sizes: list[Sizes] = [{} for _ in self.targets]
        results: dict[str, Result] = {}
        distinct: list[Rule] = []
        for number, rule in enumerate(self.rules, 1):
            logger.info("%s: %s, rule %d of %d", title, rule.name, number, len(self.rules))
            if not rule.has_threshold:
                results[rule.name] = {**dict.fromkeys(AREAS), "point": self._point(rule)}
            elif twin := next((other for other in distinct if are_same(rule, other)), None):
                results[rule.name] = {"same_as": twin.name}
            else:
                distinct.append(rule)
                results[rule.name], replicates[rule.name] = self._measured(rule, resamples, sizes)
        ranked = {rule.name: results[rule.name] for rule in distinct}
        if by_limit and ranked:
            noise = normal_noise([*replicates.values()], self.replicates, self._draws_seed, groups)
            replicates = {x: ranked[x]["nauc"] + own for x, own in zip(ranked, noise, strict=True)}
        verdicts = self._verdicts(ranked, replicates, sizes)
        return {
            "rows": n,
            **({} if groups is None else {"groups": count_groups(n, groups)}),
            "classes": list(self.rows.classes),
            "accuracy": float(self.rows.correct.mean()),
            "method": "normal limit of the bootstrap" if by_limit else "bootstrap",
            **verdicts,
            "rules": {name: results[x.get("same_as", name)] | x for name, x in results.items()},
        }, sizes

    def size_criterion(self, target: Target, sizes: Collection[SizeAtCoverage]) -> Criterion:
        return by_size(target.coverage or 0.0, self.margin, sizes, self._unit)

    def size_replicates(self, sizes: Sequence[SizeAtCoverage]) -> tuple[Floats, Floats]:
        """Minus the logarithms of k sizes on these rows, and paired replicates (k, b) of those."""
        values, influence = -np.log([x.size for x in sizes]), [x.influences for x in sizes]
        noise = normal_noise(influence, self.replicates, self._draws_seed, self.rows.groups)
        return values, values[:, None] - noise

    def _verdicts(self, ranked: Result, areas: Mapping[str, Floats], sizes: list[Sizes]) -> Result:
        """The first level that has rows enough decides the ranks, or else the area does."""
        on_area = self._rank_by_area(ranked, areas)
        levels = [self._rank_by_size(ranked, level, own) for level, own in enumerate(sizes)]
        best, standings = next((level for level in levels if level[1]), on_area)
        for name, standing in standings.items():
            ranked[name].update(standing)
        if not levels:
            return {"best": best}
        by_coverage = [level[0] for level in levels]
        return {"best": best, "best_by_area": on_area[0], "best_by_coverage": by_coverage}

    def _rank_by_area(
        self, ranked: Result, replicates: Mapping[str, Floats]
    ) -> tuple[Result, Standings]:
        for name, result in ranked.items():
            result["nauc_interval"] = np.minimum(interval(replicates[name]), 1)
        wrong, naucs = ~self.rows.correct, {name: x["nauc"] for name, x in ranked.items()}
        groups = None if self.rows.groups is None else self.rows.groups[wrong]
        errors = count_groups(int(wrong.sum()), groups)
        criterion = by_area(max(naucs.values(), default=1), self.margin, errors, self._unit)
        if ranked and errors:
            return best_rule(naucs, replicates, criterion)
        cause = "no rule with a curve was compared" if errors else "the classifier makes no error"
        return no_leader(f"The areas are undefined: {cause}.", rule=None, **criterion.keys), {}

    def _rank_by_size(self, ranked: Result, level: int, sizes: Sizes) -> tuple[Result, Standings]:
        criterion = self.size_criterion(self.targets[level], sizes.values())
        if not sizes:
            verdict = f"No rule has a {criterion.noun} on these rows."
            return no_leader(verdict, rule=None, **criterion.keys), {}
        values, replicates = (
            dict(zip(sizes, x, strict=True)) for x in self.size_replicates([*sizes.values()])
        )
        best, standings = best_rule(values, replicates, criterion)
        for name, size in sizes.items():
            ends = np.clip(np.exp(interval(-replicates[name])), size.least, len(self.rows.classes))
            own = {"size_at_coverage": size.size, "size_at_coverage_interval": ends}
            ranked[name]["calibrated"][level].update(own | standings[name])
        if (empty := ranked[best["rule"]]["calibrated"][level]["empty"]) >= _MANY_EMPTY:
            best["verdict"] += (
                f" {empty:.1%} of the sets of {best['rule']} are empty, which --keep-top forbids."
            )
        return best, standings

    @property
    def _draws_seed(self) -> int:
        return derive_seed(self.seed, "bootstrap")

    @property
    def _unit(self) -> str:
        return "rows" if self.rows.groups is None else "groups"

    @cached_property
    def _top(self) -> Floats:
        return self.rows.probabilities.max(axis=1)

    @cached_property
    def _parts(self) -> list[Bools]:
        return list(fold_masks(len(self.rows), self.seed, self.rows.groups))

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.rows, self._folds, recalibrator=self.recalibrator)

    @cached_property
    def _ha(self) -> tuple[Floats, Floats]:
        """Only the corners are kept: an evaluator of its own lets go of the scores."""
        return Evaluator(self.rows, self._folds).ha.curve.points

    def _folds(self, rule: Rule) -> Iterator[Fold]:
        """Each fifth of the rows is scored by a fit on the others."""
        if len(self._parts) < 2 and rule.learns and not rule.fallback:
            raise InputError(
                f"The rule {rule.name} learns from other {self._unit}, and there is only one."
            )
        order = shuffled(len(self.rows), derive_seed(self.seed, "tuning"))
        learners = [rule] if rule.learns else []
        enough = max(
            part.enough_rows(len(self.rows.classes))
            for part in (*learners, self.recalibrator)
            if part
        )
        for held in self._parts:
            training = order[~held[order]][:enough]
            yield Fold(self.rows.take(training), self.rows.take(held), held)

    def _measured(
        self, rule: Rule, resamples: Resamples | None, sizes: list[Sizes]
    ) -> tuple[Result, Floats]:
        """The rule's figures, and its area in each resample or else each row's influence on it.

        Its size at each level that has rows enough is added to `sizes`.
        """
        outcome, n = self._evaluator.outcome(rule), len(self.rows)
        if isinstance(outcome, Nested):
            noise = resamples.areas(outcome.rows) if resamples else influences(outcome.rows)
        elif resamples:
            noise = outcome.resampled_areas(resamples)["nauc"]
        # Ties are broken at random, or rules such as topk could not reach the common size.
        draws = (np.random.default_rng(derive_seed(self.seed, "ties")).permutation(n) + 0.5) / n
        sets = self._evaluator.sets_within(outcome, self.mean_size, draws)
        curve = outcome.curve
        result: Result = {
            **areas(outcome),
            "coverage_at_size": {f"{s:g}": float(curve.coverage_at_size(s)) for s in MEAN_SIZES},
            "at_mean_size": {"target": self.mean_size, **self._measure(sets)},
            "curve": dict(zip(("mean_size", "coverage"), curve.points, strict=True)),
        }
        for key, values in outcome.tuned.items():
            result[key] = [
                str(x) if x in (np.inf, -np.inf) else x for x in values
            ]  # JSON has no infinity
        for target, at_level in zip(self.targets, sizes, strict=True):
            calibrated, size = self._at_level(rule, outcome, target)
            result.setdefault("calibrated", []).append(calibrated)
            if size:
                at_level[rule.name] = size
        return result, noise

    def _aimed(self, rule: Rule, outcome: Outcome, target: Target) -> Nested:
        """The scores that the goal would cut: a rule that learns may be tuned to the level."""
        follows_level = self._is_fitted(rule) or "coverage" in rule.needs
        if isinstance(outcome, Nested) and not (follows_level and rule.aim != target.aim):
            return outcome
        return self._evaluator.nested_outcome(rule.aimed_at(target.aim))

    def _is_fitted(self, rule: Rule) -> bool:
        """Whether the rule's scores depend on training rows, through itself or through a map."""
        return rule.learns or self.recalibrator is not None

    def _point(self, rule: Rule) -> Result:
        point = self._measure(self._evaluator.only_sets(rule))
        return {**point, "ha_coverage": float(np.interp(point["mean_size"], *self._ha))}

    def _at_level(
        self, rule: Rule, outcome: Outcome, target: Target
    ) -> tuple[Result, SizeAtCoverage | None]:
        """The figures of the sets that `fit_rule` would give, and the size that ranks the rule."""
        level = target.coverage or 0.0
        at_target = float(outcome.curve.size_at_coverage(level))
        result = {"target": level, "mean_size_at_target": at_target}
        try:
            units = count_groups(len(self.rows), self.rows.groups)
            if units * (FOLDS - 1) // FOLDS < target.rows_needed:
                raise TooFewRows
            aimed = self._aimed(rule, outcome, target)
            draws = self._draws_if_exact(rule, aimed, target)
            if isinstance(outcome, Nested) and not self._is_fitted(rule):
                sets = self._evaluator.calibrated(aimed, target, self._parts, draws)
            else:
                sets = self._refitted(rule, target)
        except TooFewRows:
            note = _too_few(target, self._unit, self.rows.by is not None)
            warn(note)
            return {**result, "coverage": None, "mean_size": None, "note": note}, None
        measured = expectation(sets, self.rows) | even_coverage(sets, self._top, level)
        ha_size = first_reaching(*self._ha, np.array([sets.covered.mean()]))[0]
        size = size_at_coverage(aimed, self.rows, target, exact=draws is not None)
        return {**result, **measured, "ha_mean_size": float(ha_size)}, size

    def _draws_if_exact(self, rule: Rule, outcome: Nested, target: Target) -> Floats | None:
        """The rows' draws, if `fit_rule` would take the exact cut on these scores."""
        scores = outcome.rows
        if target.per_class:
            scores = replace(scores, scores=outcome.by_column)
        scoring = Scoring(rule, self.rows, target.per_class, known=scores)
        cut, _ = target.chosen_cut(scoring, self.break_ties)
        warn_of_short_strata(
            scoring.strata, target.coverage or 0.0, target.confidence, cut.mixes_ranks
        )
        return scoring.draws_for(cut)

    def _refitted(self, rule: Rule, target: Target) -> Sets:
        """Each fifth's sets from the rule as `fit_rule` fits it on the other rows.

        The other rows' scores came from fits that saw this fifth, so they cannot set its cut.
        """
        asked = ThresholdGoal(
            rule=rule, target=target, break_ties=self.break_ties, cross_fit=self.cross_fit
        )
        mask = np.empty(self.rows.probabilities.shape, dtype=bool)
        for held in self._parts:
            division = divide(asked, self.rows.take(~held), self.recalibrator)
            if division.shortage:
                warn(division.shortage)
            scoring = asked.scoring(division)
            cut, _ = asked.cut(scoring, division)
            scored = division.mapped(self.rows.take(held))
            mask[held] = ThresholdRule(scoring.rule, cut).select(scored)
        return Sets.from_mask(mask, self.rows.labels)

    def _measure(self, sets: Sets) -> Result:
        """As on a curve, every row counts alike. But a group is one draw in an interval."""
        measured = measure(sets, len(self.rows.classes)) | even_coverage(sets, self._top)
        if (groups := self.rows.groups) is not None:
            means = {
                "coverage": (sets.covered, 1),
                "mean_size": (sets.sizes, len(self.rows.classes)),
            }
            for key, (x, most) in means.items():
                half = ndtri(TAIL) * np.linalg.norm(np.bincount(groups, x - x.mean())) / len(x)
                measured[f"{key}_interval"] = np.clip(x.mean() + np.array([half, -half]), 0, most)
        return measured


def _too_few(target: Target, unit: str, by: bool) -> str:
    total = -(-target.rows_needed * FOLDS // (FOLDS - 1))
    each = " of each class" if target.per_class else ""
    if by:
        each += " in each subgroup"
    level = describe_level(target.coverage or 0.0, target.confidence)
    return (
        f"Too few {unit}: {level} needs at least {target.rows_needed} calibration {unit}{each}, "
        f"and so {total} here, where a fifth is held out. This level is left out."
    )
