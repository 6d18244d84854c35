"""The one way from a goal and labelled rows to a fitted rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setrules.base.errors import TooFewRows, warn
from setrules.fitting.division import can_do_without_learning, divide, taught_by, undivided
from setrules.fitting.fitted import FittedRule
from setrules.fitting.goal import Division, Goal, Solution
from setrules.fitting.taught_rows import TaughtRows
from setrules.inputs.keys import with_useful_ids
from setrules.inputs.reader import RowReader
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.rows import LabelledRows


def fit(
    goal: Goal,
    rows: LabelledRows,
    *,
    recalibrate: Any = None,
    teaching: LabelledRows | None = None,
    softmax: bool = False,
    rescale: bool = False,
    key_names: Mapping[str, str | bool] | None = None,
) -> FittedRule:
    """Meet the goal on these rows, behind the map that `recalibrate` names.

    If other rows are at hand for `teaching` the map and the rule, all of `rows` set the cut.
    `softmax` and `rescale` say how the rows' posteriors were made from the user's table, and
    `key_names` which columns held their groups and subgroups. The rule remembers all three.
    """
    recalibrator = recalibrator_for(
        goal.default_recalibration if recalibrate is None else recalibrate
    )
    goal.check_rows(rows)
    reader = RowReader.for_calibration(rows, softmax, rescale)
    rows = reader.rounded(rows, defer=goal.needs.defers_rounding and recalibrator is None)
    rows = with_useful_ids(rows, goal.needs.draws)

    def solved(division: Division) -> Solution:
        if division.shortage and (recalibrate is not None or goal.learner):
            warn(division.shortage)
        return goal.fit(division)

    if teaching is None:
        division = divide(goal, rows, recalibrator)
    else:
        division = taught_by(teaching, goal, rows, cutting=rows, recalibrator=recalibrator)
    try:
        solution = solved(division)
    except TooFewRows:
        if len(division.cutting) == len(rows) or not can_do_without_learning(goal):
            raise
        # The goal matters more than a map or tuning, so it gets their rows too.
        division = undivided(goal, rows, recalibrator)
        solution = solved(division)

    reader = solution.reader(replace(reader, map=division.map), rows)
    record = solution.record(rows, goal.seed, key_names or {})
    if division.taught is not None:
        record = replace(record, taught=TaughtRows.of(division.taught))
    return FittedRule(reader, solution.selector, record)


def recalibrator_for(method: Any) -> Recalibrator | None:
    """None for no recalibration. Callers that share one `Recalibrator` share its work."""
    if method is None or isinstance(method, Recalibrator):
        return method
    recalibrator = Recalibrator(method)
    return None if method == "none" else recalibrator
