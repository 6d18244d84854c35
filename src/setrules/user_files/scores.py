"""A user's table of scores, brought to one row per dataset and one column per method."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.names import some_of
from setrules.user_files.naming import NameIndex, encode, find_columns
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.score_columns import DATASET, SUMMARY, ScoreColumns, find_score_columns
from setrules.user_files.table import Table, quoted

_NUMBER = r"[-+\x{2212}]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?(?: ?%)?"
_SIGN = r"(?:±|\+/?-|\$?\\pm\$?)"
_WITH_SPREAD = rf"^\s*({_NUMBER})\s*(?:{_SIGN}\s*{_NUMBER}|\({_SIGN}?\s*{_NUMBER}\))\s*$"


@dataclass(frozen=True)
class ScoreTable:
    """What is to be ranked.

    Attributes
    ----------
    scores : finite numbers, with a row for each dataset and a column for each method.
    description : where in the file the methods, datasets and scores were found, in words.
    notes : what else the user should know about how the file was read.
    """

    scores: pd.DataFrame
    description: str
    notes: tuple[str, ...]


def read_scores(
    path: str | PathLike[str],
    encoding: str | None = None,
    *,
    score: str | None = None,
    methods: Sequence[str] = (),
) -> ScoreTable:
    """Read a wide, long or turned table, and average repeated runs. No dataset is left out."""
    table = read_user_table(path, encoding)
    if len(table.names) < 2:
        raise table.error("ranking needs a column of datasets, and scores.")
    _drop_spreads(table)
    found = find_score_columns(NumberColumns(table), score, methods)
    if found.method is not None and methods:
        _keep_methods(table, found.method, methods)
    _check_headings(table, found.scores)

    keys = []
    if found.datasets:
        parts = [_names(table, column, "dataset") for column in found.datasets]
        _refuse_summaries(table, found.datasets[0], parts[0], "rename it if it is a dataset")
        keys.append([", ".join(names) for names in zip(*parts, strict=True)])
    if found.method is not None:
        keys.append(_names(table, found.method, "method"))
        if not methods:
            _refuse_summaries(table, found.method, keys[-1], "list the methods with --methods")
    runs = _cells(table, found, keys[0]).groupby([np.array(key) for key in keys], sort=False)
    scores = runs.mean()
    if len(keys) == 2:
        scores = _spread_out(table, scores.iloc[:, 0])
    elif found.method is not None:
        scores = scores.T
    if scores.shape[1] < 2:
        raise table.error(
            "ranking needs the scores of at least two methods. If a column names them, list them "
            f"with --methods. The columns are {table.titles(range(len(table.names)))}."
        )
    description = _description(table, found, runs.size())
    return ScoreTable(scores, description, tuple(dict.fromkeys(table.notes)))


def _drop_spreads(table: Table) -> None:
    """Read `61.3 ± 0.9` and `61.3 (0.9)` as 61.3."""
    changed = []
    for column, cells in enumerate(table.columns):
        if pa.types.is_string(cells.type) and not DATASET.fullmatch(table.names[column]):
            table.columns[column] = pc.replace_substring_regex(cells, _WITH_SPREAD, r"\1")
            if not table.columns[column].equals(cells):
                changed.append(column)
    if changed:
        table.note(f"only the first number of each cell was read in {table.titles(changed)}.")


def _keep_methods(table: Table, column: int, methods: Sequence[str]) -> None:
    cells = _names(table, column, "method")
    names, kept = NameIndex(cells), np.zeros(len(cells), dtype=bool)
    for method in methods:
        if not (rows := names.find(method)):
            known = some_of(map(quoted, dict.fromkeys(cells)))
            raise table.error(
                f"no method is named {quoted(method)}. It has {known}.", column=column
            )
        kept[rows] = True
    table.keep_rows(kept)


def _check_headings(table: Table, columns: list[int]) -> None:
    names = [table.names[column] for column in columns]
    if "" in names:
        raise table.error("the column needs a name in the header.", column=columns[names.index("")])
    find_columns(table, names, "score")  # refuses a repeated name


def _names(table: Table, column: int, role: str) -> list[str]:
    spellings, codes = encode([(table, column)])
    names = [spellings[code] for code in codes]
    if "" in spellings:
        raise table.error(f"the {role} has no name.", names.index(""), column)
    return names


def _refuse_summaries(table: Table, column: int, names: list[str], way_on: str) -> None:
    if name := next(filter(SUMMARY.fullmatch, names), None):
        cause = f"{quoted(name)} looks like a summary of the other rows. Remove it, or {way_on}."
        raise table.error(cause, names.index(name), column)


def _cells(table: Table, found: ScoreColumns, row_names: list[str]) -> pd.DataFrame:
    numbers, columns = NumberColumns(table), found.scores
    values = numbers.matrix(columns).astype(np.float64)
    if not (finite := np.isfinite(values)).all():
        row, position = divmod(int(finite.argmin()), len(columns))
        advice = f"{quoted(row_names[row])} needs all its scores: fill it in, or leave out the "
        raise numbers.cell_error(row, columns[position], advice + "dataset or the method.")
    numbers.check_percent_signs(columns)
    return pd.DataFrame(values, columns=[table.names[column] for column in columns])


def _spread_out(table: Table, means: pd.Series) -> pd.DataFrame:
    """From scores by dataset and method to a wide table, in the order of the file."""
    datasets, methods = (means.index.unique(level) for level in (0, 1))
    if len(means) < len(datasets) * len(methods):
        dataset, method = next((d, m) for d in datasets for m in methods if (d, m) not in means)
        raise table.error(
            f"{quoted(method)} has no score on {quoted(dataset)}. Add it, remove that dataset, or "
            "list the other methods with --methods."
        )
    return means.unstack().loc[datasets, methods]


def _description(table: Table, found: ScoreColumns, runs: pd.Series) -> str:
    methods = "the header" if found.method is None else f"column {table.title(found.method)}"
    datasets = f"column {table.titles(found.datasets)}" if found.datasets else "the header"
    text = f"The methods are named in {methods}, and the datasets in {datasets}."
    if found.method is not None and found.datasets:
        text += f" The scores are in column {table.titles(found.scores)}."
    if runs.max() > 1:
        count = f"{runs.min()} to {runs.max()}" if runs.min() < runs.max() else runs.max()
        text += f" Each score is the mean of {count} rows."
    return text
