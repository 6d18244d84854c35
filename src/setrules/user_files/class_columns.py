"""Which columns of a file of posteriors are classes, and what the classes are called.

Names come first: labels, or a saved rule, tell how the header spells a class (`owl`, `p_owl`,
`P(owl)`). A class that no label names is then told from an id or a confidence by the row sums.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.base.names import some_of
from setrules.base.probabilities import NOISE, sums_to_one
from setrules.user_files.naming import (
    INDEX,
    NameIndex,
    as_identifiers,
    is_id_name,
    loose,
    repeated_name,
    tidy,
)
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.probabilities import Scale, find_total
from setrules.user_files.table import Table, looks_numeric, quoted

Affix = tuple[str, str]
# Each class with its column. Of two classes one may have none, and takes the remaining probability.
ClassColumns = dict[str, int | None]

CLASSES_OPTION = "--classes (in settings, classes)"
_SAMPLE_ROWS = 1000
_MOST_SURPLUS = 20
_ROWS_TO_SHOW_A_CLASS = 5  # with fewer rows a class, some classes have none
_AFTER_PREFIX = re.compile(r"(?<=[\W_])|(?<=[^\W\d])(?=-?\d)|(?<=[a-z])(?=[A-Z])")
_BEFORE_SUFFIX = re.compile(r"(?=[\W_])")
_USUAL_EXTRA = re.compile(
    r"(y[ _]?)?(pred|predicted|prediction|hat)([ _.]?(class|label))?|(sample[ _])?weight"
    r"|(max|top)[ _.]?(p|prob|proba|probability|score)|confidence|conf|score|entropy|margin|loss"
    r"|max|min|mean|std|correct"
    r"|fold|split|seed|run|epoch|group|size|sum|total|time|timestamp|label|target|y_true",
    re.IGNORECASE,
)


def infer_classes(
    numbers: NumberColumns, free: Sequence[int], labels: Sequence[str], scale: Scale
) -> dict[int, str]:
    """Each class column among `free`, with its class, given the distinct labels."""
    wanted = NameIndex(labels)
    readings = []
    for family in column_families(numbers.table, free, labels):
        named = [column for column, name in family.items() if wanted.find(name)]
        rest = [c for c in family if not wanted.find(family[c]) and numbers[c].is_numeric]
        if rest:
            plausible = _named_like_classes(family, named, rest)
            if scale is Scale.PROBABILITIES:
                chosen = _completing_the_sums(numbers, named, rest, plausible)
            else:
                chosen = plausible & _could_be_classes(numbers, named, rest)
            named += compress(rest, chosen)
        readings.append({column: family[column] for column in sorted(named)})
    classes = _best_reading(numbers, readings, scale)
    repeated = [name for name, count in Counter(classes.values()).items() if count > 1]
    if repeated:
        raise repeated_name(numbers.table, [c for c in classes if classes[c] == repeated[0]])
    if scale is not Scale.PROBABILITIES:
        _refuse_unconfirmed(numbers, classes, wanted)
    return classes


def match_classes(
    numbers: NumberColumns, free: Sequence[int], classes: Sequence[str], scale: Scale
) -> dict[int, str]:
    """The column of each given class, in the order of the classes."""
    table = numbers.table
    readings = []
    for family in column_families(table, free, classes):
        columns = list(family)
        names = NameIndex(list(family.values()))
        reading: dict[int, str] = {}
        # Exact spellings go first, so that a class `a` cannot take the column of a class `A`.
        spelled = set(family.values())
        for name in sorted(classes, key=lambda name: tidy(name) not in spelled):
            found = [columns[position] for position in names.find(name)]
            if len(found) > 1:
                raise repeated_name(table, found)
            if found:
                reading.setdefault(found[0], name)
        column_of = {name: column for column, name in reading.items()}
        absent = [quoted(name) for name in classes if name not in column_of]
        if absent:
            raise table.error(
                f"no column holds the class {some_of(absent)}. The classes are "
                f"{some_of(map(quoted, classes))}, and the columns are {table.titles(free)}."
            )
        readings.append({column_of[name]: name for name in classes})
    return _best_reading(numbers, readings, scale, is_listed=True)


def numbered_columns(
    numbers: NumberColumns, free: Sequence[int], classes: Sequence[str], scale: Scale
) -> list[int]:
    """Columns such as `prob_0`, `prob_1` ..., one for each class, if none is named after one."""
    table = numbers.table
    names = NameIndex(classes)
    named = column_families(table, free, classes)[0].values()
    if len(classes) < 2 or any(map(names.find, named)):
        return []
    for first in (0, 1):
        counting = [str(first + position) for position in range(len(classes))]
        family = column_families(table, free, counting)[0]
        if sorted(filter(str.isdigit, family.values())) == sorted(counting):
            return list(match_classes(numbers, free, counting, scale))
    return []


def _splits(name: str) -> Iterator[tuple[Affix, str]]:
    """The ways to read a column's name as prefix, class and suffix."""
    starts = [0, *(match.start() for match in _AFTER_PREFIX.finditer(name))][:8]
    ends = [*(match.start() for match in _BEFORE_SUFFIX.finditer(name)), len(name)][-5:]
    for start in starts:
        for end in ends:
            core = tidy(name[start:end])
            if core:
                yield (name[:start].casefold(), name[end:].casefold()), core


