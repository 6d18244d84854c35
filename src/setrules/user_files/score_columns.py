"""What the columns of a table of scores hold: datasets, methods, runs or scores.

A wide table has a column for each method. A long one names the method in a column, and has one
column of scores. A turned one has a row for each method and a column for each dataset.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from setrules.user_files.naming import INDEX, NameIndex, find_columns
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.table import Table, looks_numeric, quoted


def _named(words: str) -> re.Pattern[str]:
    return re.compile(rf"({words})s?([ _.]?(name|id|no|nr|number|idx|index))?", re.I)


SUMMARY = re.compile(r"((mean|average|avg\.?)([ _]?(rank|score)s?)?|median|total|sum):?", re.I)
DATASET = _named("data[ _]?(set)?")
_HEADING = _named("data[ _]?(set)?|name|task|problem|benchmark|")
_METHOD = _named("method|model|classifier|clf|algorithm|algo|rule|estimator|learner|system")
_RUN = _named(
    "(cv[ _]?)?fold|cv|run|seed|rep|repeat|repetition|replicate|trial|resample|random_state"
)
# These names only ever lead to a refusal, which --methods overrides.
_NO_METHOD = {
    "a metric": r"((mean|test|train|val|fit|macro|balanced|roc|log)[ _.-]?)*(acc|accuracy|f1|auc"
    r"|auroc|precision|recall|error|loss|rmse|mse|mae|mcc|kappa|brier|time|runtime)"
    r"([ _.-]?(score|rate|macro))?|(mean_)?(test|train|val)_score|score_time|p[ _.-]?value",
    "a deviation": r"(.*[\W_])?(std|sd|stdev|stddev|stderr|sem)([\W_].*)?|.+[\W_](se|ci|var)",
    "a count": r"n|size|(split|iter(ation)?)([ _.]?(id|no|idx|index))?|n_(train|test)"
    r"|(#|(n|no|num|number)\.?[ _]?(of )?)?"
    r"(rows|samples|instances|examples|features|attributes|classes)",
    "a summary": SUMMARY.pattern,
}


@dataclass(frozen=True)
class ScoreColumns:
    """Rows that agree in `datasets` and `method` are runs of the same thing.

    Attributes
    ----------
    datasets : the columns that together name a row's dataset; none in a turned table.
    method : the column that names a row's method; None in a wide table.
    scores : the columns of scores.
    """

    datasets: list[int]
    method: int | None
    scores: list[int]


def find_score_columns(
    numbers: NumberColumns, score: str | None, methods: Sequence[str]
) -> ScoreColumns:
    table, names = numbers.table, numbers.table.names
    is_heading = _HEADING.fullmatch(names[0])
    if all(map(looks_numeric, names[1:])) and not (is_heading or _METHOD.fullmatch(names[0])):
        raise table.error(
            "the first row holds numbers where the methods' names belong. Add a header row, or, "
            "if these are the names, call the first column 'dataset'."
        )
    is_wide = score is None and any(map(NameIndex(names).find, methods))
    if is_wide:
        chosen = list(dict.fromkeys(find_columns(table, methods, "method")))
    else:
        chosen = find_columns(table, [] if score is None else [score], "score")
    has_names = numbers[1].is_word.mean() > 0.5 or any(map(DATASET.fullmatch, names))
    first = 1 if INDEX.fullmatch(names[0]) and numbers[0].is_numeric and has_names else 0
    runs = [c for c in range(first, len(names)) if c not in chosen and _numbers_runs(numbers, c)]
    free = [c for c in range(first, len(names)) if c not in (*chosen, *runs)]
    method = None if is_wide else _method_column(numbers, free, methods, score is not None)
    free = [column for column in free if column != method]
    texts = [column for column in free if _is_text(numbers, column)]

    candidates = [column for column in free if DATASET.fullmatch(names[column])]
    if first in free and (is_heading or not numbers[first].is_numeric or numbers[first].is_whole):
        candidates.append(first)
    if method is None or len(_values(table, method)) < len(table.rows):  # else it cannot be long
        candidates += texts
    is_turned = method is not None and not chosen and not candidates and len(free) > 1
    datasets = [] if is_turned else [_dataset_column(numbers, candidates, runs)]
    keys = datasets if method is None else [*datasets, method]
    datasets += _factors(table, texts, keys, runs, are_allowed=bool(methods))
    scores = chosen or [column for column in free if column not in (*datasets, *texts)]
    if method is not None and datasets and len(scores) != 1:
        raise table.error(
            f"column {table.title(method)} names the methods, so one column of scores is needed. "
            f"Choose among {table.titles(scores) or 'its columns'} with --score. If those are the "
            "methods, list them with --methods."
        )
    if not chosen and (method is None or is_turned):
        _check_alike(numbers, scores, is_turned)
    if unused := [column for column in free if column not in (*datasets, *scores)]:
        table.note(f"not ranked: {table.titles(unused)}.")
    return ScoreColumns(datasets, method, scores)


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
    if _RUN.fullmatch(table.names[column]) and numbers[column].is_whole:
        return True
    return all(_RUN.fullmatch(cell.rstrip("0123456789 _-")) for cell in _values(table, column))


def _method_column(
    numbers: NumberColumns, free: list[int], methods: Sequence[str], is_needed: bool
) -> int | None:
    """The column that holds one of the `methods`, or else the one that is named for methods."""
    table = numbers.table
    found = [column for column in free if _METHOD.fullmatch(table.names[column])]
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


def _dataset_column(numbers: NumberColumns, candidates: list[int], runs: list[int]) -> int:
    table = numbers.table
    if not candidates and not runs:
        raise table.error("no column names the datasets. Add one, and call it 'dataset'.")
    if not candidates:
        table.note(
            f"each {table.title(runs[0])} counts as a dataset. Runs on the same data are not "
            "independent, so the p-values are too small."
        )
    return (candidates or runs)[0]


def _factors(
    table: Table, texts: list[int], keys: list[int], runs: list[int], are_allowed: bool
) -> list[int]:
    """Columns such as `metric` or `protocol`, which part the rows that would be averaged."""

    def combinations(columns: list[int]) -> int:
        return len(set(zip(*(table.text(c).to_pylist() for c in columns), strict=True)))

    def parts_rows(column: int) -> bool:
        # A text that never recurs, such as a time, only names a run that has a number too.
        others = keys if combinations([column]) < len(table.rows) else keys + runs
        return combinations([*others, column]) > combinations(others)

    if (factors := list(filter(parts_rows, texts))) and not are_allowed:
        raise table.error(
            "this tells the rows of one dataset apart, so they are not averaged. If it names runs, "
            "remove it; if metrics or splits, keep the rows of one. If it names the methods, or "
            "each row is to count as a dataset, list the methods with --methods.",
            column=factors[0],
        )
    if factors:
        table.note(f"rows that differ in {table.titles(factors)} count as independent datasets.")
    return factors


def _check_alike(numbers: NumberColumns, scores: list[int], is_turned: bool) -> None:
    """Refuse to rank a column that looks like no method's scores."""
    table = numbers.table
    fractions = numbers.matrix([column for column in scores if not numbers[column].is_whole])
    low, high = np.nanmin(fractions, initial=np.inf), np.nanmax(fractions, initial=-np.inf)

    def doubt(column: int) -> str | None:
        for kind, pattern in _NO_METHOD.items():
            if re.fullmatch(pattern, table.names[column], re.I):
                return kind
        values = numbers[column].values
        is_apart = np.mean((values < low) | (values > high)) >= 0.5 and np.ptp(values) > 0
        return "a count" if fractions.shape[1] > 1 and is_apart and values.max() > 1 else None

    if doubted := list(filter(doubt, scores)):
        others = ",".join(table.names[column] for column in scores if column not in doubted)
        example = f" {shlex.quote(others)}" if len(scores) - len(doubted) > 1 else ""
        way_on = f"not a method. List the methods with --methods{example}"
        way_on = "not a dataset. Remove it" if is_turned else way_on
        cause = f"this looks like {doubt(doubted[0])}, {way_on}, or name one score with --score."
        raise table.error(cause, column=doubted[0])
