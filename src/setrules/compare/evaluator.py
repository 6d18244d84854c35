"""The one evaluator of rules on labelled rows. `compare_rules` and the studies both use it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.metrics import Sets
from setrules.curves.outcomes import Nested, NotNested, Outcome
from setrules.curves.points import REFINED_THRESHOLDS
from setrules.fitting.cuts import mean_size_cut
from setrules.fitting.goals import Goal
from setrules.rules.builtin.papers import ha
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class Evaluator:
    """Scores `rows`. For a rule that learns, `folds` says where the training rows come from.

    A rule whose sets are not nested is applied at the thresholds of `grid`.
    """

    rows: LabelledRows
    folds: Callable[[Rule], Iterable[Fold]]
    grid: Floats = field(default_factory=REFINED_THRESHOLDS.copy)

    def outcome(self, rule: Rule) -> Outcome:
        if rule.learns:
            return rule.cross_fitted(self.rows, self.folds(rule), self.grid)
        return rule.outcome(self.rows)

    def nested_outcome(self, rule: Rule) -> Nested:
        """For the scores that a guarantee cuts, even if the rule's own sets are not nested."""
        if rule.nested:
            outcome = self.outcome(rule)
        else:
            outcome = Rule.cross_fitted(rule, self.rows, self.folds(rule), self.grid)
        assert isinstance(outcome, Nested)
        return outcome

    @cached_property
    def ha(self) -> Nested:
        """Ha's rule, beside which the others are measured."""
        return resolve_rule(ha).outcome(self.rows)

    def only_sets(self, rule: Rule) -> Sets:
        """The sets of a rule that has no threshold."""
        return Sets(*self.nested_outcome(rule).rows.sets_at(0.0), self.rows.labels)

    def sets_within(
        self, outcome: Outcome, mean_size: float, tie_draws: Floats | None = None
    ) -> Sets:
        """The sets that cover most within this mean size. Draws break ties, and so reach it."""
        if isinstance(outcome, NotNested):
            within = np.where(outcome.curve.sizes <= mean_size, outcome.curve.coverages, -1)
            sizes = outcome.sizes[np.argmax(within)].astype(np.intp)
            return Sets(sizes, sizes >= outcome.ranks, self.rows.labels)
        scores, true_scores = outcome.rows.scores, outcome.rows.true_scores[:, None]
        cut = mean_size_cut(scores, mean_size, break_ties=tie_draws is not None)
        sizes = np.count_nonzero(cut.keeps(scores, tie_draws), axis=1)
        return Sets(sizes, cut.keeps(true_scores, tie_draws)[:, 0], self.rows.labels)

    def calibrated(
        self, outcome: Nested, goal: Goal, parts: Iterable[Bools], tie_draws: Floats | None = None
    ) -> Sets:
        """The sets of each part of the rows, at the cut that the other rows give for the goal."""
        mask = np.empty(self.rows.probabilities.shape, dtype=bool)
        rows = replace(self.rows, probabilities=np.empty((len(mask), 0)))  # a cut reads none
        for part in parts:
            own, others = (None if tie_draws is None else tie_draws[x] for x in (part, ~part))
            cut = goal.calibrated_cut(outcome.rows.take(~part), rows.take(~part), others)
            mask[part] = cut.for_rows(rows.take(part).by).keeps(outcome.by_column[part], own)
        return Sets.from_mask(mask, rows.labels)


def areas(outcome: Outcome) -> dict[str, float]:
    by_threshold = outcome.by_threshold.curve
    return {
        "nauc": float(outcome.curve.nauc),
        "nauc_grid": float(by_threshold.nauc_grid),
        "nauc_threshold": float(by_threshold.nauc_threshold),
    }
