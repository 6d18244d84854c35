"""Finding the columns that are unlike the scores beside them, and so must not be ranked unasked."""

import re
from collections import Counter

import numpy as np

from setrules.user_files.numbers import NumberColumns
from setrules.user_files.score_names import NO_SCORES, words_of

_UNROUNDED = 7  # decimals
_ENOUGH_ROWS = 4  # so that a column hardly ever lacks its last decimal by chance


def odd_columns(numbers: NumberColumns, columns: list[int], are_methods: bool) -> dict[int, str]:
    """The columns that a word of their name, their scale or their writing sets apart, and why."""
    odd = _by_name(numbers.table.names, columns, are_methods)
    # A column with gaps or words gets a message of its own later.
    complete = [column for column in columns if np.isfinite(numbers[column].values).all()]
    for test in (_by_whole_numbers, _by_scale, _by_decimals):
        others = [column for column in complete if column not in odd]
        if len(others) > 1:
            odd |= test(numbers, others)
    return dict(sorted(odd.items()))


def _by_name(names: list[str], columns: list[int], are_methods: bool) -> dict[int, str]:
    """A word that all the names share, as in `svm_error` and `knn_error`, sets none apart."""
    odd: dict[int, str] = {}
    for kind, pattern in NO_SCORES.items():
        if kind == "a run" and not are_methods:
            continue  # runs may stand where datasets do: they are then ranked, and not tested
        words = {column: set(words_of(names[column])) for column in columns if column not in odd}
        for column, own in words.items():
            if kind != "a run":
                own = own - set.intersection(*words.values())
            if any(re.fullmatch(pattern, word) for word in own):
                odd[column] = kind
    return odd


def _by_whole_numbers(numbers: NumberColumns, columns: list[int]) -> dict[int, str]:
    """Whole numbers, most of them outside the range of the columns with decimals."""
    fractions = numbers.matrix([column for column in columns if not numbers[column].is_whole])
    if fractions.shape[1] < 2:
        return {}
    odd = {}
    for column in columns:
        values = numbers[column].values
        is_outside = (values < fractions.min()) | (values > fractions.max())
        if is_outside.mean() >= 0.5 and np.ptp(values) > 0 and values.max() > 1:
            odd[column] = "a count"
    return odd


def _by_scale(numbers: NumberColumns, columns: list[int]) -> dict[int, str]:
    """Ten times or a tenth the size of the usual column, or above 1 where those are shares."""
    values = np.abs(numbers.matrix(columns))
    sizes = np.median(values, axis=0)
    usual_size = np.sort(sizes)[(len(sizes) - 1) // 2]
    is_usual = (sizes >= usual_size / 2) & (sizes <= usual_size * 2)
    if usual_size == 0 or is_usual.mean() < 0.5:  # there is no common scale
        return {}
    is_odd = (sizes > 10 * usual_size) | (sizes < usual_size / 10)
    if values[:, is_usual].max() < 1:
        is_odd |= ~is_usual & (sizes > 1)
    if len(values) > 1:
        is_odd &= np.ptp(values, axis=0) > 0  # a baseline may score the same everywhere
    return {columns[i]: "a number on another scale" for i in np.flatnonzero(is_odd)}


def _by_decimals(numbers: NumberColumns, columns: list[int]) -> dict[int, str]:
    """More or fewer decimals than most columns are rounded to."""
    decimals = {column: _decimals(numbers, column) for column in columns}
    usual, count = Counter(map(max, decimals.values())).most_common(1)[0]
    if count < 2 or count <= len(columns) / 2 or not 0 < usual < _UNROUNDED:
        return {}
    odd = {}
    for column, own in decimals.items():
        has_more = np.median(own) > usual
        has_fewer = max(own) < usual and len(np.unique(numbers[column].values)) >= _ENOUGH_ROWS
        if has_more or has_fewer:
            odd[column] = "another kind of number, by its decimals"
    return odd


def _decimals(numbers: NumberColumns, column: int) -> list[int]:
    cells = numbers.table.text(column).to_pylist()
    endings = (re.search(r"[.,](\d+)\D*$", cell) for cell in cells)
    return [len(ending[1]) if ending else 0 for ending in endings]
