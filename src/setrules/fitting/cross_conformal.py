"""Cross-conformal sets (Vovk 2015): every row both trains and calibrates, in different folds."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError, InputWarning
from setrules.base.wording import stated_percent
from setrules.fitting.checks import checked_ids, with_useful_ids
from setrules.fitting.guarantees import weight_needed
from setrules.fitting.keys import Keys
from setrules.fitting.new_rows import with_subgroups
from setrules.fitting.procedure import Procedure
from setrules.fitting.splits import group_shares, rows_by_value
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class CrossConformal:
    """The calibration rows, with the true class's score under their own fold's classifier."""

    rule: Rule
    rows: LabelledRows
    true_scores: Floats
    coverage: float
    per_class: bool

    @classmethod
    def fit(cls, procedure: Procedure, rows: LabelledRows) -> Self:
        """`rows` have out-of-fold posteriors, and their folds numbered from 0."""
        rule, goal = procedure.rule, procedure.goal
        rows = with_useful_ids(rows, "draws" in rule.needs)
        rule = replace(rule, draws=rule.draws.salted(rows.probabilities, rows.ids))
        return cls(rule, rows, rule.scored(rows).true_scores, goal.coverage or 0, goal.per_class)

    def select(self, by_fold: list[Rows], ids: Keys, by: Keys) -> Bools:
        """The sets of new rows, from their posteriors under each fold's classifier."""
        n, old_by = len(by_fold[0]), self.rows.by
        if self.rows.ids is not None and ids is None:
            message = "The calibration rows' draws came from their ids, which these rows lack."
            warnings.warn(message, InputWarning, stacklevel=3)
        own_ids = None if self.rows.ids is None else checked_ids(ids, n)
        by = with_subgroups(by_fold[0], by, None if old_by is None else set(old_by.tolist())).by
        scores = np.array([self.rule.scores(replace(rows, ids=own_ids)) for rows in by_fold])
        sets = np.empty(scores.shape[1:], dtype=bool)
        for name, new in ({"": np.arange(n)} if by is None else rows_by_value(by)).items():
            old = np.full(len(self.rows), True) if old_by is None else old_by == name
            if not self.per_class:
                sets[new] = self._keeps(scores[:, new], old)
                continue
            for j in range(scores.shape[-1]):
                sets[new, j] = self._keeps(scores[:, new, j], old & (self.rows.labels == j))
        return sets

    def _keeps(self, scores: Floats, old: Bools) -> Bools:
        """Keep a class while fewer than (n + 1) coverage of the n `old` rows score higher than it
        does under their own fold's classifier. With one fold, that is `conformal_cut`.
        """
        groups, folds = self.rows.groups, np.asarray(self.rows.folds)[old]
        weights = np.ones(len(folds)) if groups is None else group_shares(groups[old])
        falling, higher = -self.true_scores[old], np.zeros(scores.shape[1:])
        for fold, new in enumerate(scores):
            order = np.flatnonzero(folds == fold)[np.argsort(falling[folds == fold])]
            higher += np.r_[0, np.cumsum(weights[order])][np.searchsorted(falling[order], -new)]
        return higher < weight_needed(round(weights.sum()), self.coverage)

    @property
    def guarantee(self) -> str:
        asked, proven = (stated_percent(x) for x in (self.coverage, max(2 * self.coverage - 1, 0)))
        return (
            f"The classifier's predict_set usually covers about {asked} of new rows, but "
            f"cross-conformal proves only about {proven}, for exchangeable rows. This rule alone, "
            "on one classifier's probabilities, guarantees nothing."
        )


def check_for_cv(procedure: Procedure) -> None:
    """Refuse the choices for which cross-conformal has no guarantee."""
    goal, rule = procedure.goal, procedure.rule
    if goal.coverage is None:
        raise InputError("cv needs a coverage as the goal.")
    for name, given in (("confidence", goal.confidence), ("break_ties", procedure.break_ties)):
        if given:
            raise InputError(f"cv with {name} has no guarantee. Leave out one of them.")
    if rule.learns:
        raise InputError(
            f"cv with a rule that learns or recalibrates, as {rule.name} does here, has no "
            "guarantee: every row calibrates, so none is left to learn from."
        )
