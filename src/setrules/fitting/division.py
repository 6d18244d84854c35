"""Dividing the calibration rows between what is learned and the cut.

A map or a rule that learns takes a random third of the rows at most, and both take the same third.
The cut is set on the others, since rows that were learned from would void a guarantee.
Cross-fitting gives up that guarantee, and divides nothing.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from setrules.base.arrays import Bools
from setrules.base.errors import TooFewRows
from setrules.base.splits import count_groups, split_off
from setrules.fitting.goal import Division, Goal
from setrules.inputs.reader import with_map
from setrules.rules.recalibration.choice import TOO_FEW_ROWS, Recalibrator
from setrules.rules.recalibration.maps import NO_MAP
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS

_FEWEST_TIED_ROWS = 5
_LEAST_TIED_SHARE = 0.005


def divide(goal: Goal, rows: LabelledRows, recalibrator: Recalibrator | None) -> Division:
    """Set rows aside for the map and for the goal's learner, and fit the map."""
    if goal.cross_fit:
        return _cross_fitted(goal, rows, recalibrator)
    learner = goal.learner
    if learner is None and recalibrator is None:
        return Division(rows=rows, cutting=rows)
    n_classes = len(rows.classes)
    wanted = max(part.enough_rows(n_classes) for part in (learner, recalibrator) if part)
    units = count_groups(len(rows), rows.groups)
    units_wanted = math.ceil(Fraction(wanted * units, len(rows)))
    units_beyond_the_goal = units - goal.rows_needed
    spare = min(units // 3, units_wanted, units_beyond_the_goal)
    taught, rest = split_off(len(rows), max(spare, 0), goal.seed, rows.groups)
    taught = taught[rows.labels[taught] < n_classes]  # a row of no class teaches nothing
    cutting = rows.take(rest)
    is_enough = len(taught) >= FEWEST_TUNING_ROWS and goal.can_do_with(cutting, rows)
    if not is_enough and can_do_without_learning(goal):
        return undivided(goal, rows, recalibrator)
    if learner and spare < 1:
        raise TooFewRows(
            f"Too few rows: {learner.name} learns from up to a third of them, and this goal needs "
            f"at least {goal.rows_needed} others. There are {units}."
        )
    return taught_by(rows.take(taught), goal, rows, cutting, recalibrator)


def taught_by(
    teaching: LabelledRows,
    goal: Goal,
    rows: LabelledRows,
    cutting: LabelledRows,
    recalibrator: Recalibrator | None,
) -> Division:
    """The division in which these rows teach. They may come from outside the calibration rows."""
    if recalibrator is None:
        return Division(
            rows=rows, teaching=teaching, cutting=cutting, taught=teaching.probabilities
        )
    map_ = recalibrator.fit(teaching, goal.aim)
    for_learner = None
    if goal.learner:
        enough = goal.learner.enough_rows(len(rows.classes))
        for_learner = with_map(teaching.at_most(enough), map_)
    cutting = with_map(cutting, map_, goal.needs.rounds_mapped)
    taught = teaching.probabilities if goal.learner or map_ != NO_MAP else None
    return Division(rows=rows, map=map_, teaching=for_learner, cutting=cutting, taught=taught)


def _cross_fitted(goal: Goal, rows: LabelledRows, recalibrator: Recalibrator | None) -> Division:
    found = (recalibrator or Recalibrator("none")).cross_fit(rows, goal.aim)
    probabilities = found.probabilities
    # Each fold's map would give a large tie another score, and the saved map a fourth, so that a
    # cut within the tie would miss it. No one row moves such a score, so it needs no folds.
    tied = _in_large_ties(rows)
    if tied.any() and found.map != NO_MAP:
        probabilities = probabilities.copy()
        probabilities[tied] = found.map(rows.probabilities[tied])
    cutting = replace(
        rows, probabilities=probabilities, unmapped=rows.probabilities, folds=found.folds
    )
    return Division(
        rows=rows,
        map=found.map if recalibrator else None,
        cutting=cutting,
        taught=rows.probabilities if goal.learner or found.map != NO_MAP else None,
        cross_fitted=True,
        map_was_chosen=found.chosen_among_several,
    )


def _in_large_ties(rows: LabelledRows) -> Bools:
    """Mark the rows that share both their top and their true class's posterior with many."""
    of_true_class = rows.probabilities[np.arange(len(rows)), rows.labels]
    pairs = of_true_class + 1j * rows.probabilities.max(axis=1)
    _, pair_of_row, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    return counts[pair_of_row] >= max(_FEWEST_TIED_ROWS, _LEAST_TIED_SHARE * len(rows))


def can_do_without_learning(goal: Goal) -> bool:
    return goal.learner is None or goal.learner.fallback is not None


def undivided(goal: Goal, rows: LabelledRows, recalibrator: Recalibrator | None) -> Division:
    """All rows for the cut, with no map and no tuning."""
    given_up = []
    if recalibrator:
        given_up.append(TOO_FEW_ROWS)
    if goal.learner and goal.learner.fallback:
        untuned = goal.learner.fallback
        values = ", ".join(f"{name} = {value}" for name, value in untuned.given.items())
        given_up.append(
            f"There are too few rows to spare for tuning {untuned.name}. It gets {values}."
        )
    map_ = NO_MAP if recalibrator else None
    cutting = with_map(rows, map_, goal.needs.rounds_mapped)
    return Division(rows=rows, map=map_, cutting=cutting, shortage=" ".join(given_up))
