"""The JSON file of a fitted rule. Every version that was ever written must stay readable.

Version 2 adds `state`, `features`, `salt`, `single_precision`, `softmax`, `subgroups`,
`recalibration`, `reference` and triage. Version 3 adds the exact cut's higher rank, `rescale`,
`empty_classes`, `as_float32`, `single_features`, `level`, `class_weights`, `taught_rows` and
`file_options`.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from setrules.base.errors import InputError
from setrules.base.saved import check_version
from setrules.base.storage import plain, write_text
from setrules.fitting.kinds import saved_form
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.selector import Record, Selector
from setrules.inputs.reader import RowReader

FORMAT = "setrules rule"
FORMAT_VERSION = 3
_MOST_BYTES = 10**9


class Contents(NamedTuple):
    reader: RowReader
    selector: Selector
    record: Record
    file_options: Mapping[str, Any]


def write_rule(path: Path, contents: Contents) -> None:
    entries = plain(_entries(*contents), _spelled)
    try:
        text = json.dumps(entries, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise InputError(f"A parameter of {entries['rule']} cannot be saved: {error}.") from error
    _check_size(len(text.encode()), "The rule")
    write_text(path, text)


def read_rule(path: Path, allow_import: bool) -> Contents:
    _check_size(path.stat().st_size, str(path))
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved rule: it is not JSON ({error}).") from error
    try:
        saved = _checked(entries)
        selector = saved.selector(allow_import)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    reader = RowReader(
        classes=tuple(saved.classes),
        empty_classes=min(saved.empty_classes, len(saved.classes) - 2),
        softmax=saved.softmax,
        rescale=saved.rescale,
        uses_ids=saved.uses_ids,
        as_float32=saved.as_float32,
        single_precision=saved.single_precision,
        map=saved.recalibration,
        class_weights=tuple(saved.class_weights) if saved.class_weights else None,
        feature_names=tuple(saved.features) if saved.features else None,
        single_features=tuple(saved.single_features),
    )
    record = Record(
        goal=saved.goal,
        guarantee=saved.guarantee,
        expected=saved.expected,
        summary=saved.reference,
        taught=saved.taught_rows,
    )
    return Contents(reader, selector, record, saved.file_options)


def _entries(
    reader: RowReader, selector: Selector, record: Record, file_options: Mapping[str, Any]
) -> dict[str, Any]:
    for name in reader.classes:
        if not isinstance(name, str | int | float):
            raise InputError(f"To be saved, a class must be text or a number, not {name!r}.")
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "classes": reader.classes,
        **selector.entries(),
        "uses_ids": reader.uses_ids,
        "single_precision": reader.single_precision,
        "empty_classes": reader.empty_classes,
        "softmax": reader.softmax,
        "rescale": reader.rescale,
        "as_float32": reader.as_float32,
        "features": reader.feature_names,
        "single_features": reader.single_features,
        "file_options": file_options,
        "goal": record.goal,
        "guarantee": record.guarantee,
        "expected": record.expected,
        "reference": record.summary and record.summary.model_dump(),
        "taught_rows": record.taught and record.taught.model_dump(),
        "recalibration": reader.map and reader.map.model_dump(exclude_none=True),
        "class_weights": reader.class_weights,
    }


def _checked(entries: Any) -> SavedRule:
    if not isinstance(entries, dict) or entries.get("format") != FORMAT:
        raise InputError("This is not a saved rule. `setrules fit` writes one.")
    check_version(entries.get("format_version"), FORMAT_VERSION)
    form = saved_form(entries.get("rule"))
    if entries["format_version"] == 1:
        entries = form.lacking_in_format_1 | entries
    saved = form.checked(entries)
    n_classes = len(saved.classes)
    if len(set(saved.classes)) < n_classes or len(set(map(str, saved.classes))) < n_classes:
        raise InputError("The entry 'classes' names a class twice.")
    if saved.recalibration:
        saved.recalibration.check(n_classes)
    weights = saved.class_weights
    if weights is not None and (len(weights) != n_classes or not any(weights)):
        raise InputError("The entry 'class_weights' needs a weight for each class.")
    if saved.format_version < FORMAT_VERSION:
        saved.migrate()
    return saved


def _spelled(number: float) -> float | str:
    """JSON has no infinity. NaN stays, to be refused."""
    return number if math.isnan(number) else str(number)


def _check_size(n_bytes: int, subject: str) -> None:
    if n_bytes > _MOST_BYTES:
        raise InputError(
            f"{subject} takes {n_bytes / 1e9:.1f} GB, and a saved rule's limit is 1 GB."
        )
