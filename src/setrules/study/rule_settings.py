"""The settings of the decision rules."""

from typing import Annotated

from pydantic import (
    Field,
)

from setrules.study.sections import Number, Positive, Section, Whole, one_of


class PeStar(Section):
    neighbours: Annotated[str, one_of("space", "features", "posteriors", "mahalanobis")] = (
        "features"
    )
    infeasible: Annotated[str, one_of("choice", "cover", "lowest")] = "cover"


class Raps(Section):
    penalty: Number = Field(default=0.01, ge=0)
    free_classes: Whole = Field(default=2, ge=0)


class Saps(Section):
    weight: Positive = 0.2


class FBeta(Section):
    beta: Positive = 1.0


class RuleSettings(Section):
    pe_star: PeStar = PeStar()
    raps: Raps = Raps()
    saps: Saps = Saps()
    f_beta: FBeta = FBeta()
