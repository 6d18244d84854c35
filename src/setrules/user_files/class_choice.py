"""The classes of a file of posteriors: as listed, as a saved rule has them, or as labels show."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from setrules.base.names import some_of
from setrules.base.records import natural_order
from setrules.user_files.binary import check_is_probability, one_column
from setrules.user_files.class_columns import (
    CLASSES_OPTION,
    ClassColumns,
    column_families,
    infer_classes,
    match_classes,
    numbered_columns,
)
from setrules.user_files.labels import count_named, count_positions, numbered
from setrules.user_files.naming import NameIndex, loose, tidy
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.packed import Block
from setrules.user_files.probabilities import Scale
from setrules.user_files.table import Table, quoted

_LIST_THEM = f"List them, in the order of the columns, with {CLASSES_OPTION}."


@dataclass(frozen=True)
class Choice:
    """Each class with its column. With `by_position`, no column's name says which class it is."""

    columns: ClassColumns
    by_position: bool = False


def choose_classes(
    numbers: NumberColumns,
    free: Sequence[int],
    block: Block | None,
    *,
    listed: Sequence[str] | None,
    rule_classes: Sequence[str] | None,
    labels: Sequence[str],
    scale: Scale,
) -> Choice:
    """The class columns among the `free` ones, or in the block. `labels` are the distinct ones."""
    table = numbers.table
    if listed and (len(set(map(tidy, listed))) < max(len(listed), 2) or not all(listed)):
        raise table.error(f"the classes need two or more names that differ, not {_names(listed)}.")
    given = listed or rule_classes
    known = given or _sorted_classes(labels)

    pair = one_column(numbers, free, block, known, scale)
    if pair is not None:
        if not listed:
            check_is_probability(numbers, pair, is_new=rule_classes is not None)
        return Choice(pair.columns, by_position=not pair.is_named)
    if block is not None and not block.is_named:
        return Choice(_in_order(table, block.columns, given, known), by_position=True)
    if block is None:
        columns = numbered_columns(numbers, free, known, scale)
        if columns and listed:
            return Choice(dict(zip(listed, columns, strict=True)), by_position=True)
        if columns:
            raise table.error(
                f"the classes are names, and the columns {table.titles(columns)} have numbers. "
                + _LIST_THEM
            )

    if given:
        candidates = free if block is None else block.columns
        if block is not None or _lists_only_top_classes(numbers, free, given, scale):
            candidates = [*candidates, *_add_unlisted(table, candidates, given)]
        found = match_classes(numbers, candidates, given, scale)
        found = _named_as_labels(table, found, rule_classes or labels)
    elif block is not None:
        found = {column: table.names[column] for column in block.columns}
        found = _named_as_labels(table, found, labels, may_be_numbered=False)
    else:
        found = infer_classes(numbers, free, labels, scale)
    if len(found) < 2:
        raise table.error(
            "each class needs its own column of probabilities, named after it. Only two classes "
            "can share one column, which must then be the only one with probabilities. "
            f"The columns are {table.titles(range(len(table.names)))}, and the labels "
            f"{_names(known)}. A Hugging Face pipeline gives every class with top_k=None."
        )
    return Choice({name: column for column, name in found.items()})


def rule_order(table: Table, found: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The position of each of a rule's classes among those found.

    A rule that was fitted on numbered classes takes the listed ones in their order.
    """
    order = numbered(wanted, found)
    if not order:
        names = NameIndex(found)
        order = [position for name in wanted for position in names.find(name)[:1]]
    if len(wanted) != len(found) or sorted(order) != list(range(len(found))):
        raise table.error(f"the classes are {_names(found)}, and the rule's are {_names(wanted)}.")
    return order


def _in_order(
    table: Table, columns: list[int], given: Sequence[str] | None, known: Sequence[str]
) -> ClassColumns:
    """Columns without names take those of the given classes, or else 0, 1, 2 ..."""
    width = len(columns)
    if width < 2 or (given and len(given) != width):
        raise table.error(f"there are {len(known)} classes, and the array's width is {width}.")
    positions = [str(position) for position in range(width)]
    if not given and not count_named(known, positions):
        raise table.error(f"the labels are names, and an array's columns have none. {_LIST_THEM}")
    return dict(zip(given or positions, columns, strict=True))


def _lists_only_top_classes(
    numbers: NumberColumns, free: Sequence[int], classes: Sequence[str], scale: Scale
) -> bool:
    """Whether a class may lack a column. It may not if another column could be it, misnamed."""
    if scale is not Scale.COUNTS:
        return False
    names = NameIndex(classes)
    family = column_families(numbers.table, free, classes)[0]
    others = [column for column, name in family.items() if not names.find(name)]
    if len(others) == len(family):
        return False
    has_counts = all(numbers[column].is_whole for column in family if column not in others)
    return not has_counts and all(numbers[column].is_whole for column in others)


def _add_unlisted(table: Table, columns: Sequence[int], classes: Sequence[str]) -> list[int]:
    """Empty columns, named as the others are, for the classes that no row lists."""
    family = column_families(table, columns, classes)[0]
    present = NameIndex(list(family.values()))
    named = [column for column, name in family.items() if NameIndex(classes).find(name)]
    if not named:
        return []
    prefix, _, suffix = table.names[named[0]].rpartition(family[named[0]])
    empty = pa.nulls(len(table.rows), pa.float64())
    absent = [name for name in classes if not present.find(name)]
    return [table.add_column(f"{prefix}{name}{suffix}", empty) for name in absent]


def _named_as_labels(
    table: Table, found: dict[int, str], labels: Sequence[str], may_be_numbered: bool = True
) -> dict[int, str]:
    """Columns such as `p_owl` lose their affix, if the labels are spelled without it."""
    if count_named(labels, list(found.values())):
        return found
    bare = column_families(table, list(found), labels)[0]
    names = list(bare.values())
    to_beat = count_positions(labels, len(found)) if may_be_numbered else 0
    if len(set(names)) == len(found) and count_named(labels, names) > to_beat:
        return {column: bare[column] for column in found}
    return found


def _sorted_classes(labels: Sequence[str]) -> list[str]:
    spellings = {loose(text): tidy(text) for text in reversed(labels) if text}
    return sorted(spellings.values(), key=natural_order)


def _names(names: Sequence[str]) -> str:
    return some_of(map(quoted, names))
