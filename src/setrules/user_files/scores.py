"""A user's table of scores, brought to one row per dataset and one column per method."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from setrules.base.names import some_of
from setrules.user_files import score_names
from setrules.user_files.naming import NameIndex, encode, find_columns, is_id_name
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table
from setrules.user_files.score_columns import ScoreColumns, find_score_columns
from setrules.user_files.score_names import DATASET, HEADING, METRIC, SUMMARY
from setrules.user_files.table import Table, looks_numeric, quoted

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
    loss_name : a name in the file, or of the file, which suggests that lower scores are better.
    dependence : why the rows may not be separate datasets, which the tests need, and the way on.
    """

    scores: pd.DataFrame
    description: str
    notes: tuple[str, ...]
    loss_name: str | None
    dependence: str | None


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
    if found.methods and methods:
        _keep_methods(table, found.methods, methods)
    _check_headings(table, found.scores)

    keys = []
    if found.datasets:
        keys.append(_names(table, found.datasets, "dataset"))
        first = found.datasets[0]
        _refuse_summaries(table, first, "dataset", way_on="rename it if it is a dataset")
    elif not found.methods:
        keys.append([f"row {row}" for row in table.rows])
    if found.methods:
        keys.append(_names(table, found.methods, "method"))
        if not methods:
            first = found.methods[0]
            _refuse_summaries(table, first, "method", way_on="list the methods with --methods")
    runs = _cells(table, found, keys[0]).groupby([np.array(key) for key in keys], sort=False)
    scores = runs.mean()
    if found.is_turned:
        scores = scores.T
    elif found.methods:
        scores = _spread_out(table, scores.iloc[:, 0])
    if scores.shape[1] < 2:
        raise table.error(
            "ranking needs the scores of at least two methods. If a column names them, list them "
            f"with --methods. The columns are {table.titles(range(len(table.names)))}."
        )
    return ScoreTable(
        scores=scores,
        description=_description(table, found, runs.size()),
        notes=tuple(dict.fromkeys(table.notes)),
        loss_name=_loss_name(table, found, scores, Path(path)),
        dependence=_dependence(table, found, scores.index.tolist()),
    )


def _loss_name(table: Table, found: ScoreColumns, scores: pd.DataFrame, path: Path) -> str | None:
    """Look in the scores' headings, the top left cell, a column `metric` and the file's name."""
    headings = [table.names[column] for column in found.scores]
    suggestive = []
    if all(map(score_names.names_a_loss, headings)):
        suggestive.append(headings[0])
    for column, name in enumerate(table.names):
        if METRIC.fullmatch(name):
            suggestive += filter(score_names.names_a_loss, table.text(column).unique().to_pylist())
    if found.is_turned or not found.methods:  # no heading says what the scores are
        titles = [path.name] if 0 in found.scores else [table.names[0], path.name]
        suggestive += filter(score_names.names_an_error, titles)
    for name in suggestive:
        # scikit-learn negates its losses, as in `neg_log_loss`, so that higher is better.
        is_negated = "neg" in score_names.words_of(name) and scores.to_numpy().max() <= 0
        if not is_negated:
            return name
    return None


def _dependence(table: Table, found: ScoreColumns, datasets: list[str]) -> str | None:
    """Folds or levels share their data, so a test that took them for datasets would mislead."""
    if not found.datasets and not found.methods:
        return (
            "No column names the rows, so they may be folds of one dataset. If they are separate "
            "datasets, add a column 'dataset'."
        )
    if len(found.datasets) > 1:
        return (
            f"Rows that differ only in {table.titles(found.datasets[1:])} share their data. For a "
            "test, keep one of them for each dataset, or remove that column to average them."
        )
    if all(map(score_names.is_run_or_level, datasets)):
        are_runs = True
    elif found.is_turned:
        are_runs = score_names.count_up(datasets)
    else:
        heading = table.names[found.datasets[0]]
        if score_names.RUN.fullmatch(heading) or score_names.names_runs_or_levels(heading):
            are_runs = True
        else:
            is_named = heading and (HEADING.fullmatch(heading) or is_id_name(heading))
            are_runs = not is_named and all(map(looks_numeric, datasets))
    if not are_runs:
        return None
    return (
        f"{some_of(map(quoted, datasets), most=3)} look like folds, runs or levels, which share "
        "their data. If they are separate datasets, give them names, in a column 'dataset'."
    )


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


def _keep_methods(table: Table, columns: list[int], methods: Sequence[str]) -> None:
    cells = _names(table, columns, "method")
    names = NameIndex(cells)
    kept = np.zeros(len(cells), dtype=bool)
    for method in methods:
        rows = names.find(method)
        if not rows:
            known = some_of(map(quoted, dict.fromkeys(cells)))
            raise table.error(
                f"no method is named {quoted(method)}. It has {known}.", column=columns[0]
            )
        kept[rows] = True
    table.keep_rows(kept)


def _check_headings(table: Table, columns: list[int]) -> None:
    names = [table.names[column] for column in columns]
    if "" in names:
        raise table.error("the column needs a name in the header.", column=columns[names.index("")])
    find_columns(table, names, "score")  # refuses a repeated name


def _names(table: Table, columns: list[int], role: str) -> list[str]:
    """Each row's name, joined from several columns if need be."""
    parts = [_column_of_names(table, column, role) for column in columns]
    return [", ".join(names) for names in zip(*parts, strict=True)]


def _column_of_names(table: Table, column: int, role: str) -> list[str]:
    spellings, codes = encode([(table, column)])
    names = [spellings[code] for code in codes]
    if "" in spellings:
        raise table.error(f"the {role} has no name.", names.index(""), column)
    return names


def _refuse_summaries(table: Table, column: int, role: str, way_on: str) -> None:
    names = _column_of_names(table, column, role)
    if name := next(filter(SUMMARY.fullmatch, names), None):
        cause = f"{quoted(name)} looks like a summary of the other rows. Remove it, or {way_on}."
        raise table.error(cause, names.index(name), column)


def _cells(table: Table, found: ScoreColumns, row_names: list[str]) -> pd.DataFrame:
    numbers = NumberColumns(table)
    columns = found.scores
    values = numbers.matrix(columns).astype(np.float64)
    finite = np.isfinite(values)
    if not finite.all():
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
    if not found.methods and not found.datasets:
        return "The methods are named in the header, and the rows have no names."
    methods = f"column {table.titles(found.methods)}" if found.methods else "the header"
    datasets = f"column {table.titles(found.datasets)}" if found.datasets else "the header"
    text = f"The methods are named in {methods}, and the datasets in {datasets}."
    if found.methods and found.datasets:
        text += f" The scores are in column {table.titles(found.scores)}."
    if runs.max() > 1:
        count = f"{runs.min()} to {runs.max()}" if runs.min() < runs.max() else runs.max()
        text += f" Each score is the mean of {count} rows."
    return text
