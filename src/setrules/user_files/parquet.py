"""Parquet. Columns of numbers stay numbers, and all others become text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from setrules.user_files import sizes
from setrules.user_files.table import PADDING, Table, numbers_or_text


def read_parquet(source: str, data: bytes) -> Table:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    _check_size(source, data, file.metadata)
    stored = file.read(use_threads=False)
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


def _check_size(source: str, data: bytes, metadata: pyarrow.parquet.FileMetaData) -> None:
    """A repeated value is stored once, so the size that a file declares is only a lower bound."""
    sizes.check_shape(source, metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    sizes.check_bytes(source, sum(group.total_byte_size for group in groups))
    cells = 0
    size = 0
    for index in range(metadata.num_columns):
        column = metadata.schema.column(index)
        chunks = [group.column(index) for group in groups]
        values = sum(chunk.num_values for chunk in chunks)  # more than the rows, in lists
        cells += values
        sizes.check_cells(source, cells)
        if column.physical_type == "BYTE_ARRAY":
            for batch in _text_batches(data, metadata, column.path, chunks):
                size += sum(map(_text_bytes, batch.columns))
                sizes.check_bytes(source, size)
        else:
            size += values * max(column.length, 4)
            sizes.check_bytes(source, size)


def _text_batches(
    data: bytes,
    metadata: pyarrow.parquet.FileMetaData,
    path: str,
    chunks: list[pyarrow.parquet.ColumnChunkMetaData],
) -> pa.RecordBatchReader:
    """One column of text, in batches that are small however often a long text is repeated."""
    is_delta = any(name.startswith("DELTA") for chunk in chunks for name in chunk.encodings)
    # Arrow reads no delta encoding as a dictionary.
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(data), metadata=metadata, read_dictionary=None if is_delta else [path]
    )
    return file.iter_batches(64 if is_delta else 1 << 16, columns=[path], use_threads=False)


def _text_bytes(cells: pa.Array) -> int:
    """The size of the cells with every repeated text written out."""
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_text_bytes, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _text_bytes(cells.values)
    return cells.nbytes
