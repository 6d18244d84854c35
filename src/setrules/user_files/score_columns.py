"""What the columns of a table of scores hold: datasets, methods, runs or scores.

A wide table has a column for each method. A long one names the method in a column, and has one
column of scores. A turned one has a row for each method and a column for each dataset.
"""

import csv
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from setrules.base.text import csv_text
from setrules.user_files import score_names
from setrules.user_files.naming import INDEX, NameIndex, find_columns, is_id_name
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.odd_scores import odd_columns
from setrules.user_files.score_names import DATASET, HEADING, METHOD, RUN, VARIANT
from setrules.user_files.table import Table, looks_numeric, quoted


@dataclass(frozen=True)
class ScoreColumns:
    """Rows that agree in `datasets` and `methods` are runs of the same thing.

    Attributes
    ----------
    datasets : the columns that together name a row's dataset; none in a turned table, or in a
        wide one whose rows have no names.
    methods : the columns that together name a row's method; none in a wide table.
    scores : the columns of scores.
    """

    datasets: list[int]
    methods: list[int]
    scores: list[int]

    @property
    def is_turned(self) -> bool:
        return bool(self.methods) and not self.datasets


def find_score_columns(
    numbers: NumberColumns, score: str | None, methods: Sequence[str]
) -> ScoreColumns:
    table = numbers.table
    _check_header(table)
    is_wide = score is None and any(map(NameIndex(table.names).find, methods))
    if is_wide:
        chosen = list(dict.fromkeys(find_columns(table, methods, "method")))
    else:
        chosen = _chosen_scores(table, score)
    others = [column for column in _without_index(numbers) if column not in chosen]
    runs = [column for column in others if _numbers_runs(numbers, column)]
    free = [column for column in others if column not in runs]
    texts = [column for column in free if _is_text(numbers, column)]

    if not is_wide and _has_a_row_per_variant(table, texts, n_chosen=len(chosen)):
        scores = chosen or [column for column in free if column not in texts]
        found = ScoreColumns(datasets=[], methods=_telling_apart(table, texts), scores=scores)
    else:
        method = None
        if not is_wide:
            method = _method_column(numbers, free, methods, is_needed=score is not None)
        found = _around_method(numbers, method, free, runs, chosen, are_listed=bool(methods))

    if not chosen and (found.is_turned or not found.methods):
        _check_alike(numbers, found)
    used = {*found.datasets, *found.methods, *found.scores}
    if unused := [column for column in free if column not in used]:
        table.note(f"not ranked: {table.titles(unused)}.")
    return found


def _check_header(table: Table) -> None:
    first, *others = table.names
    if all(map(looks_numeric, others)) and not (
        HEADING.fullmatch(first) or METHOD.fullmatch(first)
    ):
        raise table.error(
            "the first row holds numbers where the methods' names belong. Add a header row, or, "
            "if these are the names, call the first column 'dataset'."
        )


def _chosen_scores(table: Table, score: str | None) -> list[int]:
    """The one column that `score` names, or else those of its list `A,B`."""
    if score is None:
        return []
    names = [score]
    if "," in score and not NameIndex(table.names).find(score):
        names = next(csv.reader([" ".join(score.splitlines())], skipinitialspace=True))
    return list(dict.fromkeys(find_columns(table, names, "score")))


def _without_index(numbers: NumberColumns) -> range:
    """All columns, but for the row numbers that pandas and R put before the datasets' names."""
    names = numbers.table.names
    has_names = numbers[1].is_word.mean() > 0.5 or any(map(DATASET.fullmatch, names))
    has_index = INDEX.fullmatch(names[0]) and numbers[0].is_numeric and has_names
    return range(1 if has_index else 0, len(names))


def _has_a_row_per_variant(table: Table, texts: list[int], n_chosen: int) -> bool:
    """Whether the table is turned, and its text describes methods: `name` and `backbone`, say."""
    if n_chosen:
        return n_chosen > 1 and bool(texts)
    names = [table.names[column] for column in texts]
    variants = [name for name in names if VARIANT.fullmatch(name)]
    methods = [name for name in names if METHOD.fullmatch(name) or name.lower() == "name"]
    has_datasets = any(map(DATASET.fullmatch, table.names))
    return bool(variants and methods) and len(variants + methods) == len(names) and not has_datasets


def _telling_apart(table: Table, texts: list[int]) -> list[int]:
    """The column of methods, and each other one that tells more rows apart."""
    first = next((c for c in texts if METHOD.fullmatch(table.names[c])), texts[0])
    kept = [first]
    for column in texts:
        if _combinations(table, [*kept, column]) > _combinations(table, kept):
            kept.append(column)
    return kept


