from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from setrules.study.classifiers.builtin.lb import fit_linear_bayes
from setrules.study.classifiers.builtin.mlp import fit_perceptron
from setrules.study.classifiers.builtin.nb import fit_naive_bayes
from setrules.study.classifiers.builtin.qb import fit_quadratic_bayes
from setrules.study.classifiers.outputs import TrainingRows


class UnbiasedCovariance:
    def fit(self, features):
        self.covariance_ = np.cov(features.T)
        return self


def sample_of(dataset):
    return TrainingRows(dataset.features, dataset.labels, dataset.classes)


def test_naive_bayes_equals_scikit_learn_even_with_a_feature_constant_in_a_class(blobs):
    data = blobs()
    data.features[data.labels == 0, 0] = 0.25
    expected = GaussianNB().fit(data.features, data.labels).predict_log_proba(data.features)
    assert_allclose(fit_naive_bayes(sample_of(data)).predict(data.features), expected, atol=1e-9)


def test_linear_bayes_equals_scikit_learn_up_to_the_divisor(blobs):
    data = blobs()
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(data.features, data.labels)
    log_priors = np.log(peer.priors_)
    scores = (peer.decision_function(data.features) - log_priors) * (90 - 3) / 90 + log_priors
    model = fit_linear_bayes(sample_of(data), regularisation=1e-3)
    assert_allclose(model.predict(data.features), log_softmax(scores, axis=1), atol=1e-9)
    assert model.notes == ()


def test_quadratic_bayes_is_the_posterior_of_unbiased_gaussians_down_to_tiny_values(blobs):
    data = blobs(spread=4)
    members = [data.features[data.labels == label] for label in range(3)]
    log_joint = [
        np.log(len(rows)) + multivariate_normal(rows.mean(0), np.cov(rows.T)).logpdf(data.features)
        for rows in members
    ]
    expected = log_softmax(np.column_stack(log_joint), axis=1)
    assert expected.min() < -40
    model = fit_quadratic_bayes(sample_of(data), regularisation=1e-3)
    assert_allclose(model.predict(data.features), expected, atol=1e-9)
    assert model.notes == ()


def test_quadratic_bayes_equals_scikit_learn_given_the_same_divisor(blobs):
    data = blobs()
    peer = QuadraticDiscriminantAnalysis()
    if "solver" in peer.get_params():  # versions without it divide by n - 1 themselves
        peer.set_params(solver="eigen", covariance_estimator=UnbiasedCovariance())
    expected = peer.fit(data.features, data.labels).predict_proba(data.features)
    ours = fit_quadratic_bayes(sample_of(data), regularisation=1e-3).predict(data.features)
    assert_allclose(np.exp(ours), expected, atol=1e-9)


def test_quadratic_bayes_regularises_and_names_only_the_singular_classes(blobs, train):
    data = blobs(sizes=(40, 30, 4), spread=3)
    data.features[data.labels == 1, 2] = 0.3
    result = train("qb", data)["paper"]
    assert [note.split("'")[1] for note in result.notes] == ["b", "c"]
    assert np.mean(result.probabilities.argmax(axis=1) == result.labels) > 0.95


def test_linear_bayes_uses_a_feature_that_is_constant_within_every_class(blobs, train):
    data = blobs(spread=0)
    data.features[:, 0] = data.labels
    result = train("lb", data)["heldout"]
    assert (result.probabilities.argmax(axis=1) == result.labels).all()
    assert "shared covariance is singular" in result.notes[0]


def test_principal_components_are_learned_on_the_training_rows(blobs, train):
    data = replace(blobs(n_features=6, n_test=20), components=2)
    peer = make_pipeline(MinMaxScaler((-1, 1)), PCA(2), GaussianNB())
    expected = peer.fit(data.features[:70], data.labels[:70]).predict_proba(data.features[70:])
    assert_allclose(train("nb", data)["heldout"].probabilities, expected, rtol=1e-8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("spread", "max_epochs", "converges"), [(1, 30, False), (30, 900, True)])
def test_perceptron_trains_and_stops_as_scikit_learn_does(blobs, spread, max_epochs, converges):
    data = blobs(sizes=(200, 150, 100), spread=spread)
    peer = MLPClassifier((20,), max_iter=max_epochs, random_state=7).fit(data.features, data.labels)
    model = fit_perceptron(replace(sample_of(data), seed=7), hidden_units=20, max_epochs=max_epochs)
    assert_allclose(
        model.predict(data.features), peer.predict_log_proba(data.features), rtol=0, atol=1e-6
    )
    assert (peer.n_iter_ < max_epochs) == converges == (not model.notes)
