"""JSON and JSON lines. Every value becomes the text that a CSV file would hold."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from setrules.base.arrays import Ints
from setrules.base.errors import InputError
from setrules.base.records import is_one_record, scores_by_class, unwrapped
from setrules.user_files import sizes
from setrules.user_files.numpy_files import CLASS_NAMES
from setrules.user_files.table import PADDING, Table, looks_numeric

# A CSV header may start with a bracket too, as in `[0-9),[10-19)`. What only looks like JSON, with
# a remark above it or in Python's quotes, is taken for it, so that the error names the cause.
_START = re.compile(
    rb"""(\s*(//|#|```)[^\r\n]*+)*+([\s\[]*\{\s*["']|\s*\[\s*\[|\s*\[[^\]]*+\]\s*(\[|\Z))"""
)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_NO_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_NO_SPACE = re.compile(r"\S")
_RECORDS = "probabilities"  # the column for a row that is a record and nothing else


def is_json(text: bytes) -> bool:
    return _START.match(text) is not None


def read_json(source: str, text: bytes) -> Table:
    """Rows are numbered by their lines in JSON lines, and else from 1."""
    _check_size(source, text)
    lines, documents = zip(*_documents(source, text.decode()), strict=True)
    if len(documents) > 1:
        return _table(source, list(documents), np.array(lines))
    (document,) = documents
    class_names = None
    if isinstance(document, dict):
        class_names = _take_class_names(document)
        document = _rows_of_object(source, document)
    elif is_one_record(document):
        document = [document]
    table = _table(source, document, np.arange(len(document)) + 1)
    table.matrix_names = class_names
    return table


def _check_size(source: str, text: bytes) -> None:
    if len(text) > sizes.MAX_JSON_BYTES:
        raise InputError(
            f"{source}: the data exceed the limit of {sizes.MAX_JSON_BYTES / 1e6:,.0f} MB for "
            "JSON. Save the table as CSV or Parquet."
        )
    brackets = np.frombuffer(_STRING.sub(b"", text).translate(None, _NO_BRACKETS), np.uint8)
    steps = np.where(np.isin(brackets, list(b"[{")), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > sizes.MAX_NESTING:
        raise InputError(f"{source}: the nesting exceeds the limit of {sizes.MAX_NESTING} levels.")


def _documents(source: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each value at the top level, with the line on which it starts."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    decoder = json.JSONDecoder()
    line = 1
    start = 0
    end = 0
    while next_value := _NO_SPACE.search(text, end):
        line += text.count("\n", start, next_value.start())
        start = next_value.start()
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}, character {error.colno}: this is not valid JSON "
                f"({error.msg})."
            ) from None
        yield line, document


def _take_class_names(document: dict[str, Any]) -> list[str] | None:
    for name in CLASS_NAMES:
        if isinstance(document.get(name), list):
            return list(map(_text, document.pop(name)))
    return None


def _rows_of_object(source: str, document: dict[str, Any]) -> list[Any]:
    """A file's only object is one row, unless its lists are the rows or the columns."""
    if all(isinstance(value, dict) for value in document.values()) and len(document) > 1:
        raise InputError(
            f"{source}: it is not clear whether the keys of this object name rows or columns. "
            'Save a list of rows, in pandas with to_json(orient="records").'
        )
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists:  # pandas' orient="split"
        return [dict(zip(map(_text, lists["columns"]), row, strict=True)) for row in lists["data"]]
    lengths = set(map(len, lists.values()))
    if len(lists) == 1:
        (rows,) = lists.values()
        has_rows = all(isinstance(row, list | dict) for row in rows) and not is_one_record(rows)
        return rows if has_rows else [document]
    is_zero_shot = {"labels", "scores"} <= set(lists) and scores_by_class(document) is not None
    is_one_row = is_zero_shot or any(map(_are_probabilities, lists.values()))
    if len(lengths) == 1 and not is_one_row:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [document]


def _are_probabilities(values: list[Any]) -> bool:
    return all(isinstance(value, float) for value in values) and abs(sum(values) - 1) < 0.01


def _table(source: str, rows: list[Any], numbers: Ints) -> Table:
    if not rows:
        raise InputError(f"{source}: there are no rows.")
    rows = list(map(unwrapped, rows))
    is_array = not isinstance(rows[0], dict) and not _is_list_of_objects(rows[0])
    records = [_cells(row) for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    sizes.check_shape(source, len(records), len(names))
    columns = [
        pa.chunked_array([[_text(record.get(name)) for record in records]], pa.string())
        for name in names
    ]
    table = Table(source, [_text(name).strip(PADDING) for name in names], columns, numbers)
    if is_array and all(map(looks_numeric, names)):
        table.matrix_width = len(names)
    return table


def _is_list_of_objects(row: Any) -> bool:
    return isinstance(row, list) and any(isinstance(entry, dict) for entry in row)


def _cells(row: Any) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    if _is_list_of_objects(row):
        return {_RECORDS: row}
    values = row if isinstance(row, list) else [row]
    return {str(position): value for position, value in enumerate(values)}


def _text(value: Any) -> str:
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return text.encode(errors="replace").decode()  # a text cut short may end in half an emoji
