"""Setting a fitted rule's cut anew. Nothing else is learned, so all the new rows set it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setrules.base.errors import InputError
from setrules.fitting.goal import Division
from setrules.fitting.kinds import goal_for_refit
from setrules.fitting.selector import Record, Selector
from setrules.inputs.keys import with_useful_ids
from setrules.inputs.reader import RowReader, with_class_weights, with_map
from setrules.rules.precision import needs_single_precision
from setrules.rules.rows import Classes, LabelledRows


def refit(
    reader: RowReader,
    selector: Selector,
    record: Record,
    rows: LabelledRows,
    key_names: Mapping[str, Any],
) -> tuple[RowReader, Selector, Record]:
    """The parts of the new rule, from those of the old."""
    if rows.classes != reader.classes:
        reader = _with_rare_classes(reader, record, rows.classes)
    goal = goal_for_refit(selector, record)
    goal.check_rows(rows)
    single_precision = reader.single_precision or needs_single_precision(rows.probabilities)
    reader = replace(reader, single_precision=single_precision)
    rows = with_useful_ids(reader.rounded(rows), goal.needs.draws)
    if record.taught and record.taught.are_among(rows.probabilities):
        raise InputError(
            "Some of these rows taught the rule or its map, so they cannot set its cut. Refit on "
            "the new rows alone, or fit a new rule on all of them."
        )
    cutting = with_map(rows, reader.map, goal.needs.rounds_mapped)
    division = Division(
        rows=rows,
        map=reader.map,
        cutting=with_class_weights(cutting, reader.class_weights),
        class_weights=reader.class_weights,
    )
    solution = goal.fit(division)
    # A column without a name keeps the one that the rule knew it by.
    names = dict(record.goal) | {key: name for key, name in key_names.items() if name is not True}
    new_record = replace(solution.record(rows, goal.seed, names), taught=record.taught)
    return solution.reader(reader, rows), solution.selector, new_record


def _with_rare_classes(reader: RowReader, record: Record, classes: Classes) -> RowReader:
    """Rare labels become last classes with no column, unless the rule rests on its old classes."""
    has_learned = reader.map is not None or reader.class_weights or record.taught
    if has_learned or "coverage" not in record.goal:
        raise InputError(
            f"The label {classes[-1]!r} is none of the classes for which this rule was made, and "
            "a refit sets only its cut. Fit a new rule on these rows, which counts them as misses."
        )
    added = len(classes) - len(reader.classes)
    return replace(reader, classes=classes, empty_classes=reader.empty_classes + added)
