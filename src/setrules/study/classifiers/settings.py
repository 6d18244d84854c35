"""The settings of the built-in classifiers and of a user's own."""

from typing import Annotated, Self

from pydantic import (
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from setrules.base.errors import InputError
from setrules.study.classifiers.registry import CALIBRATIONS
from setrules.study.sections import Positive, Section, Whole, one_of

Calibration = Annotated[str, one_of("calibration", *CALIBRATIONS)]


class NaiveBayes(Section):
    calibration: Calibration = "none"


class GaussianBayes(Section):
    regularisation: Positive = 0.001
    calibration: Calibration = "none"


class Perceptron(Section):
    hidden_units: Whole = Field(default=20, ge=1)
    max_epochs: Whole = Field(default=1000, ge=1)
    calibration: Calibration = "temperature"


class SupportVectorMachine(Section):
    cost: Positive = 10.0
    gamma: Positive | None = None
    calibration: Calibration = "pairwise"

    @field_validator("calibration")
    @classmethod
    def _calibrated(cls, calibration: str) -> str:
        if calibration == "none":
            raise InputError("An SVM gives no probabilities without a calibration.")
        return calibration


class ClassifierSettings(Section):
    lb: GaussianBayes = GaussianBayes()
    nb: NaiveBayes = NaiveBayes()
    qb: GaussianBayes = GaussianBayes()
    mlp: Perceptron = Perceptron()
    svm: SupportVectorMachine = SupportVectorMachine()


class CustomClassifier(Section):
    estimator: str
    params: dict[str, JsonValue] = {}
    calibration: Calibration | None = None

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        from setrules.study.classifiers.custom import build  # slow, as it imports scikit-learn

        build(**self.model_dump())
        return self
