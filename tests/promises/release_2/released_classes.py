"""Rules of a user's own, which the saved files name."""

import numpy as np


def gap(p, power=1.0):
    return (1 - p[:, :-1] + p[:, 1:]) ** power


class Weighted:
    def __init__(self, power=1.0):
        self.power = power

    def fit(self, probabilities, labels):
        counts = np.bincount(labels, minlength=probabilities.shape[1]) + 1
        self.weights_ = (counts.min() / counts) ** self.power
        self.seen_ = {"rows": len(labels), "shape": probabilities.shape, "labels": {0, 1}}
        return self

    def scores(self, probabilities):
        return probabilities * self.weights_


class NearCentre:
    def fit(self, probabilities, labels, features):
        columns = range(probabilities.shape[1])
        self.centres_ = np.array([features[labels == k].mean(axis=0) for k in columns])
        return self

    def scores(self, probabilities, features):
        distances = np.abs(features[:, None] - self.centres_).sum(axis=2)
        return probabilities / (1 + distances)
