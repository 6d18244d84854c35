"""What the simulation keeps of a draw, as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.study.simulation.experiment import Validation
from setrules.study.simulation.gaussians import LabelledPoints

FORMAT_VERSION = 1

Arrays = Mapping[str, NDArray[Any]]
Validations = dict[tuple[str, bool], Validation]  # by method, and whether it was bagged


@dataclass(frozen=True)
class DrawRecord:
    """`true_rates` (sigmas, 3) are those of the all-data rules, under the true densities."""

    sample: LabelledPoints
    sigmas: Floats
    true_rates: Floats
    validations: Validations


def pack_validations(validations: Validations) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {"format_version": np.array(FORMAT_VERSION)}
    for (method, bagged), validation in validations.items():
        name = f"{method}.{'bagged' if bagged else 'plain'}"
        arrays |= {f"{name}.mu": validation.mu, f"{name}.rates": validation.rates}
    return arrays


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


def pack_draw(record: DrawRecord) -> dict[str, NDArray[Any]]:
    return pack_validations(record.validations) | {
        "points": record.sample.points,
        "labels": record.sample.labels,
        "sigmas": record.sigmas,
        "true_rates": record.true_rates,
    }


def unpack_draw(arrays: Arrays) -> DrawRecord:
    validations = unpack_validations(arrays)
    sample = LabelledPoints(arrays["points"], arrays["labels"])
    return DrawRecord(sample, arrays["sigmas"], arrays["true_rates"], validations)
