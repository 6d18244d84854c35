"""The one evaluator of rules on labelled rows. `compare_rules` and the studies both use it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.metrics import Sets
from setrules.curves.outcomes import Nested, NotNested, Outcome
from setrules.curves.points import REFINED_THRESHOLDS
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.cuts import mean_size_cut
from setrules.fitting.threshold.target import Target
from setrules.rules.builtin.papers import ha
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule

logger = logging.getLogger(__name__)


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
            return rule.cross_fitted(self.rows, self._logged_folds(rule), self.grid)
        logger.info("Scoring with %s", rule.name)
        return rule.outcome(self.rows)

    def nested_outcome(self, rule: Rule) -> Nested:
        """For the scores that a guarantee cuts, even if the rule's own sets are not nested."""
        if rule.nested:
            outcome = self.outcome(rule)
        else:
            outcome = Rule.cross_fitted(rule, self.rows, self._logged_folds(rule), self.grid)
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
        scores = _leading_columns(outcome.rows.scores, mean_size)
        true_scores = outcome.rows.true_scores[:, None]
        cut = mean_size_cut(scores, mean_size, break_ties=tie_draws is not None)
        sizes = np.count_nonzero(cut.keeps(scores, tie_draws), axis=1)
        return Sets(sizes, cut.keeps(true_scores, tie_draws)[:, 0], self.rows.labels)

    def calibrated(
        self, outcome: Nested, goal: Target, parts: Iterable[Bools], tie_draws: Floats | None = None
    ) -> Sets:
        """The sets of each part of the rows, at the cut that the others give for a coverage."""
        n = len(self.rows)
        sizes, covered = np.empty(n, dtype=np.intp), np.empty(n, dtype=bool)
        # The cut reads only the true classes' scores, and only a cut per class needs the columns.
        rows = replace(self.rows, probabilities=np.empty((n, 0)))
        true = replace(outcome.rows, scores=rows.probabilities)
        for part in parts:
            own, others = (None if tie_draws is None else tie_draws[x] for x in (part, ~part))
            cuts = goal.guaranteed_cut(
                true.true_scores[~part], Strata(rows.take(~part), goal.per_class), others
            )
            cut = cuts.for_rows(rows.take(part).by)
            if goal.per_class:
                sets = Sets.from_mask(cut.keeps(outcome.by_column[part], own), rows.labels[part])
                sizes[part], covered[part] = sets.sizes, sets.covered
            else:
                sizes[part] = np.count_nonzero(cut.keeps(outcome.rows.scores[part], own), axis=1)
                covered[part] = cut.keeps(true.true_scores[part, None], own)[:, 0]
        return Sets(sizes, covered, rows.labels)

    def _logged_folds(self, rule: Rule) -> Iterator[Fold]:
        for number, fold in enumerate(self.folds(rule), 1):
            logger.info("Fitting %s, fold %d", rule.name, number)
            yield fold
        logger.info("Pooling the folds of %s", rule.name)


def _leading_columns(scores: Floats, mean_size: float) -> Floats:
    """Of scores that fall along each row, the columns that a cut at this mean size can reach."""
    head = scores[:, : int(mean_size) + 1]
    if 10 * head.size > scores.size or head[:, 1:].max(initial=0) == np.inf:
        return scores
    # The head alone fills the sets at this cut, so the cut of all columns is no lower.
    lowest_cut = mean_size_cut(head, mean_size).threshold
    last = np.flatnonzero(scores.max(axis=0) >= lowest_cut)[-1]
    return scores[:, : max(head.shape[1], last + 1)]


def areas(outcome: Outcome) -> dict[str, float]:
    by_threshold = outcome.by_threshold.curve
    return {
        "nauc": float(outcome.curve.nauc),
        "nauc_grid": float(by_threshold.nauc_grid),
        "nauc_threshold": float(by_threshold.nauc_threshold),
    }
