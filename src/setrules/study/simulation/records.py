"""What the simulation keeps of a draw, as plain arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.parzen.learning import Validation

FORMAT_VERSION = 1

Arrays = Mapping[str, NDArray[Any]]
Validations = dict[tuple[str, bool], Validation]  # by method, and whether it was bagged


class DrawRecord(NamedTuple):
    points: Floats
    labels: Ints
    sigmas: Floats
    true_rates: Floats  # (sigmas, 3): those of the all-data rules, under the true densities
    validations: Validations


def pack(validations: Validations, **arrays: NDArray[Any]) -> Arrays:
    for (method, bagged), validation in validations.items():
        name = f"{method}.{'bagged' if bagged else 'plain'}"
        arrays |= {f"{name}.mu": validation.mu, f"{name}.rates": validation.rates}
    return arrays | {"format_version": np.array(FORMAT_VERSION)}


def unpack_validations(arrays: Arrays) -> Validations:
    if arrays.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"A simulation result is not in format {FORMAT_VERSION}. "
            "Delete data/simulation and run again to rebuild it."
        )
    names = [key.split(".")[:2] for key in arrays if key.endswith(".mu")]
    return {
        (method, kind == "bagged"): Validation(
            arrays[f"{method}.{kind}.mu"], arrays[f"{method}.{kind}.rates"]
        )
        for method, kind in names
    }


def unpack_draw(arrays: Arrays) -> DrawRecord:
    validations = unpack_validations(arrays)
    points, labels, sigmas, true_rates = (arrays[name] for name in DrawRecord._fields[:-1])
    return DrawRecord(points, labels, sigmas, true_rates, validations)
