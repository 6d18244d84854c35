"""What rows carry besides posteriors and labels: ids, groups and subgroups."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Ints, Texts, as_array, numbered
from setrules.base.errors import InputError
from setrules.base.names import loosely
from setrules.rules.rows import LabelledRows

Keys = Iterable[Any] | None

INDEPENDENT = "none"  # as `groups`: the rows are independent, though their ids repeat

ROW_ID = re.compile(r"((row|sample|record|example|instance|item|image)[ _.-]?)?(id|uuid)", re.I)
_PERSON = r"(patient|subject|participant|speaker)"
_GROUP_ID = re.compile(
    rf"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|{_PERSON}[ _.-]?(id|no|nr|number)?\.?)|.*[a-z](Id|ID)"
)
# These ids are shared by rows that have nothing else in common.
_OF_NO_SAMPLE = re.compile(r"fold|split|class|label|target|categor|pred", re.IGNORECASE)
_FOLD = re.compile(r"(fold|resample|repeat|bootstrap|split|slice)[ _.-]?\d+.*", re.IGNORECASE)
_STRAY_SHARE = 0.25
_MISSING = {"None", "nan", "NaT", "<NA>"}
_WHOLE = re.compile(r"-?\d+\.0")  # 2.0 is 2, but the version 2.1.0 is not 2.1


def as_texts(values: Any, n: int, name: str) -> Texts:
    """One value for each of n rows, as the text that a file would give. A missing one is ""."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"`{name}` needs one value for each row, not {values!r}.")
    listed = as_array(values) if hasattr(values, "shape") else list(values)
    if len(listed) != n or getattr(listed, "ndim", 1) != 1:
        raise InputError(f"For {n} rows `{name}` must have shape ({n},), not {np.shape(listed)}.")
    return np.array([_as_text(value) for value in listed], dtype=object)


def _as_text(value: object) -> str:
    text = str(value).strip()
    if _WHOLE.fullmatch(text):
        return text.removesuffix(".0")
    return "" if text in _MISSING else text


def checked_keys(n: int, ids: NDArray[Any] | None, groups: Keys, by: Keys) -> dict[str, Any]:
    """The groups of n rows as numbers, and their subgroups as text."""
    if groups is None and ids is not None:
        _refuse_repeated_ids(ids)
    if says_independent(groups):
        groups = None
    return {
        "groups": None if groups is None else _group_numbers(groups, n),
        "by": None if by is None else _without_stray_spellings(as_texts(by, n, "by")),
    }


def with_keys(rows: LabelledRows, groups: Keys, by: Keys) -> LabelledRows:
    return replace(rows, **checked_keys(len(rows), rows.ids, groups, by))


def _group_numbers(groups: Any, n: int) -> Ints:
    names, numbers = numbered(as_texts(groups, n, "groups"))
    if names[0] == "":
        raise InputError(
            f"The group at index {numbers.argmin()} is missing. Give such a row a group of its own."
        )
    return numbers


def _without_stray_spellings(subgroups: Texts) -> Texts:
    """A few rows of `NORTH` join the many of `north`. Two common spellings stay two subgroups."""
    counts = Counter(subgroups.tolist())
    commonest: dict[str, str] = {}
    respelled = {}
    for name, count in counts.most_common():
        usual = commonest.setdefault(loosely(name), name)
        if count <= counts[usual] * _STRAY_SHARE:
            respelled[name] = usual
    if not respelled:
        return subgroups
    return np.array([respelled.get(name, name) for name in subgroups], dtype=object)


def says_independent(groups: Keys) -> bool:
    return isinstance(groups, str) and groups == INDEPENDENT


def with_useful_ids(rows: LabelledRows, randomised: bool) -> LabelledRows:
    """The rows with their ids only if draws need them, none is blank and half or more differ."""
    ids = rows.ids
    if randomised and ids is not None and not has_blanks(ids):
        tell_rows_apart = len(set(ids)) >= len(ids) / 2
        if tell_rows_apart:
            return rows
    return replace(rows, ids=None)


def has_blanks(ids: Texts) -> bool:
    return any(map(_is_blank, ids))


def _is_blank(text: str) -> bool:
    return text in _MISSING or not text.strip()


def names_groups(name: str) -> bool:
    """Whether a column of this name says which rows belong together, as `patient_id` does."""
    if ROW_ID.fullmatch(name):
        return True
    return bool(_GROUP_ID.fullmatch(name)) and not _OF_NO_SAMPLE.search(name)


def ids_repeat(ids: Collection[str]) -> bool:
    """Whether a tenth of the rows have the id of an earlier one.

    One id for all rows names the file, and ids such as Fold1 name folds. Neither is a group.
    """
    given = [text for text in ids if not _is_blank(text)]
    distinct = set(given)
    if len(given) - len(distinct) < len(ids) / 10:
        return False
    return len(distinct) > 1 and not all(map(_FOLD.fullmatch, distinct))


def _refuse_repeated_ids(ids: Texts) -> None:
    if ids_repeat(ids.tolist()):
        raise InputError(
            f"Ids repeat: there are {len(set(ids)):,} in {len(ids):,} rows. If rows with one id "
            "belong together, as a patient's do, name the column with --group (in Python, pass "
            'groups=). If the rows are independent, say --group none (groups="none").'
        )


def named_keys(**keys: Keys) -> dict[str, str | bool]:
    """For a rule's goal: the name of each column that was given, or True if it has none."""
    names: dict[str, str | bool] = {}
    for key, column in keys.items():
        if column is None or says_independent(column):
            continue
        name = getattr(column, "name", None)
        names[key] = name if isinstance(name, str) and name else True
    return names
