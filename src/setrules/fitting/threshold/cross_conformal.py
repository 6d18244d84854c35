"""Cross-conformal sets (Vovk 2015): every row both trains and calibrates, in different folds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError, TooFewRows
from setrules.base.splits import group_shares, rows_by_value
from setrules.base.wording import stated_percent
from setrules.fitting.goal import Division, Solution
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.certificate import rows_needed, weight_needed
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.rule import cut_draws
from setrules.fitting.threshold.scoring import Scoring
from setrules.inputs.arguments import checked_ids
from setrules.inputs.keys import Keys, as_texts, has_blanks, with_useful_ids
from setrules.inputs.new_rows import with_subgroups
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer

# Gives a text for each row that does not depend on any classifier. Draws are made from it.
Contents = Callable[[], Sequence[str]]


@dataclass(frozen=True)
class CrossConformal:
    """The calibration rows, with the true class's score under their own fold's classifier.

    With `tie_draws`, equal scores are ordered by their rows' draws.
    """

    rule: Rule
    rows: LabelledRows
    true_scores: Floats
    coverage: float
    per_class: bool
    tie_draws: Floats | None

    @classmethod
    def fit(cls, goal: ThresholdGoal, rows: LabelledRows, contents: Contents) -> Self:
        """`rows` have out-of-fold posteriors, and their folds numbered from 0."""
        rule = goal.rule
        breaks_ties = _breaks_ties(goal, rows)
        draws = breaks_ties or "draws" in rule.needs
        rows = with_useful_ids(rows, randomised=draws)
        keyed = replace(rows, ids=_draw_keys(contents, rows.ids) if draws else None)
        return cls(
            rule=rule,
            rows=rows,
            true_scores=scorer(rule).true_scores(keyed),
            coverage=goal.target.coverage or 0,
            per_class=goal.target.per_class,
            tie_draws=cut_draws(rule, keyed) if breaks_ties else None,
        )

    def select(self, by_fold: list[Rows], contents: Contents, ids: Keys, by: Keys) -> Bools:
        """The sets of new rows, from their posteriors under each fold's classifier."""
        keys = None
        if self.tie_draws is not None or "draws" in self.rule.needs:
            keys = _draw_keys(contents, self._needed_ids(ids, len(by_fold[0])))
        by_fold = [replace(rows, ids=keys) for rows in by_fold]
        draws = None if self.tie_draws is None else cut_draws(self.rule, by_fold[0])[:, None]
        places = np.array([_places(self.rule.scores(rows), draws) for rows in by_fold])
        sets = np.empty(places.shape[1:], dtype=bool)
        for new, old in self._subgroups(by_fold[0], by):
            if self.per_class:
                for column in range(len(self.rows.classes)):
                    of_class = old & (self.rows.labels == column)
                    sets[new, column] = self._keeps(places[:, new, column], of_class)
            else:
                sets[new] = self._keeps(places[:, new], old)
        return sets

    @property
    def proven_coverage(self) -> float:
        """1 - 2a - 2(1 - a)(K - 1)/(n + K), for K folds and a = 1 - coverage.

        The bound is that of Gasparin and Ramdas (2025). n counts the groups of the smallest class
        or subgroup that has a cut. One with too few for a cut is always covered.
        """
        needed = rows_needed(self.coverage)
        sizes = [stratum.units for stratum in Strata(self.rows, self.per_class).parts]
        n = min((size for size in sizes if size >= needed), default=needed)
        n_folds = len(np.unique(np.asarray(self.rows.folds)))
        alpha = 1 - self.coverage
        return max(1 - 2 * alpha - 2 * (1 - alpha) * (n_folds - 1) / (n + n_folds), 0.0)

    @property
    def guarantee(self) -> str:
        proven = math.floor(round(1000 * self.proven_coverage, 9)) / 1000
        return (
            f"The classifier's predict_set usually covers about {stated_percent(self.coverage)} "
            f"of new rows, but cross-conformal proves only {stated_percent(proven)}, for "
            "exchangeable rows in random folds. This rule alone, on one classifier's "
            "probabilities, guarantees nothing."
        )

    def _needed_ids(self, ids: Keys, n: int) -> NDArray[Any] | None:
        """The ids of new rows, if the calibration rows' draws came from theirs."""
        if self.rows.ids is None:
            return None
        texts = checked_ids(ids, n)
        if texts is None or has_blanks(texts):
            raise InputError(
                "This rule takes its random draws from each row's id, so every row needs one. "
                "Pass ids=, or fit without them."
            )
        return texts

    def _subgroups(self, rows: Rows, by: Keys) -> list[tuple[NDArray[Any], Bools]]:
        """The new rows of each subgroup, with a mask of its calibration rows."""
        old_by = self.rows.by
        known = None if old_by is None else set(old_by.tolist())
        new_by = with_subgroups(rows, by, known).by
        if new_by is None:
            return [(np.arange(len(rows)), np.full(len(self.rows), True))]
        return [(new, old_by == name) for name, new in rows_by_value(new_by).items()]

    def _keeps(self, places: NDArray[Any], old: Bools) -> Bools:
        """Keep a class while fewer than (n + 1) coverage of the n `old` rows score higher.

        Each is compared under its own fold's classifier. With one fold, this is a conformal cut.
        """
        folds = np.asarray(self.rows.folds)[old]
        true_places = _places(self.true_scores, self.tie_draws)[old]
        groups = self.rows.groups
        weights = np.ones(len(folds)) if groups is None else group_shares(groups[old])
        weight_above = np.zeros(places.shape[1:])
        for fold, new_places in enumerate(places):
            members = np.flatnonzero(folds == fold)
            best_first = members[np.argsort(true_places[members])]
            n_above = np.searchsorted(true_places[best_first], new_places)
            weight_above += np.r_[0, np.cumsum(weights[best_first])][n_above]
        return weight_above < weight_needed(round(weights.sum()), self.coverage)


