"""Parquet. Columns of numbers stay numbers, and all others become text."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from setrules.user_files import sizes
from setrules.user_files.table import PADDING, Table, numbers_or_text


def read_parquet(source: str, data: bytes) -> Table:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    sizes.check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes.check_bytes(source, sum(group.total_byte_size for group in groups))
    # A repeated text is stored once, so the declared size is only a lower bound.
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=8192, use_threads=False):
        size += batch.get_total_buffer_size()
        sizes.check_bytes(source, size)
        batches.append(batch)
    stored = pa.Table.from_batches(batches, file.schema_arrow)
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, and shows it first.
    names = stored.column_names
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    return Table(
        source,
        names=[names[column].strip(PADDING) for column in order],
        columns=[numbers_or_text(stored.column(column)) for column in order],
        rows=np.arange(stored.num_rows) + 1,
        positions=[column + 1 for column in order],
    )
