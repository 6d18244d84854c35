"""Columns of ids: the one that gives rows their draws, and those that show that rows repeat."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from setrules.inputs.keys import ids_repeat
from setrules.user_files.naming import ROW_ID
from setrules.user_files.table import Column

_NO_ID = pa.array(["na", "n/a", "#n/a", "nan", "<na>", "null"])
_PERSON = r"(patient|subject|participant|speaker)"
_GROUP_ID = re.compile(
    rf"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|{_PERSON}[ _.-]?(id|no|nr|number)?\.?)|.*[a-z](Id|ID)"
)
# These ids are shared by rows that have nothing else in common.
_OF_NO_SAMPLE = re.compile(r"fold|split|class|label|target|categor|pred", re.IGNORECASE)


def row_ids(columns: Iterable[Column]) -> list[str] | None:
    """The first column that is named `id`, `row_id` or the like. A missing id is ""."""
    for column in columns:
        if ROW_ID.fullmatch(column.name):
            return _ids(column).to_pylist()
    return None


def names_groups(name: str) -> bool:
    """Whether a column of this name says which rows belong together, as `patient_id` does."""
    if ROW_ID.fullmatch(name):
        return True
    return bool(_GROUP_ID.fullmatch(name)) and not _OF_NO_SAMPLE.search(name)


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