def column_families(
    table: Table, free: Sequence[int], wanted: Sequence[str]
) -> list[dict[int, str]]:
    """Columns that share an affix, with their bare names, for the affixes that fit best."""
    keys = set(map(loose, wanted))
    families: dict[Affix, dict[int, str]] = defaultdict(dict, {("", ""): {}})
    for column in free:
        for affix, core in _splits(table.names[column]):
            families[affix][column] = core
    if not any(keys <= set(map(loose, names.values())) for names in families.values()):
        original = as_identifiers(wanted)  # the header may spell the names as identifiers
        for names in families.values():
            for column, core in names.items():
                names[column] = core if loose(core) in keys else original.get(core.casefold(), core)
    fits = {affix: len(keys & set(map(loose, names.values()))) for affix, names in families.items()}
    best = max(fits.values())
    if not best:
        return [families["", ""]]
    chosen: dict[tuple[int, ...], dict[int, str]] = {}
    for affix in sorted(families, key=lambda affix: len("".join(affix))):
        if fits[affix] == best:
            chosen.setdefault(tuple(families[affix]), families[affix])
    return list(chosen.values())[:20]


def _sample(numbers: NumberColumns, columns: Sequence[int]) -> Floats:
    step = max(1, len(numbers.table.rows) // _SAMPLE_ROWS)
    values = numbers.matrix(columns, slice(None, None, step))
    return np.clip(np.nan_to_num(values.astype(np.float64)), -1e9, 1e9)


class _Merit(NamedTuple):
    """What speaks for a set of columns, the weightiest first."""

    are_numbers: bool
    have_the_scale: bool
    are_not_one_hot: bool


def _merit(numbers: NumberColumns, reading: dict[int, str], scale: Scale) -> _Merit:
    values = _sample(numbers, list(reading))
    share_that_sums = sums_to_one(values / find_total(values)).mean()
    are_probabilities = bool(share_that_sums > 0.5 and values.min(initial=0) >= 0)
    return _Merit(
        are_numbers=len(reading) > 1 and all(numbers[column].is_numeric for column in reading),
        have_the_scale=scale is Scale.COUNTS or are_probabilities == (scale is Scale.PROBABILITIES),
        are_not_one_hot=not np.isin(values, (0, 1)).all(),
    )


def _best_reading(
    numbers: NumberColumns, readings: list[dict[int, str]], scale: Scale, is_listed: bool = False
) -> dict[int, str]:
    """Choose between, say, `p_owl`, `logit_owl` and a one-hot `is_owl`."""
    if len(readings) == 1:
        return readings[0]

    merits = [_merit(numbers, reading, scale) for reading in readings]
    top = max(merits)
    best = [reading for reading, merit in zip(readings, merits, strict=True) if merit == top]
    rivals = [reading for reading in best[1:] if not reading.keys() & best[0].keys()]
    table = numbers.table
    is_literal = is_listed and all(table.names[column] == name for column, name in best[0].items())
    if rivals and top.are_numbers and top.have_the_scale and not is_literal:
        raise table.error(
            f"two sets of columns could be the classes: {table.titles(best[0])} and "
            f"{table.titles(rivals[0])}. List one with {CLASSES_OPTION}."
        )
    return best[0]


def _named_like_classes(family: dict[int, str], named: list[int], rest: list[int]) -> Bools:
    """Which of `rest` have no usual name for an extra, and a number if the classes are numbered."""
    is_number = [looks_numeric(family[column]) for column in named + rest]
    if all(is_number[: len(named)]) and np.mean(is_number) > 0.7:
        return np.array(is_number[len(named) :])
    names = [family[column] for column in rest]
    marks_of_extras = (INDEX.fullmatch, is_id_name, _USUAL_EXTRA.fullmatch)
    return np.array([not any(mark(name) for mark in marks_of_extras) for name in names])


def _completing_the_sums(
    numbers: NumberColumns, named: list[int], rest: list[int], plausible: Bools
) -> Bools:
    """The columns of `rest` that bring the rows' sums to 1, or that come nearest."""
    known = _sample(numbers, named)
    others = _sample(numbers, rest)

    def choices() -> Iterator[Bools]:
        """Sets of columns to try, those that the names suggest first."""
        for total in (1, 100):
            lacking = total - known.sum(axis=1)
            in_range = ((others >= 0) & (others <= total)).mean(axis=0) > 0.5
            fitting = in_range & ((others <= lacking[:, None] + 0.02 * total).mean(axis=0) > 0.9)
            yield plausible & in_range
            yield from _without_surplus(others, lacking, plausible & in_range)
            for allowed in (plausible & fitting, fitting):
                weights = np.zeros(len(rest))
                weights[allowed] = np.linalg.lstsq(others[:, allowed], lacking, rcond=None)[0]
                # The sums say nothing about a column of zeros, so its name decides.
                yield (weights > 0.5) | (plausible & (np.abs(others).max(axis=0) < NOISE))
            yield in_range
            yield from _without_surplus(others, lacking, in_range)

    best = plausible & _could_be_classes(numbers, named, rest)
    best_share = 0.0
    best_error = np.inf
    for choice in choices():
        values = np.hstack([known, others[:, choice]])
        values /= find_total(values)
        fits = sums_to_one(values)
        if fits.mean() >= max(best_share, 0.5):
            error = np.abs(values[fits].sum(axis=1) - 1).mean()
            # Rounding alone can favour either of two choices, so a later one must be far better.
            if fits.mean() > best_share or error < best_error / 4:
                best = choice
                best_share = fits.mean()
                best_error = error
        if best_share == 1 and best_error <= NOISE:
            break
    return best


def _without_surplus(others: Floats, lacking: Floats, chosen: Bools) -> Iterator[Bools]:
    """Drop, one by one, the column that best explains by how much the rows' sums are over."""
    for _ in range(min(chosen.sum(), _MOST_SURPLUS)):
        surplus = others[:, chosen].sum(axis=1) - lacking
        errors = np.where(chosen, np.abs(surplus[:, None] - others).mean(axis=0), np.inf)
        if errors.min() >= np.abs(surplus).mean():
            return
        chosen = chosen & (np.arange(len(chosen)) != errors.argmin())
        yield chosen


def _could_be_classes(numbers: NumberColumns, named: list[int], rest: list[int]) -> Bools:
    """A class with no labelled row is written as the others are, and is seldom the likeliest."""
    if not named:
        return np.ones(len(rest), dtype=bool)
    seldom_wins = _seldom_wins(numbers, named, rest, share=0.5)
    if all(numbers[column].is_whole for column in named):
        return seldom_wins
    # Whole numbers among fractions count something, but a class may always have 0.
    counts = [numbers[c].is_whole and np.nan_to_num(numbers[c].values).any() for c in rest]
    return seldom_wins & ~np.array(counts)


def _seldom_wins(numbers: NumberColumns, named: list[int], rest: list[int], share: float) -> Bools:
    """The columns of `rest` that exceed all `named` ones in at most this share of the rows."""
    wins = _sample(numbers, rest) > _sample(numbers, named).max(axis=1, keepdims=True)
    return wins.sum(axis=0) <= max(share * len(wins), 3)


def _refuse_unconfirmed(numbers: NumberColumns, classes: dict[int, str], labels: NameIndex) -> None:
    """Without a sum to check, only a label, a common affix or a numbering shows a class."""
    table = numbers.table
    named = [column for column, name in classes.items() if labels.find(name)]
    doubtful = sorted(set(classes) - set(named))
    if not named or not doubtful or all(map(looks_numeric, classes.values())):
        return
    if any(loose(table.names[column]) != loose(classes[column]) for column in named):
        return
    has_few_rows = len(table.rows) < _ROWS_TO_SHOW_A_CLASS * len(named)
    if has_few_rows and _seldom_wins(numbers, named, doubtful, share=0.02).all():
        return
    raise table.error(
        f"no row is labelled {table.titles(doubtful)}, and with no sum to check it is not clear "
        f"whether that is a class. List the classes with {CLASSES_OPTION}. The labels name "
        f"{table.titles(named)}."
    )
