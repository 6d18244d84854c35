"""A perceptron with one hidden layer of rectified units, trained by Adam.

This is the training of scikit-learn's `MLPClassifier` with its defaults, and a test holds it to
the same result. On a network this small, that class spends most of its time on per-batch checks.
Training magnifies rounding errors, so in float32 each processor would give another network.
"""

import logging
import math
from functools import partial
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Interval

from setrules.base.arrays import Floats, Ints
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.outputs import Model, TrainingRows, cross_fit

logger = logging.getLogger(__name__)

PROFILE = Profile("a perceptron with one hidden layer", length=10)

_BATCH_ROWS = 200
_WEIGHT_DECAY = 1e-4
_LEAST_GAIN = 1e-4  # training stops when the loss has gained less for more than _PATIENCE epochs
_PATIENCE = 10
_LOG_EVERY = 100  # epochs


def build(
    *,
    hidden_units: Annotated[int, Interval(ge=1, le=10_000)] = 20,
    max_epochs: Annotated[int, Interval(ge=1, le=1_000_000)] = 1000,
    calibration: str = "temperature",
) -> Classifier:
    fit = partial(fit_perceptron, hidden_units=hidden_units, max_epochs=max_epochs)
    return CalibratedModel(partial(cross_fit, fit), "log probabilities", calibration)


def fit_perceptron(sample: TrainingRows, hidden_units: int, max_epochs: int) -> Model:
    random = np.random.RandomState(sample.seed)
    n, n_features = sample.features.shape
    network = _Network(n_features, hidden_units, len(sample.classes), random)
    adam = _Adam(network.parameters)
    inputs = np.ones((n, n_features + 1))
    inputs[:, :-1] = sample.features

    order = np.arange(n)
    best_loss, stalled = math.inf, 0
    for epoch in range(1, max_epochs + 1):
        order = order[random.permutation(n)]
        loss = 0.0
        for start in range(0, n, _BATCH_ROWS):
            batch = order[start : start + _BATCH_ROWS]
            loss += network.backpropagate(inputs.take(batch, axis=0), sample.labels[batch]) / n
            adam.step(network.gradient)
        adam.flush_tiny_values()
        stalled = stalled + 1 if loss > best_loss - _LEAST_GAIN else 0
        best_loss = min(best_loss, loss)
        if stalled > _PATIENCE or epoch % _LOG_EVERY == 0:
            logger.info("Epoch %d: loss %.4f", epoch, loss)
        if stalled > _PATIENCE:
            return Model(network.log_probabilities)
    note = f"The loss was still falling after max_epochs = {max_epochs} in at least one fit."
    return Model(network.log_probabilities, (note,))


class _Network:
    """Two layers, each a matrix (inputs + 1, outputs) whose last row holds the biases.

    They are views of one vector, so that Adam updates everything at once.
    """

    def __init__(self, n_inputs: int, n_hidden: int, n_outputs: int, random: np.random.RandomState):
        self._shapes = (n_inputs + 1, n_hidden), (n_hidden + 1, n_outputs)
        draws = []
        for rows, columns in self._shapes:
            bound = math.sqrt(6 / (rows - 1 + columns))  # Glorot and Bengio (2010)
            draws.append(random.uniform(-bound, bound, rows * columns))
        self.parameters = np.concatenate(draws)
        self.gradient = np.zeros_like(self.parameters)
        self._first, self._second = self._layers(self.parameters)
        self._first_gradient, self._second_gradient = self._layers(self.gradient)
        self._decay = np.full_like(self.parameters, _WEIGHT_DECAY)
        for layer in self._layers(self._decay):
            layer[-1] = 0

    def _layers(self, vector: Floats) -> list[Floats]:
        parts = np.split(vector, [math.prod(self._shapes[0])])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def backpropagate(self, inputs: Floats, labels: Ints) -> float:
        """Set `gradient` to that of a batch's mean loss, and return its summed loss."""
        # Samples run along the columns, where NumPy's sums over a few classes are fastest.
        n = len(labels)
        hidden = np.ones((len(self._second), n))
        np.maximum((inputs @ self._first).T, 0, out=hidden[:-1])
        logits = self._second.T @ hidden
        logits -= logits.max(axis=0)
        errors = np.exp(np.maximum(logits, -40))  # smaller values would turn subnormal
        totals = errors.sum(axis=0)
        errors /= totals
        true_cells = labels.astype(np.intp, copy=False) * n + np.arange(n)
        log_loss = (np.log(totals) - logits.take(true_cells)).sum()
        errors.ravel()[true_cells] -= 1

        np.matmul(hidden, errors.T, out=self._second_gradient)
        hidden_errors = self._second[:-1] @ errors
        hidden_errors *= hidden[:-1] > 0
        np.matmul(inputs.T, hidden_errors.T, out=self._first_gradient)
        decay = self._decay * self.parameters
        self.gradient += decay
        self.gradient /= n
        return float(log_loss + decay @ self.parameters / 2)

    def log_probabilities(self, features: Floats) -> Floats:
        hidden = np.maximum(features @ self._first[:-1] + self._first[-1], 0)
        return scipy.special.log_softmax(hidden @ self._second[:-1] + self._second[-1], axis=1)


class _Adam:
    """Kingma and Ba's (2015) optimiser with their settings. It changes `parameters` in place."""

    def __init__(self, parameters: Floats) -> None:
        self._parameters = parameters
        self._mean, self._square = np.zeros_like(parameters), np.zeros_like(parameters)
        self._steps = 0

    def step(self, gradient: Floats) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        rate = 0.001 * math.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        self._parameters -= rate * self._mean / (np.sqrt(self._square) + 1e-8)

    def flush_tiny_values(self) -> None:
        """A dead unit's weights decay into subnormal numbers, on which processors are slow."""
        for values in (self._parameters, self._mean, self._square):
            values[np.abs(values) < 1e-20] = 0
