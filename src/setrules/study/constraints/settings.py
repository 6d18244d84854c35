"""The study's settings."""

from typing import Annotated

from pydantic import Field

from setrules.study.sections import Number, Section, Whole

# Within what `fit_limits` takes, which is not imported so that reading the settings stays quick.
_Fraction = Annotated[Number, Field(ge=1e-12, le=1 - 1e-12)]


class Constraints(Section):
    repeats: Whole = Field(default=20, ge=1, le=1000)  # every trial's record is held in memory
    calibration_rows: Whole = Field(default=2000, ge=2)
    confidence: _Fraction = 0.95
    error: _Fraction = 0.02
    class_error: _Fraction = 0.15
    size_allowance: Number = Field(default=1.5, ge=1)
    rejection: Number = Field(default=0.1, ge=0, lt=1)
