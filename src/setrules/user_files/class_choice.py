"""The classes of a file of posteriors: as listed, as a saved rule has them, or as labels show."""

from collections.abc import Sequence

from setrules.base.names import some_of
from setrules.user_files.binary import check_is_probability, one_column
from setrules.user_files.class_columns import (
    CLASSES_OPTION,
    ClassColumns,
    column_families,
    infer_classes,
    match_classes,
)
from setrules.user_files.labels import numbered
from setrules.user_files.naming import NameIndex, loose, natural_order, tidy
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.probabilities import Scale
from setrules.user_files.table import Table, quoted


def choose_classes(
    numbers: NumberColumns,
    free: Sequence[int],
    *,
    listed: Sequence[str] | None,
    rule_classes: Sequence[str] | None,
    labels: Sequence[str],
    scale: Scale,
) -> ClassColumns:
    """Each class with its column among `free`. `labels` are the distinct labels."""
    table = numbers.table
    if listed and (len(set(map(tidy, listed))) < max(len(listed), 2) or not all(listed)):
        raise table.error(f"the classes need two or more names that differ, not {_names(listed)}.")
    given = listed or rule_classes
    known = given or _sorted_classes(labels)

    pair = one_column(numbers, free, known, scale)
    if pair:
        if not listed:
            (column,) = (column for column in pair.values() if column is not None)
            check_is_probability(numbers, column, by_values=rule_classes is None)
        return pair
    if table.matrix_width:
        return _of_an_array(table, known, listed, rule_classes)

    if given:
        found = match_classes(numbers, free, given, scale)
        found = _named_as_labels(table, found, rule_classes or labels)
    else:
        found = infer_classes(numbers, free, labels, scale)
    if len(found) < 2:
        raise table.error(
            "each class needs its own column of probabilities, named after it. Only two classes "
            "can share one column, which must then be the only one with probabilities. "
            f"The columns are {table.titles(range(len(table.names)))}, and the labels "
            f"{_names(known)}."
        )
    return {name: column for column, name in found.items()}


def in_rule_order(table: Table, found: ClassColumns, wanted: Sequence[str]) -> ClassColumns:
    """A rule that was fitted on numbered classes takes the listed ones in their order."""
    order = numbered(wanted, list(found))
    if not order:
        names = NameIndex(list(found))
        order = [position for name in wanted for position in names.find(name)[:1]]
    if len(wanted) != len(found) or sorted(order) != list(range(len(found))):
        raise table.error(f"the classes are {_names(found)}, and the rule's are {_names(wanted)}.")
    columns = list(found.values())
    return {name: columns[position] for name, position in zip(wanted, order, strict=True)}


def _of_an_array(
    table: Table,
    known: Sequence[str],
    listed: Sequence[str] | None,
    rule_classes: Sequence[str] | None,
) -> ClassColumns:
    """An array's columns have no names of their own, and take those of the classes in order."""
    width = table.matrix_width
    positions = table.names[:width]
    given = listed or rule_classes
    if width == 1 or (given and len(given) != width):
        raise table.error(f"there are {len(known)} classes, and the array's width is {width}.")
    if not given and not any(map(NameIndex(positions).find, known)):
        raise table.error(
            "the labels are names, and an array's columns have none. List them, in the order "
            f"of the columns, with {CLASSES_OPTION}."
        )
    if given and not listed and list(given) != positions:
        table.note(f"its columns were taken as {some_of(map(quoted, given), most=5)}.")
    return {name: column for column, name in enumerate(given or positions)}


def _named_as_labels(table: Table, found: dict[int, str], labels: Sequence[str]) -> dict[int, str]:
    """Listed columns such as `p_owl` lose their affix, if the labels are spelled without it."""
    listed = list(found.values())
    if any(map(NameIndex(listed).find, labels)) or numbered(labels, listed):
        return found
    bare = column_families(table, list(found), labels)[0]
    names = list(bare.values())
    if len(set(names)) == len(found) and any(map(NameIndex(names).find, labels)):
        return {column: bare[column] for column in found}
    return found


def _sorted_classes(labels: Sequence[str]) -> list[str]:
    spellings = {loose(text): tidy(text) for text in reversed(labels) if text}
    return sorted(spellings.values(), key=natural_order)


def _names(names: Sequence[str] | ClassColumns) -> str:
    return some_of(map(quoted, names))
