"""Columns `label` and `score`, which mean one of two things in any format.

A Hugging Face pipeline writes the likeliest class and its probability so. Others write the true
class and the probability of the second of two. A score below 0.5 shows the latter, and true labels
that stand elsewhere the former. A saved rule remembers which it was.
"""

import json
import re
from collections.abc import Sequence

import pyarrow as pa

from setrules.user_files.class_columns import column_families
from setrules.user_files.labels import count_named
from setrules.user_files.naming import TRUTH, NameIndex, distinct
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.packed import is_packed
from setrules.user_files.table import Table

_SCORE = re.compile(r"score|conf(idence)?|prob(a|ability)?", re.IGNORECASE)


def lone_score(table: Table, taken: Sequence[str]) -> int | None:
    """The column `score` or the like, if no other could be a class. Some names are `taken`."""
    other_uses = NameIndex(taken)
    free = [column for column, name in enumerate(table.names) if not other_uses.find(name)]
    scores = [column for column in free if _SCORE.fullmatch(table.names[column])]
    numbers = NumberColumns(table)
    if table.matrix_width or len(scores) != 1 or not numbers[scores[0]].is_numeric:
        return None
    others = [column for column in free if column not in scores]
    if any(_holds_probabilities(numbers, column) for column in others):
        return None
    for label in NameIndex(table.names).find("label"):  # percentages show only by their names
        classes = distinct(table.text(label))[0]
        if count_named(list(column_families(table, others, classes)[0].values()), classes):
            return None
    return scores[0]


def join_label_and_score(
    table: Table, score: int, *, label: str | None, has_label_file: bool, at_fitting: bool | None
) -> bool:
    """If the two are the likeliest class and its probability, make them one column of records.

    `label` is the column that was named as the truth, and `at_fitting` what a saved rule's own
    file had.
    """
    found = NameIndex(table.names).find("label")
    is_the_truth = not has_label_file and bool(NameIndex(["label"]).find(label or ""))
    if len(found) != 1 or is_the_truth or at_fitting is False:
        return False
    (predicted,) = found
    values = NumberColumns(table)[score].values
    is_likeliest = (values >= 0.5) & (values <= 1)
    if at_fitting and not is_likeliest.all():
        cause = "the rule takes this as the probability of the likeliest class, from 0.5 to 1."
        raise table.error(cause, int(is_likeliest.argmin()), score)
    if not is_likeliest.all():
        return False
    has_other_truth = has_label_file or label or any(map(TRUTH.fullmatch, table.names))
    if not (at_fitting or has_other_truth):
        raise table.error(
            "this is never below 0.5, so it may be the confidence of a predicted class in column "
            f"{table.title(predicted)}. If so, give the true classes with --label or --labels, or "
            "save every class's probability (in a Hugging Face pipeline, top_k=None). If it is "
            "always the same class's probability, name the column after that class.",
            column=score,
        )
    pairs = zip(table.text(predicted).to_pylist(), values.tolist(), strict=True)
    records = [json.dumps({name: value}) for name, value in pairs]
    table.note(
        f"{table.title(predicted)} and {table.title(score)} were read as the likeliest class and "
        "its probability."
    )
    table.names[score] = "probabilities"
    table.columns[score] = pa.chunked_array([records], pa.string())
    table.keep_columns([column for column in range(len(table.names)) if column != predicted])
    return True


def refuse_score_as_class(table: Table, class_columns: set[int | None]) -> None:
    """For a rule that took the score as the likeliest class's, it is never one fixed class's."""
    for column in class_columns:
        if column is not None and _SCORE.fullmatch(table.names[column]):
            raise table.error(
                "the rule takes this as the probability of the likeliest class. Give that class as "
                "the column 'label', and no other lists or probabilities. If it is always the same "
                "class's probability, name the column after that class.",
                column=column,
            )


def _holds_probabilities(numbers: NumberColumns, column: int) -> bool:
    if is_packed(numbers.table.cell(0, column)):
        return True
    parsed = numbers[column]
    return parsed.is_numeric and not parsed.is_whole and not (parsed.values > 1).any()
