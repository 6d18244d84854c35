"""Setting a fitted rule's cut anew. Nothing else is learned, so all the new rows set it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setrules.fitting.goal import Division
from setrules.fitting.kinds import goal_for_refit
from setrules.fitting.selector import Record, Selector
from setrules.inputs.keys import with_useful_ids
from setrules.inputs.reader import RowReader, with_map
from setrules.rules.precision import needs_single_precision
from setrules.rules.rows import LabelledRows


def refit(
    reader: RowReader,
    selector: Selector,
    record: Record,
    rows: LabelledRows,
    key_names: Mapping[str, Any],
) -> tuple[RowReader, Selector, Record]:
    """The parts of the new rule, from those of the old."""
    goal = goal_for_refit(selector, record)
    goal.check_rows(rows)
    single_precision = reader.single_precision or needs_single_precision(rows.probabilities)
    reader = replace(reader, single_precision=single_precision)
    rows = with_useful_ids(reader.rounded(rows), goal.needs.draws)
    cutting = with_map(rows, reader.map, goal.needs.rounds_mapped)
    solution = goal.fit(Division(rows=rows, map=reader.map, cutting=cutting))
    # A column without a name keeps the one that the rule knew it by.
    names = dict(record.goal) | {key: name for key, name in key_names.items() if name is not True}
    return solution.reader(reader, rows), solution.selector, solution.record(rows, goal.seed, names)
