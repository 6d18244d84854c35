"""Columns of ids: the one that gives rows their draws, and those that show that rows repeat."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from setrules.inputs.keys import ROW_ID, ids_repeat, names_groups
from setrules.user_files.table import Column

_NO_ID = pa.array(["na", "n/a", "#n/a", "nan", "<na>", "null"])


def row_ids(columns: Iterable[Column]) -> list[str] | None:
    """The first column that is named `id`, `row_id` or the like. A missing id is ""."""
    for column in columns:
        if ROW_ID.fullmatch(column.name):
            return _ids(column).to_pylist()
    return None


def refuse_repeated_ids(columns: Sequence[Column]) -> None:
    """Rows of one patient are not independent, and every guarantee assumes that rows are."""
    for column in columns:
        if not names_groups(column.name):
            continue
        ids = _ids(column)
        distinct = pc.count_distinct(ids).as_py()
        if distinct < len(ids) and ids_repeat(ids.to_pylist()):
            raise column.error(
                f"ids repeat: there are {distinct:,} in {len(ids):,} rows. If rows with one id "
                f"belong together, as a patient's do, use --group {column.title} (in settings, "
                f"group: {column.title}). If the rows are independent, use --group none (group: "
                "none)."
            )


def _ids(column: Column) -> pa.Array:
    ids = column.text()
    return pc.if_else(pc.is_in(pc.ascii_lower(ids), _NO_ID), "", ids)
