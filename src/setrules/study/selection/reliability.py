"""How good a classifier's posteriors are as probabilities."""

import numpy as np

from setrules.base.arrays import Floats, Ints

_BINS = 10
_LEAST_PROBABILITY = 1e-15  # one exact zero would make the log loss infinite


def reliability_bins(probabilities: Floats, labels: Ints) -> tuple[Floats, Floats, Ints]:
    """Mean top posterior, accuracy and number of rows in each occupied tenth of [0, 1]."""
    confidence = probabilities.max(axis=1)
    correct = probabilities.argmax(axis=1) == labels
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    confidences, hits = np.bincount(bins, confidence)[used], np.bincount(bins, correct)[used]
    return confidences / counts[used], hits / counts[used], counts[used]


def posterior_quality(probabilities: Floats, labels: Ints) -> dict[str, float]:
    """Accuracy, log loss in nats, and the expected calibration error of the top class."""
    confidence, accuracy, counts = reliability_bins(probabilities, labels)
    own = probabilities[np.arange(len(labels)), labels]
    return {
        "accuracy": float(np.average(accuracy, weights=counts)),
        "log_loss": float(-np.log(np.maximum(own, _LEAST_PROBABILITY)).mean()),
        "calibration_error": float(np.average(np.abs(confidence - accuracy), weights=counts)),
    }
