"""The study's settings."""

from pydantic import Field

from setrules.study.sections import Number, Section, Share, Whole


class Constraints(Section):
    repeats: Whole = Field(default=20, ge=1)
    calibration_rows: Whole = Field(default=2000, ge=2)
    confidence: Share = 0.95
    error: Share = 0.02
    class_error: Share = 0.15
    size_allowance: Number = Field(default=1.5, ge=1)
    rejection: Number = Field(default=0.1, ge=0, lt=1)
