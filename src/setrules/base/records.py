"""Other forms of probabilities and labels than a full table, for the library and the reader.

A record gives one row's values by class name. It may list only the likeliest classes:

    {"owl": 0.7, "cat": 0.3}
    [{"label": "owl", "score": 0.7}, {"label": "cat", "score": 0.3}]   Hugging Face's pipelines
    {"label": "owl", "score": 0.7}                                     the same, by default
    {"labels": ["owl", "cat"], "scores": [0.7, 0.3]}                   their zero-shot pipelines
"""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.names import loosely

Scores = dict[Hashable, float]

# Labels without a column are classes that the model lacks only up to this share of the rows.
_RARE_SHARE = 0.05
_LIKENESS_OF_A_MISSPELLING = 0.6
_NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-")


def unwrapped(row: Any) -> Any:
    """A pipeline that is called on one text returns a list of one row."""
    while isinstance(row, list) and len(row) == 1 and isinstance(row[0], list | Mapping):
        row = row[0]
    return row


def scores_by_class(record: Any) -> Scores | None:
    """The value of each class that a record lists, or None if this is no record."""
    record = unwrapped(record)
    if isinstance(record, Mapping) and isinstance(record.get("label"), str):
        record = [record]
    try:
        if not isinstance(record, Mapping):
            pairs = [(entry["label"], entry["score"]) for entry in record]
        elif "labels" in record and "scores" in record:
            pairs = list(zip(record["labels"], record["scores"], strict=True))
        else:
            pairs = list(record.items())
        scores = {name: np.nan if value is None else float(value) for name, value in pairs}
    except (TypeError, ValueError, LookupError, OverflowError):
        return None
    return scores if 0 < len(scores) == len(pairs) else None


def is_one_record(entries: Sequence[Any]) -> bool:
    """Whether a list of labels with scores is one row's classes, not each row's likeliest class."""
    scores = scores_by_class(entries)
    return len(entries) > 1 and scores is not None and sum(scores.values()) < 1.001


def classes_in(rows: Sequence[Scores]) -> list[Hashable]:
    """Every class that a row lists. They are sorted, as rows often list them by their values.

    Spellings that differ in case or spaces are one class, under the commonest. Those such as
    `a` and `A` are two if a row lists both.
    """
    counts = Counter(name for scores in rows for name in scores)
    spellings: dict[str, list[Hashable]] = defaultdict(list)
    for name, _ in counts.most_common():
        kept = spellings[loosely(str(name))]
        if all(_are_two_classes(name, other, rows) for other in kept):
            kept.append(name)
    names = [name for kept in spellings.values() for name in kept]
    return sorted(names, key=lambda name: natural_order(str(name)))


def natural_order(text: str) -> tuple[bool, float, str]:
    """A key that sorts numbers by their value, and before all words."""
    if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", text):
        return False, float(text), text
    return True, 0.0, text


def table_of_scores(rows: Sequence[Scores], classes: Sequence[Hashable]) -> Floats:
    """A column for each class, with NaN where a row does not list it."""
    column_of = {str(name): column for column, name in enumerate(classes)}
    loose_column_of = {loosely(name): column for name, column in column_of.items()}
    values = np.full((len(rows), len(classes)), np.nan)
    for row, scores in enumerate(rows):
        for name, score in scores.items():
            column = column_of.get(str(name))
            if column is None:  # another spelling counts only where the exact one is absent
                column = loose_column_of.get(loosely(str(name)))
                if column is None or not np.isnan(values[row, column]):
                    continue
            values[row, column] = score
    return values


def with_unlisted_filled(values: Floats, *, softmax: bool, rescale: bool) -> Floats:
    """Give unlisted classes a probability of 0 or, of two classes, the rest. Else they stay NaN."""
    is_unlisted = np.isnan(values)
    if rescale:
        return np.where(is_unlisted, 0.0, values)
    if softmax:
        # A language model lists its top log-probabilities. Other logits bound no unlisted class.
        are_logarithms = np.nansum(np.exp(values.clip(max=1)), axis=1, keepdims=True) < 1.001
        return np.where(is_unlisted & are_logarithms, -np.inf, values)
    if values.shape[1] == 2:
        return np.where(is_unlisted, 1 - values[:, ::-1], values)
    return values


def with_empty_classes(values: Floats, count: int, *, softmax: bool = False) -> Floats:
    """The table with further columns, for classes whose probability is always 0."""
    if not count:
        return values
    zero = -np.inf if softmax else 0.0
    empty = np.full((*values.shape[:-1], count), zero, dtype=values.dtype)
    return np.concatenate([values, empty], axis=-1)


def are_rare_classes(
    strangers: Sequence[str], share: float, classes: Sequence[str], *, are_positions: bool
) -> bool:
    """Whether labels that have no column, in this share of the rows, are classes of their own.

    If the classes only number the columns, a larger label shows that the numbering is wrong.
    """
    if share > _RARE_SHARE or are_positions:
        return False
    known = list(map(loosely, classes))
    return all(_is_another_class(loosely(label), known) for label in strangers)


def one_hot_columns(labels: NDArray[Any]) -> Ints | None:
    """The column of each row's 1, or None unless every row has one 1 among zeros."""
    if labels.ndim != 2 or labels.shape[1] < 2:
        return None
    is_one = labels == 1
    if not (is_one | (labels == 0)).all() or (is_one.sum(axis=1) != 1).any():
        return None
    return is_one.argmax(axis=1)


def _are_two_classes(first: Hashable, second: Hashable, rows: Sequence[Scores]) -> bool:
    if str(first).strip() == str(second).strip():
        return False
    return any(first in scores and second in scores for scores in rows)


def _is_another_class(label: str, classes: Sequence[str]) -> bool:
    """Whether a label is neither a missing one, nor a misspelling, nor of another kind."""
    if label in _NO_LABEL:
        return False
    if not any(character.isalpha() for character in label):
        return label.isdigit() and all(name.isdigit() for name in classes)
    # The names type1 and type7 differ as classes do.
    rivals = [name for name in classes if _without_digits(name) != _without_digits(label)]
    if label in classes or any(_holds(label, name) or _holds(name, label) for name in rivals):
        return False
    return not difflib.get_close_matches(label, rivals, n=1, cutoff=_LIKENESS_OF_A_MISSPELLING)


def _without_digits(name: str) -> str:
    return re.sub(r"\d+", "", name)


def _holds(name: str, part: str) -> bool:
    return len(part) > 2 and part in name
