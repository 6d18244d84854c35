"""What a rule has learned, as JSON values that give back the same types and the same bits."""

import math
from typing import Any

import numpy as np

from setrules.base.errors import InputError

_ARRAY_KINDS = "biufU"  # truth values, whole numbers, floats and text
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "set": set, "dict": dict}


def encoded(value: Any, owner: str) -> Any:
    """The value in JSON's types. One that JSON lacks becomes a dict that names its type.

    `owner` names the attribute that holds the value, for the message if it cannot be saved.
    """
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _ARRAY_KINDS:
        values = encoded(value.ravel().tolist(), owner)
        return {"array": values, "dtype": value.dtype.str, "shape": list(value.shape)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) is list:
        return [encoded(item, owner) for item in value]
    if type(value) in _CONTAINERS.values():
        items = map(list, value.items()) if isinstance(value, dict) else value
        return {type(value).__name__: encoded(list(items), owner)}
    raise InputError(
        f"The rule cannot be saved, since {owner} holds a {type(value).__name__}. Its state may "
        "hold numbers, text and NumPy arrays, and lists, tuples, sets and dicts of these."
    )


def decoded(value: Any) -> Any:
    """The value that `encoded` was given."""
    try:
        match value:
            case list():
                return [decoded(item) for item in value]
            case {"array": list(items), "dtype": str(dtype), "shape": list(shape)}:
                return np.array(decoded(items), dtype).reshape(shape)[()]  # shape (): a scalar
            case {"float": str(text)}:
                return float(text)
            case dict():
                ((kind, items),) = value.items()
                return _CONTAINERS[kind](decoded(items))
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError("The entry 'state' is damaged.") from error
    return value
