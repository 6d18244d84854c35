"""The study's settings."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from setrules.base.errors import InputError
from setrules.study.sections import Number, Section, Whole, increasing
from setrules.study.simulation.gaussians import DEFAULT, THEORY_GRID, Scenario

SCENARIO = {"means", "covariances", "max_error", "max_indistinct"}
_LEAST_VARIANCE = 1e-6
_MOST_KERNEL_VALUES = 120_000_000  # a job holds 32 bytes for each, so this is about 4 GB


def _two(values: list[Any]) -> list[Any]:
    if len(values) != 2:
        raise InputError(
            f"The simulation has two features, so this needs 2 entries, not {len(values)}. "
            "ParzenClassifier takes any number."
        )
    return values


def _as_matrix(given: Any) -> Any:
    """Two variances are a diagonal matrix."""
    if isinstance(given, list) and len(given) == 2 and not isinstance(given[0], list):
        return [[given[0], 0.0], [0.0, given[1]]]
    return given


def _positive_definite(matrix: list[list[float]]) -> list[list[float]]:
    if matrix[0][1] != matrix[1][0] or np.linalg.eigvalsh(matrix)[0] < _LEAST_VARIANCE:
        raise InputError(
            "A covariance must be symmetric and positive definite, with a variance of at least "
            f"{_LEAST_VARIANCE:g} in every direction."
        )
    return matrix


_Pair = Annotated[list[Annotated[Number, Field(ge=-1e6, le=1e6)]], AfterValidator(_two)]
_Covariance = Annotated[
    list[_Pair],
    BeforeValidator(_as_matrix),
    AfterValidator(_two),
    AfterValidator(_positive_definite),
]


class Simulation(Section):
    means: list[_Pair] = Field(default=DEFAULT.means, min_length=2, max_length=5)
    covariances: list[_Covariance] = DEFAULT.covariances
    max_error: Number = Field(default=DEFAULT.max_error, ge=0.001, le=1)
    max_indistinct: Number = Field(default=DEFAULT.max_indistinct, ge=0.001, le=1)
    draws: Whole = Field(default=50, ge=1, le=10_000)
    rows_per_class: Whole = Field(default=200, ge=20, le=2000)
    sigmas: Annotated[
        list[Annotated[Number, Field(ge=0.001, le=10)]], AfterValidator(increasing)
    ] = Field(default=[(25 + 50 * step) / 1000 for step in range(17)], min_length=2, max_length=100)
    grid: Whole = Field(default=100, ge=10, le=1000)
    truth_grid: Whole = Field(default=200, ge=10, le=1000)
    replicates: Whole = Field(default=10, ge=1, le=1000)
    holdout_replicates: Whole = Field(default=150, ge=1, le=1000)

    @model_validator(mode="after")
    def _fits_on_the_grids(self) -> Self:
        if len(self.covariances) != len(self.means):
            raise InputError(
                f"There are {len(self.means)} means and {len(self.covariances)} covariances. "
                "Give one of each for every class."
            )
        width = np.ptp(Scenario(**self.model_dump(include=SCENARIO)).bounds[0])
        narrowest = math.sqrt(np.linalg.eigvalsh(self.covariances).min())
        needed = math.ceil(width / (2 * narrowest))  # no cell is wider than two deviations
        if needed > min(self.grid, self.truth_grid, THEORY_GRID):
            advice = f"Raise grid and truth_grid to {needed} or more, or bring"
            raise InputError(
                f"The grids are too coarse for a class with a deviation of {narrowest:.3g} in a "
                f"square of side {width:g}. {advice if needed <= THEORY_GRID else 'Bring'} the "
                "means and covariances closer together."
            )
        size = len(self.means) * self.rows_per_class * len(self.sigmas) * self.grid
        if size > _MOST_KERNEL_VALUES:
            raise InputError(
                f"Classes, rows_per_class, sigmas and grid multiply to {size:,}, and a job has "
                f"room for {_MOST_KERNEL_VALUES:,}. Lower one of them."
            )
        return self