def _breaks_ties(goal: ThresholdGoal, rows: LabelledRows) -> bool:
    """By default, whether one cut on all folds' rows would be the exact one."""
    if goal.break_ties is not None:
        return goal.break_ties
    try:
        cut, _ = goal.target.chosen_cut(Scoring(goal.rule, rows, goal.target.per_class), None)
    except TooFewRows:
        return False
    return cut.is_random


def _places(scores: Floats, draws: Floats | None) -> NDArray[Any]:
    """Values that sort by falling score and then by rising draw, as complex numbers can."""
    if draws is None:
        return -scores
    places = (-scores).astype(complex)
    places.imag = np.where(scores == np.inf, 0, draws)  # a forced top class is never dropped
    return places


def _draw_keys(contents: Contents, ids: NDArray[Any] | None) -> NDArray[Any]:
    """Ids from which each row gets one draw, the same under every fold's classifier.

    Draws from the posteriors would differ by fold, and their mean would make the sets too large.
    """
    if ids is None:
        return np.array(contents(), dtype=object)
    pairs = zip(contents(), as_texts(ids, len(ids), "ids"), strict=True)
    return np.array([f"{content} {name}" for content, name in pairs], dtype=object)


@dataclass(frozen=True, kw_only=True)
class PooledFolds(ThresholdGoal):
    """One rule from all folds' rows, for saving. It lacks their classifiers and so the promise."""

    asked: dict[str, Any]
    guarantee: str

    def fit(self, division: Division) -> Solution:
        return replace(super().fit(division), goal=self.asked, guarantee=self.guarantee)


def check_for_cv(goal: ThresholdGoal, recalibrates: bool) -> None:
    """Refuse the choices for which cross-conformal has no guarantee."""
    target = goal.target
    if target.coverage is None:
        raise InputError("cv needs a coverage as the goal.")
    choices = {
        "confidence": target.confidence,
        "cross_fit": goal.cross_fit,
    }
    for name, given in choices.items():
        if given:
            raise InputError(f"cv with {name} has no guarantee. Leave out one of them.")
    if goal.rule.learns or recalibrates:
        raise InputError(
            f"cv with a rule that learns or recalibrates, as {goal.rule.name} does here, has "
            "no guarantee: every row calibrates, so none is left to learn from."
        )
