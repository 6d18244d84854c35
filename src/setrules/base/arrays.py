"""Names for the array types, and small operations on arrays."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]  # NumPy's own text type pads every value to the longest

_TIED = 1e-12  # rates and areas that are this close differ by rounding alone


def as_array(values: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`numpy.asarray`, also for a PyTorch tensor on a GPU, with a gradient or in bfloat16."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values
    return np.asarray(values, dtype=dtype)


def count_per_row(mask: Bools) -> Ints:
    """`numpy.count_nonzero` along the rows, which is several times slower."""
    narrow = np.min_scalar_type(mask.shape[1])
    return np.einsum("ij->i", mask.view(np.uint8), dtype=narrow).astype(np.intp)


def first_least(values: Floats) -> int:
    """The index of the first value that ties with the least.

    `numpy.argmin` would let rounding choose among them, and so differ between processors.
    """
    return int(np.argmax(values <= values.min() + _TIED))


def column_names(table: Any) -> list[Any] | None:
    """The names of a pandas, Polars or Arrow table's columns. An array has none."""
    names = getattr(table, "column_names", None)
    if not isinstance(names, list):  # in pandas, a column may have that name
        names = getattr(table, "columns", None)
    return None if names is None else list(names)


def numbered(values: NDArray[Any]) -> tuple[list[Any], Ints]:
    """The distinct values in order, and each value's position among them."""
    if values.dtype != object:
        distinct, positions = np.unique(values, return_inverse=True)
        return distinct.tolist(), positions
    listed = values.tolist()  # `numpy.unique` would sort all the objects, and not just the distinct
    position_of = {value: position for position, value in enumerate(sorted(set(listed)))}
    return list(position_of), np.array([position_of[value] for value in listed], dtype=np.intp)
