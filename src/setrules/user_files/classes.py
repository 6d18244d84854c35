"""From a table's free columns to its classes, their probabilities and each row's true class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.base.records import with_empty_classes
from setrules.user_files.class_choice import Choice, choose_classes, rule_order
from setrules.user_files.label_checks import check_aligned
from setrules.user_files.labels import class_labels, match_labels, rare_classes
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.packed import find_block
from setrules.user_files.probabilities import Scale, read_probabilities
from setrules.user_files.table import Column, Table, quoted


@dataclass(frozen=True)
class Classes:
    """The fields of `PosteriorFile`, and the table's `columns` that they were read from."""

    names: tuple[str, ...]
    values: Floats
    probabilities: Floats
    labels: Ints | None
    rare_labels: tuple[str, ...]
    columns: set[int | None]


def read_classes(
    numbers: NumberColumns,
    free: Sequence[int],
    truth: Column | None,
    *,
    listed: Sequence[str] | None,
    rule_classes: Sequence[str] | None,
    empty_classes: int,
    scale: Scale,
    unknown_label: str | None,
    force: bool,
) -> Classes:
    """Classes with a column come first, and then the empty ones, whose probability is 0."""
    table = numbers.table
    distinct_labels = [] if truth is None else class_labels(truth, unknown_label)
    block = find_block(numbers, free, listed or rule_classes or distinct_labels, scale)
    choose = partial(
        choose_classes, numbers, free, block, listed=listed, labels=distinct_labels, scale=scale
    )
    if rule_classes is None:
        as_listed = choose(rule_classes=None)
        order = list(range(len(as_listed.columns)))
        names = list(as_listed.columns)
        if truth is not None:
            names += rare_classes(truth, names, is_listed=bool(listed), unknown_label=unknown_label)
    else:
        as_listed, order = _for_rule(table, choose, rule_classes, empty_classes)
        names = list(rule_classes)
        if as_listed.by_position and not listed and not all(map(str.isdigit, names)):
            table.note(f"its columns were taken as {some_of(map(quoted, names), most=5)}.")
    empty = names[len(order) :]
    listed_columns = list(as_listed.columns.values())
    places = [listed_columns[position] for position in order]

    labels = None
    rare: list[str] = []
    if truth is not None:
        known = [*as_listed.columns, *empty]
        if rule_classes is not None:
            rare = rare_classes(truth, known, is_listed=bool(listed), unknown_label=unknown_label)
        labels = match_labels(
            truth, known + rare, is_listed=bool(listed), unknown_label=unknown_label
        )
        no_class = len(names)
        number_of_match = [
            *np.argsort(order),
            *range(len(order), no_class),  # the empty classes
            *range(no_class + 1, no_class + 1 + len(rare)),
            no_class,
        ]
        labels = np.array(number_of_match)[labels]
    are_records = block is not None and block.is_named
    values, probabilities = read_probabilities(numbers, places, scale, are_records=are_records)
    if truth is not None and labels is not None and not force:
        choice = Choice(dict(zip(names, places, strict=False)), as_listed.by_position)
        check_aligned(table, truth, choice, probabilities, labels)
    return Classes(
        names=tuple(names),
        values=with_empty_classes(values, len(empty), softmax=scale is Scale.LOGITS),
        probabilities=with_empty_classes(probabilities, len(empty)),
        labels=labels,
        rare_labels=tuple(rare),
        columns={*places, None if block is None else block.source},
    )


def _for_rule(
    table: Table, choose: Callable[..., Choice], classes: Sequence[str], empty_classes: int
) -> tuple[Choice, list[int]]:
    """The columns of a rule's classes, and their order. Its empty classes may have columns too."""
    try:
        choice = choose(rule_classes=classes)
        return choice, rule_order(table, list(choice.columns), classes)
    except InputError:
        if not empty_classes:
            raise
    return _for_rule(table, choose, classes[:-empty_classes], empty_classes=0)