def _around_method(
    numbers: NumberColumns,
    method: int | None,
    free: list[int],
    runs: list[int],
    chosen: list[int],
    are_listed: bool,
) -> ScoreColumns:
    """The roles of the `free` columns, once it is known which one names the methods, if any."""
    table = numbers.table
    methods = [] if method is None else [method]
    free = [column for column in free if column != method]
    texts = [column for column in free if _is_text(numbers, column)]

    candidates = [column for column in free if DATASET.fullmatch(table.names[column])]
    first = _without_index(numbers)[0]
    if first in free and _names_rows(numbers, first, is_wide=method is None):
        candidates.append(first)
    if method is None or len(_values(table, method)) < len(table.rows):  # else it cannot be long
        candidates += texts
    is_turned = method is not None and not chosen and not candidates and len(free) > 1
    datasets = []
    if not is_turned:
        datasets = (candidates or runs)[:1]
        if methods and not datasets:
            raise table.error("no column names the datasets. Add one, and call it 'dataset'.")
    datasets += _factors(table, texts, datasets + methods, runs, are_allowed=are_listed)
    scores = chosen or [column for column in free if column not in (*datasets, *texts)]
    if method is not None and datasets and len(scores) != 1:
        raise table.error(
            f"column {table.title(method)} names the methods, so one column of scores is needed. "
            f"Choose among {table.titles(scores) or 'its columns'} with --score. If those are the "
            "methods, list them with --methods."
        )
    return ScoreColumns(datasets=datasets, methods=methods, scores=scores)


def _names_rows(numbers: NumberColumns, first: int, is_wide: bool) -> bool:
    """Whether the first column holds the rows' names, and not scores."""
    name = numbers.table.names[first]
    if HEADING.fullmatch(name) or is_id_name(name) or not numbers[first].is_numeric:
        return True
    if score_names.names_runs_or_levels(name):
        return True
    if not numbers[first].is_whole:
        return False
    all_are_whole = all(numbers[column].is_whole for column in range(len(numbers.table.names)))
    is_rising = bool(np.all(np.diff(numbers[first].values) >= 0))
    return not is_wide or not all_are_whole or is_rising


def _combinations(table: Table, columns: list[int]) -> int:
    """How many different rows the columns have."""
    cells = [table.text(column).to_pylist() for column in columns]
    return len(set(zip(*cells, strict=True)))


def _values(table: Table, column: int) -> list[str]:
    return table.text(column).unique().to_pylist()


def _is_text(numbers: NumberColumns, column: int) -> bool:
    """Words throughout. A cell such as `0.9/0.8` is a score in a wrong form, and no word."""
    if not np.isnan(numbers[column].values).all() or not numbers[column].is_word.any():
        return False
    return not any(re.match(r"\W*\d*[.,]\d", cell) for cell in _values(numbers.table, column))


def _numbers_runs(numbers: NumberColumns, column: int) -> bool:
    """Whole numbers under a name such as `fold`, or cells such as `Fold1`."""
    table = numbers.table
    if RUN.fullmatch(table.names[column]) and numbers[column].is_whole:
        return True
    return all(RUN.fullmatch(cell.rstrip("0123456789 _-")) for cell in _values(table, column))


def _method_column(
    numbers: NumberColumns, free: list[int], methods: Sequence[str], is_needed: bool
) -> int | None:
    """The column that holds one of the `methods`, or else the one that is named for methods."""
    table = numbers.table
    found = [column for column in free if METHOD.fullmatch(table.names[column])]
    if methods:
        for column in (*found, *free):
            if any(map(NameIndex(_values(table, column)).find, methods)):
                return column
        known = f"The columns are {table.titles(range(len(table.names)))}."
        raise table.error(f"no column or row is named {quoted(methods[0])}. {known}")
    found = [column for column in found if is_needed or not numbers[column].is_numeric]
    if len(found) > 1 or (is_needed and not found):
        raise table.error(
            f"it is not clear which of {table.titles(found or free)} names the methods. "
            "List the methods with --methods."
        )
    return found[0] if found else None


def _factors(
    table: Table, texts: list[int], keys: list[int], runs: list[int], are_allowed: bool
) -> list[int]:
    """Columns such as `metric` or `protocol`, which part the rows that would be averaged."""

    def parts_rows(column: int) -> bool:
        # A text that never recurs, such as a time, only names a run that has a number too.
        others = keys if _combinations(table, [column]) < len(table.rows) else keys + runs
        return _combinations(table, [*others, column]) > _combinations(table, others)

    factors = list(filter(parts_rows, texts))
    if factors and not are_allowed:
        raise table.error(
            "this tells the rows of one dataset apart, so they are not averaged. If it names runs, "
            "remove it; if metrics or splits, keep the rows of one. If it names the methods, or "
            "each row is to be ranked, list the methods with --methods.",
            column=factors[0],
        )
    return factors


def _check_alike(numbers: NumberColumns, found: ScoreColumns) -> None:
    """Refuse to rank a column that looks like no method's scores, or no dataset's."""
    table = numbers.table
    numbers.check_percent_signs(found.scores)
    names = [table.names[column] for column in found.scores]
    if not found.is_turned and len(names) > 1 and score_names.count_up(names):
        odd = dict.fromkeys(found.scores, "a run")
    else:
        odd = odd_columns(numbers, found.scores, are_methods=not found.is_turned)
    if not odd:
        return
    role, option = ("dataset", "--score") if found.is_turned else ("method", "--methods")
    others = [table.names[column] for column in found.scores if column not in odd]
    if len(others) > 1:
        option += " " + shlex.quote(csv_text([others]).removesuffix("\n"))
    column, kind = next(iter(odd.items()))
    cause = f"this looks like {kind}, not a {role}. List the {role}s with {option}"
    if found.is_turned:
        raise table.error(f"{cause}, and add this one if it is a dataset.", column=column)
    raise table.error(
        f"{cause}, or if a column names the methods, one score with --score.", column=column
    )
