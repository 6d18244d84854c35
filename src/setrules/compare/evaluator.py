"""The one evaluator of rules on labelled rows. `compare_rules` and the studies both use it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.compare.folds import behind_maps, by_folds
from setrules.curves.metrics import Sets
from setrules.curves.outcomes import Nested, NotNested, Outcome
from setrules.curves.points import REFINED_THRESHOLDS
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.cuts import mean_size_cut
from setrules.fitting.threshold.target import Target
from setrules.rules.builtin.papers import ha
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluator:
    """Scores `rows`. `folds` gives the training rows of a rule that learns, and of any map.

    A rule whose sets are not nested is applied at the thresholds of `grid`.
    """

    rows: LabelledRows
    folds: Callable[[Rule], Iterable[Fold]]
    grid: Floats = field(default_factory=REFINED_THRESHOLDS.copy)
    recalibrator: Recalibrator | None = None

    def outcome(self, rule: Rule) -> Outcome:
        return self._outcome(rule, self.grid)

    def nested_outcome(self, rule: Rule) -> Nested:
        """For the scores that a guarantee cuts, even if the rule's own sets are not nested."""
        outcome = self._outcome(rule, grid=None)
        assert isinstance(outcome, Nested)
        return outcome

    @cached_property
    def ha(self) -> Nested:
        """Ha's rule, beside which the others are measured."""
        return scorer(resolve_rule(ha)).outcome(self.rows)

    def only_sets(self, rule: Rule) -> Sets:
        """The sets of a rule that has no threshold."""
        sizes, covered = self.nested_outcome(rule).rows.sets_at(0.0)
        return Sets(sizes, covered, self.rows.labels)

    def sets_within(
        self, outcome: Outcome, mean_size: float, tie_draws: Floats | None = None
    ) -> Sets:
        """The sets that cover most within this mean size. Draws break ties, and so reach it."""
        if isinstance(outcome, NotNested):
            is_within = outcome.curve.sizes <= mean_size
            best_threshold = np.argmax(np.where(is_within, outcome.curve.coverages, -1))
            sizes = outcome.sizes[best_threshold].astype(np.intp)
            return Sets(sizes, covered=sizes >= outcome.ranks, labels=self.rows.labels)
        scores = outcome.rows.scores
        true_scores = outcome.rows.true_scores[:, None]
        cut = mean_size_cut(scores, mean_size, break_ties=tie_draws is not None)
        sizes = np.count_nonzero(cut.keeps(scores, tie_draws), axis=1)
        covered = cut.keeps(true_scores, tie_draws)[:, 0]
        return Sets(sizes, covered, self.rows.labels)

    def calibrated(
        self,
        outcome: Nested,
        target: Target,
        parts: Iterable[Bools],
        tie_draws: Floats | None = None,
    ) -> Sets:
        """The sets of each part of the rows, at the cut that the others give for a coverage."""
        sizes = np.empty(len(self.rows), dtype=np.intp)
        covered = np.empty(len(self.rows), dtype=bool)
        true_scores = outcome.rows.true_scores
        scores = outcome.by_column if target.per_class else outcome.rows.scores
        # Only labels, groups and subgroups are read, so the posteriors need not be copied.
        bare_rows = replace(self.rows, probabilities=np.empty((len(self.rows), 0)))

        def draws_of(mask: Bools) -> Floats | None:
            return None if tie_draws is None else tie_draws[mask]

        for held in parts:
            strata = Strata(bare_rows.take(~held), target.per_class)
            cuts = target.guaranteed_cut(true_scores[~held], strata, draws_of(~held))
            held_rows = bare_rows.take(held)
            lowest_kept = cuts.for_rows(held_rows.by).lowest(draws_of(held))
            kept = scores[held] >= lowest_kept
            sizes[held] = np.count_nonzero(kept, axis=1)
            true_cells = (np.arange(len(kept)), held_rows.labels)
            true_class_cuts = np.broadcast_to(lowest_kept, kept.shape)[true_cells]
            covered[held] = true_scores[held] >= true_class_cuts
        return Sets(sizes, covered, self.rows.labels)

    def _outcome(self, rule: Rule, grid: Floats | None) -> Outcome:
        logger.info("Scoring with %s", rule.name)
        folds = self._logged_folds(rule)
        if self.recalibrator:
            return behind_maps(rule, self.rows, folds, grid, self.recalibrator)
        return by_folds(rule, self.rows, folds, grid)

    def _logged_folds(self, rule: Rule) -> Iterator[Fold]:
        for number, fold in enumerate(self.folds(rule), 1):
            logger.info("Fitting %s, fold %d", rule.name, number)
            yield fold
        logger.info("Pooling the folds of %s", rule.name)


def areas(outcome: Outcome) -> dict[str, float]:
    by_threshold = outcome.by_threshold.curve
    return {
        "nauc": float(outcome.curve.nauc),
        "nauc_grid": float(by_threshold.nauc_grid),
        "nauc_threshold": float(by_threshold.nauc_threshold),
    }
