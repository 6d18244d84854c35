"""The study's settings."""

from typing import Annotated

from pydantic import AfterValidator, Field

from setrules.study.sections import Number, Section, Whole, increasing


class Simulation(Section):
    draws: Whole = Field(default=50, ge=1)
    rows_per_class: Whole = Field(default=200, ge=20, le=2000)
    sigmas: Annotated[
        list[Annotated[Number, Field(ge=0.001, le=10)]], AfterValidator(increasing)
    ] = Field(default=[(25 + 50 * step) / 1000 for step in range(17)], min_length=2)
    grid: Whole = Field(default=100, ge=10, le=1000)
    truth_grid: Whole = Field(default=200, ge=10, le=1000)
    replicates: Whole = Field(default=10, ge=1)
    holdout_replicates: Whole = Field(default=150, ge=1)
