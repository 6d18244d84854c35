"""Gaussian naive Bayes, equal to scikit-learn's `GaussianNB()` without the cost of its import."""

from functools import partial

import numpy as np
import scipy

from setrules.base.arrays import Floats
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.outputs import Model, TrainingRows, cross_fit

PROFILE = Profile("naive Bayes")

_SMOOTHING = 1e-9  # of the largest variance, added to every variance


def build(*, calibration: str = "none") -> Classifier:
    fit = partial(cross_fit, fit_naive_bayes)
    return CalibratedModel(fit, "log probabilities", calibration, uses_components=True)


def fit_naive_bayes(sample: TrainingRows) -> Model:
    all_constant = not np.ptp(sample.features, axis=0).any()
    smoothing = 1 if all_constant else _SMOOTHING * sample.features.var(axis=0).max()
    gaussians = []
    for label in range(len(sample.classes)):
        members = sample.features[sample.labels == label]
        variances = members.var(axis=0) + smoothing
        offset = np.log(len(members)) - np.log(variances).sum() / 2
        gaussians.append((members.mean(axis=0), variances, offset))

    def predict(new: Floats) -> Floats:
        log_joint = [
            offset - (np.square(new - mean) / variances).sum(axis=1) / 2
            for mean, variances, offset in gaussians
        ]
        return scipy.special.log_softmax(np.column_stack(log_joint), axis=1)

    return Model(predict)
