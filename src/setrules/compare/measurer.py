"""One rule's figures on a table of posteriors, which also holds the rows that it learns from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, TooFewRows, warn
from setrules.base.intervals import TAIL
from setrules.base.seeds import derive_seed
from setrules.base.splits import FOLDS, count_groups, fold_masks, shuffled
from setrules.compare.evaluator import Evaluator, areas
from setrules.compare.sizes import SizeAtCoverage, level_of, size_at_coverage
from setrules.curves.bootstrap import Resamples
from setrules.curves.exact import AREAS, MEAN_SIZES, first_reaching
from setrules.curves.metrics import Sets, even_coverage
from setrules.curves.normal_limit import influences
from setrules.curves.outcomes import Nested, Outcome
from setrules.fitting.division import divide
from setrules.fitting.expectation import expectation, measure
from setrules.fitting.threshold.certificate import describe_level, warn_of_short_strata
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.threshold.scoring import Scoring
from setrules.fitting.threshold.target import Target
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule

Result = dict[str, Any]


class Measurement(NamedTuple):
    """What is known of a rule that has a curve.

    Attributes
    ----------
    figures : its entry in the result of `compare_rules`.
    area_spread : its area in each resample or, without resamples, each row's influence on the area.
    sizes : for each target, the size that ranks the rule, or None if there are too few rows.
    """

    figures: Result
    area_spread: Floats
    sizes: list[SizeAtCoverage | None]


@dataclass(frozen=True, kw_only=True)
class Measurer:
    """Measures rules on `rows`: over the whole curve, at `mean_size`, and at each of the `targets`.

    Whatever learns or sets a cut does so on four fifths of the rows, and is measured on the other.
    """

    rows: LabelledRows
    targets: Sequence[Target] = ()
    mean_size: float = 1.0
    break_ties: bool | None = None
    recalibrator: Recalibrator | None = None
    cross_fit: bool = False
    seed: int = 0

    @property
    def unit(self) -> str:
        """What counts as one independent draw."""
        return "rows" if self.rows.groups is None else "groups"

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.rows, self._folds, recalibrator=self.recalibrator)

    def with_curve(self, rule: Rule, resamples: Resamples | None) -> Measurement:
        """Measure a rule that has a threshold. One whose sets are not nested needs `resamples`."""
        outcome = self.evaluator.outcome(rule)
        area_spread = _area_spread(outcome, resamples)
        figures = self._curve_figures(outcome)
        sizes = []
        for target in self.targets:
            calibrated, size = self._at_target(rule, outcome, target)
            figures.setdefault("calibrated", []).append(calibrated)
            sizes.append(size)
        return Measurement(figures, area_spread, sizes)

    def without_curve(self, rule: Rule) -> Result:
        """The one point of a rule that has no threshold, and Ha's coverage at the same size."""
        point = self._set_figures(self.evaluator.only_sets(rule))
        point["ha_coverage"] = float(np.interp(point["mean_size"], *self._ha_curve))
        return {**dict.fromkeys(AREAS), "point": point}

    def _curve_figures(self, outcome: Outcome) -> Result:
        sets = self.evaluator.sets_within(outcome, self.mean_size, self._tie_draws)
        curve = outcome.curve
        mean_sizes, coverages = curve.points
        at_sizes = {f"{size:g}": float(curve.coverage_at_size(size)) for size in MEAN_SIZES}
        figures: Result = {
            **areas(outcome),
            "coverage_at_size": at_sizes,
            "at_mean_size": {"target": self.mean_size, **self._set_figures(sets)},
            "curve": {"mean_size": mean_sizes, "coverage": coverages},
        }
        for name, values in outcome.tuned.items():
            figures[name] = [_for_json(value) for value in values]
        return figures

    def _set_figures(self, sets: Sets) -> Result:
        """The metrics of these sets. Rows count alike, but a group is one draw in an interval."""
        n_classes = len(self.rows.classes)
        figures = measure(sets, n_classes) | even_coverage(sets, self._top_probabilities)
        groups = self.rows.groups
        if groups is not None:
            figures["coverage_interval"] = _grouped_interval(sets.covered, groups, most=1)
            figures["mean_size_interval"] = _grouped_interval(sets.sizes, groups, most=n_classes)
        return figures

    def _at_target(
        self, rule: Rule, outcome: Outcome, target: Target
    ) -> tuple[Result, SizeAtCoverage | None]:
        """The figures of the sets that `fit_rule` would give, and the size that ranks the rule."""
        level = level_of(target)
        on_curve = {
            "target": level,
            "mean_size_at_target": float(outcome.curve.size_at_coverage(level)),
        }
        try:
            self._require_rows(target)
            aimed = self._aimed(rule, outcome, target)
            draws = self._draws_if_exact(rule, aimed, target)
            if isinstance(outcome, Nested) and not self._needs_training_rows(rule):
                sets = self.evaluator.calibrated(aimed, target, self._fifths, draws)
            else:
                sets = self._refitted_sets(rule, target)
        except TooFewRows:
            note = self._too_few_rows(target)
            warn(note)
            return {**on_curve, "coverage": None, "mean_size": None, "note": note}, None
        ha_size = first_reaching(*self._ha_curve, levels=np.array([sets.covered.mean()]))[0]
        figures = {
            **on_curve,
            **expectation(sets, self.rows),
            **even_coverage(sets, self._top_probabilities, level),
            "ha_mean_size": float(ha_size),
        }
        return figures, size_at_coverage(aimed, self.rows, target, exact=draws is not None)

    def _require_rows(self, target: Target) -> None:
        units = count_groups(len(self.rows), self.rows.groups)
        units_for_cut = units * (FOLDS - 1) // FOLDS
        if units_for_cut < target.rows_needed:
            raise TooFewRows

    def _too_few_rows(self, target: Target) -> str:
        needed = target.rows_needed
        with_held_out = math.ceil(Fraction(needed * FOLDS, FOLDS - 1))
        of_each = " of each class" if target.per_class else ""
        if self.rows.by is not None:
            of_each += " in each subgroup"
        level = describe_level(level_of(target), target.confidence)
        return (
            f"Too few {self.unit}: {level} needs at least {needed} calibration {self.unit}"
            f"{of_each}, and so {with_held_out} here, where a fifth is held out. This level is "
            "left out."
        )

    def _aimed(self, rule: Rule, outcome: Outcome, target: Target) -> Nested:
        """The scores that the target would cut: a rule or a map may be tuned to its level."""
        follows_level = self._needs_training_rows(rule) or "coverage" in rule.needs
        was_tuned_otherwise = follows_level and rule.aim != target.aim
        if isinstance(outcome, Nested) and not was_tuned_otherwise:
            return outcome
        return self.evaluator.nested_outcome(rule.aimed_at(target.aim))

    def _needs_training_rows(self, rule: Rule) -> bool:
        return rule.learns or self.recalibrator is not None

    def _draws_if_exact(self, rule: Rule, outcome: Nested, target: Target) -> Floats | None:
        """The rows' draws, if `fit_rule` would take the exact cut on these scores."""
        scored = outcome.rows
        if target.per_class:
            scored = replace(scored, scores=outcome.by_column)
        scoring = Scoring(rule, self.rows, per_class=target.per_class, known=scored)
        cut, _ = target.chosen_cut(scoring, self.break_ties)
        warn_of_short_strata(scoring.strata, level_of(target), target.confidence, cut.mixes_ranks)
        return scoring.draws_for(cut)

    def _refitted_sets(self, rule: Rule, target: Target) -> Sets:
        """Each fifth's sets from the rule as `fit_rule` fits it on the other rows.

        The other rows' scores came from fits that saw this fifth, so they cannot set its cut.
        """
        goal = ThresholdGoal(
            rule=rule, target=target, break_ties=self.break_ties, cross_fit=self.cross_fit
        )
        mask = np.empty(self.rows.probabilities.shape, dtype=bool)
        for held in self._fifths:
            division = divide(goal, self.rows.take(~held), self.recalibrator)
            if division.shortage:
                warn(division.shortage)
            scoring = goal.scoring(division)
            cut, _ = goal.cut(scoring, division)
            held_rows = division.mapped(self.rows.take(held))
            mask[held] = ThresholdRule(scoring.rule, cut).select(held_rows)
        return Sets.from_mask(mask, self.rows.labels)

    def _folds(self, rule: Rule) -> Iterator[Fold]:
        """Each fifth of the rows, with as many of the others as the rule and the map can use."""
        if len(self._fifths) < 2 and rule.learns and not rule.fallback:
            raise InputError(
                f"The rule {rule.name} learns from other {self.unit}, and there is only one."
            )
        n_classes = len(self.rows.classes)
        enough = 0
        if rule.learns:
            enough = rule.enough_rows(n_classes)
        if self.recalibrator is not None:
            enough = max(enough, self.recalibrator.enough_rows(n_classes))
        order = shuffled(len(self.rows), derive_seed(self.seed, "tuning"))
        for held in self._fifths:
            others = order[~held[order]]
            training = self.rows.take(others[:enough])
            yield Fold(training=training, scored=self.rows.take(held), mask=held)

    @cached_property
    def _fifths(self) -> list[Bools]:
        return list(fold_masks(len(self.rows), self.seed, self.rows.groups))

    @cached_property
    def _tie_draws(self) -> Floats:
        """Evenly spread draws. Without them, rules such as topk could not reach `mean_size`."""
        n_rows = len(self.rows)
        generator = np.random.default_rng(derive_seed(self.seed, "ties"))
        return (generator.permutation(n_rows) + 0.5) / n_rows

    @cached_property
    def _top_probabilities(self) -> Floats:
        return self.rows.probabilities.max(axis=1)

    @cached_property
    def _ha_curve(self) -> tuple[Floats, Floats]:
        """The corners of the curve of Ha's rule. A separate evaluator lets go of its scores."""
        return Evaluator(self.rows, self._folds).ha.curve.points


def _area_spread(outcome: Outcome, resamples: Resamples | None) -> Floats:
    if resamples is None:
        assert isinstance(outcome, Nested)
        return influences(outcome.rows)
    if isinstance(outcome, Nested):
        return resamples.areas(outcome.rows)
    return outcome.resampled_areas(resamples)["nauc"]


def _grouped_interval(values: Bools | Ints, groups: Ints, most: float) -> Floats:
    """The normal 95% interval of a mean from 0 to `most`, where only groups are independent."""
    mean = values.mean()
    group_deviations = np.bincount(groups, weights=values - mean)
    half_width = -ndtri(TAIL) * np.linalg.norm(group_deviations) / len(values)
    return np.clip(np.array([mean - half_width, mean + half_width]), 0, most)


def _for_json(value: Any) -> Any:
    """JSON has no infinity, so that becomes text."""
    return str(value) if value in (np.inf, -np.inf) else value
