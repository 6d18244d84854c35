"""Linear Bayes: Gaussian classes that share one covariance."""

from functools import partial
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Interval

from setrules.base.covariance import feature_scales, regularisation_note, whiten
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.outputs import Model, TrainingRows, cross_fit

PROFILE = Profile("linear Bayes")


def build(
    *,
    regularisation: Annotated[float, Interval(ge=1e-15, le=1e6)] = 1e-3,
    calibration: str = "none",
) -> Classifier:
    fit = partial(fit_linear_bayes, regularisation=regularisation)
    return CalibratedModel(partial(cross_fit, fit), "log probabilities", calibration)


def fit_linear_bayes(sample: TrainingRows, regularisation: float) -> Model:
    """The pooled covariance has the unbiased divisor n - c."""
    features, labels = sample.features, sample.labels
    counts = np.bincount(labels)
    means = np.stack([features[labels == label].mean(axis=0) for label in range(len(counts))])
    deviations = means[labels]
    deviations -= features
    covariance = deviations.T @ deviations / max(len(labels) - len(counts), 1)
    whitening = whiten(covariance, feature_scales(features), regularisation)

    centre = counts @ means / len(labels)
    white_means = (means - centre) @ whitening.matrix
    weights = whitening.matrix @ white_means.T
    offsets = np.log(counts) - np.square(white_means).sum(axis=1) / 2 - centre @ weights
    note = regularisation_note("The shared covariance", regularisation)
    return Model(
        lambda new: scipy.special.log_softmax(new @ weights + offsets, axis=1),
        (note,) if whitening.regularised else (),
    )
