"""Quadratic Bayes: Gaussian classes, each with its own covariance."""

from functools import partial
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Interval

from setrules.base.arrays import Floats
from setrules.base.covariance import feature_scales, regularisation_note, whiten
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.outputs import Model, TrainingRows, cross_fit

PROFILE = Profile("quadratic Bayes")


def build(
    *,
    regularisation: Annotated[float, Interval(ge=1e-15, le=1e6)] = 1e-3,
    calibration: str = "none",
) -> Classifier:
    fit = partial(cross_fit, partial(fit_quadratic_bayes, regularisation=regularisation))
    return CalibratedModel(fit, "log probabilities", calibration, uses_components=True)


def fit_quadratic_bayes(sample: TrainingRows, regularisation: float) -> Model:
    """Covariances have the divisor n - 1, which reproduces Le Capitaine's (2014) Table 2."""
    scales = feature_scales(sample.features)
    gaussians, notes = [], []
    for label, name in enumerate(sample.classes):
        members = sample.features[sample.labels == label]
        mean = members.mean(axis=0)
        deviations = members - mean
        covariance = deviations.T @ deviations / max(len(members) - 1, 1)
        whitening = whiten(covariance, scales, regularisation)
        offset = np.log(len(members)) - whitening.log_determinant / 2
        gaussians.append((mean, whitening.matrix, offset))
        if whitening.regularised:
            notes.append(regularisation_note(f"The covariance of class {name!r}", regularisation))

    def predict(new: Floats) -> Floats:
        log_joint = [
            offset - np.square((new - mean) @ matrix).sum(axis=1) / 2
            for mean, matrix, offset in gaussians
        ]
        return scipy.special.log_softmax(np.column_stack(log_joint), axis=1)

    return Model(predict, tuple(notes))
