"""NumPy's .npy and .npz, read without pickle. The columns of a matrix are named 0, 1, 2 ..."""

import io
import re
import zipfile
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.base.records import one_hot_columns
from setrules.user_files import sizes
from setrules.user_files.naming import is_label_name
from setrules.user_files.table import Table, numbers_or_text, quoted

_PROBABILITIES = re.compile(r"(y_|pred_)?prob[a-z]*|softmax|smx|posteriors?", re.IGNORECASE)
CLASS_NAMES = ("classes", "classes_", "class_names")


def is_numpy(data: bytes) -> bool:
    """An archive is known by its first member, whose name is at byte 30 and its length at 26."""
    member = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    return data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and member.endswith(b".npy"))


def read_numpy(source: str, data: bytes) -> Table:
    """The matrix and, as further columns, an archive's vectors that have a value for each row."""
    if not data.startswith(b"PK"):
        return _table(source, _array(source, io.BytesIO(data)), {})
    arrays = _members(source, data)
    class_names = [arrays.pop(name) for name in CLASS_NAMES if name in arrays]
    _decode_one_hot_labels(arrays)
    matrices = _matrices(arrays)
    usual = list(filter(_PROBABILITIES.fullmatch, matrices or arrays))
    chosen = usual or matrices or list(arrays)
    if len(chosen) != 1:
        raise InputError(
            f"{source}: it is not clear which array holds the probabilities. Name it "
            f"'probabilities', or save it alone. The arrays are {some_of(map(quoted, arrays))}."
        )
    matrix = arrays.pop(chosen[0])
    shapes = (matrix.shape[:1], (*matrix.shape[:1], 1))
    vectors = {name: array.ravel() for name, array in arrays.items() if array.shape in shapes}
    table = _table(source, matrix, vectors)
    if class_names:
        table.matrix_names = _column(class_names[0].ravel()).cast(pa.string()).to_pylist()
    others = [f"{quoted(name)} {arrays[name].shape}" for name in arrays if name not in vectors]
    if others:
        table.doubt = f"Not read: {some_of(others)}."
        table.note(f"read {quoted(chosen[0])} {matrix.shape}, and not {some_of(others)}.")
    return table


def _matrices(arrays: dict[str, NDArray[Any]]) -> list[str]:
    """The arrays that could be the probabilities. Labels are none, whatever their shape."""
    return [
        name
        for name, array in arrays.items()
        if array.ndim >= 2 and array.shape[-1] > 1 and not is_label_name(name)
    ]


def _decode_one_hot_labels(arrays: dict[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        positions = one_hot_columns(array) if is_label_name(name) else None
        if positions is not None:
            arrays[name] = positions


def _members(source: str, data: bytes) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sizes.check_bytes(source, sum(part.file_size for part in archive.infolist()))
        arrays = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                name = member.removesuffix(".npy")
                arrays[name] = _array(f"{source}, array {quoted(name)}", archive.open(member))
        return arrays


def _array(source: str, file: IO[bytes]) -> NDArray[Any]:
    try:
        array = np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"{source}: it holds Python objects, and loading those could run code. Save text "
            "after .astype(str), a pandas column after .to_numpy().astype(str), and numbers after "
            ".astype(float)."
        ) from error
    if array.dtype.kind not in "fiubUS" or array.dtype.char == "g":
        raise InputError(f"{source}: its type is {array.dtype}. Save it as float64 or as text.")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _table(source: str, matrix: NDArray[Any], vectors: dict[str, NDArray[Any]]) -> Table:
    if matrix.ndim == 3:
        raise InputError(
            f"{source}: the array has three axes, {matrix.shape}, and must be (rows, classes). "
            f"Save batches after .reshape(-1, {matrix.shape[2]}), with their labels after "
            ".ravel(). Do the same for the tokens of sequences, and add each token's sequence as a "
            "vector for --group. Average an ensemble over its members."
        )
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise InputError(f"{source}: the shape must be (rows, classes), not {matrix.shape}.")
    matrix = matrix.reshape(len(matrix), -1)
    rows, width = matrix.shape
    sizes.check_shape(source, rows, width + len(vectors))
    names = [*map(str, range(width)), *vectors]
    columns = list(map(_column, [*np.ascontiguousarray(matrix.T), *vectors.values()]))
    return Table(source, names, columns, np.arange(rows), matrix_width=width)


def _column(values: NDArray[Any]) -> pa.ChunkedArray:
    return numbers_or_text(pa.chunked_array([pa.array(values)]))
