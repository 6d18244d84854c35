"""A user's table of scores: one row per dataset, one column per method."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pyarrow.compute as pc

from setrules.base.arrays import Floats
from setrules.user_files.naming import INDEX, find_columns, tidy
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.table import Table, looks_numeric, quoted

_SUMMARY = re.compile(r"((mean|average|avg\.?)([ _]?(rank|score)s?)?|median|total|sum):?", re.I)
_DATASET = re.compile(r"|data[ _]?(set)?s?([ _]?(name|id))?|name|task|problem|benchmark", re.I)


@dataclass(frozen=True)
class ScoreTable:
    """Finite `scores` (n, k) of k `methods` on n `datasets`, and notes for the user."""

    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    scores: Floats
    notes: tuple[str, ...]


def read_scores(path: str | PathLike[str], encoding: str | None = None) -> ScoreTable:
    """Read a wide table whose first column names the datasets. No row is ever left out."""
    table = read_user_table(path, encoding)
    numbers = NumberColumns(table)
    columns = list(range(len(table.names)))
    if (
        INDEX.fullmatch(table.names[0])
        and numbers[0].is_numeric
        and numbers[1].is_word.mean() > 0.5
    ):
        del columns[0]
    dataset_column = _dataset_column(numbers, columns)
    columns.remove(dataset_column)
    if remarks := [column for column in columns if _is_text(numbers, column)]:
        table.note(f"not taken as methods, since they hold only text: {table.titles(remarks)}.")
    columns = [column for column in columns if column not in remarks]
    _check_methods(table, dataset_column, columns)

    datasets = tuple(map(tidy, table.text(dataset_column).to_pylist()))
    _check_datasets(table, dataset_column, datasets)
    scores = numbers.matrix(columns)
    if not (finite := np.isfinite(scores)).all():
        row, position = divmod(int(finite.argmin()), len(columns))
        raise numbers.cell_error(
            row,
            columns[position],
            f"Every method needs a score on {quoted(datasets[row])}: fill it in, or remove the "
            "row or the column.",
        )
    numbers.check_percent_signs(columns)
    methods = tuple(table.names[column] for column in columns)
    return ScoreTable(datasets, methods, scores, tuple(table.notes))


def _is_text(numbers: NumberColumns, column: int) -> bool:
    """Words throughout. A cell such as `0.9 ± 0.1` is a score in a wrong form, and no word."""
    if not np.isnan(numbers[column].values).all() or not numbers[column].is_word.any():
        return False
    scores = pc.match_substring_regex(numbers.table.text(column), r"^\W*\d*[.,]\d|^\d+ ?[±(*]")
    return not pc.any(scores).as_py()


def _dataset_column(numbers: NumberColumns, columns: list[int]) -> int:
    table, first = numbers.table, columns[0]
    if not numbers[first].is_numeric or _DATASET.fullmatch(table.names[first]):
        return first
    if texts := [column for column in columns if _is_text(numbers, column)]:
        if not numbers[first].is_whole:
            table.note(f"the datasets' names were taken from column {table.title(texts[0])}.")
            return texts[0]
    elif not numbers[first].is_whole:
        raise table.error(
            "the first column must name the datasets, and this one holds scores. "
            "Add a column of names before it.",
            column=first,
        )
    table.note(f"the numbers in column {table.title(first)} were taken as the datasets' names.")
    return first


def _check_methods(table: Table, dataset_column: int, columns: list[int]) -> None:
    methods = [table.names[column] for column in columns]
    if len(methods) < 2:
        raise table.error(
            "ranking needs a column of scores for each of at least two methods, after the column "
            f"of datasets. The columns are {table.titles(range(len(table.names)))}."
        )
    if all(map(looks_numeric, methods)) and not _DATASET.fullmatch(table.names[dataset_column]):
        raise table.error(
            "the first row holds numbers where the methods' names belong. Add a header row, or, "
            "if these are the names, call the first column 'dataset'."
        )
    if "" in methods:
        raise table.error("the method needs a name.", column=columns[methods.index("")])
    find_columns(table, methods, "method")  # refuses a repeated name
    if _SUMMARY.fullmatch(methods[-1]):
        table.note(f"column {table.title(columns[-1])} is ranked as a method. Is it a summary?")


def _check_datasets(table: Table, column: int, datasets: tuple[str, ...]) -> None:
    for row, name in enumerate(datasets):
        if _SUMMARY.fullmatch(name):
            raise table.error(
                f"{quoted(name)} looks like a summary of the other rows, and would count as one "
                "more dataset. Remove the row, or rename it if it is a dataset.",
                row,
                column,
            )
    if "" in datasets:
        raise table.error("the dataset has no name.", datasets.index(""), column)
    if len(set(datasets)) < len(datasets):
        table.note("some datasets have several rows; the tests take every row as independent.")
