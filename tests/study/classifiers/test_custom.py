import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from setrules.base.errors import InputError
from setrules.study.classifiers.custom import _typed

LOGISTIC = "sklearn.linear_model.LogisticRegression"
FOREST = {"estimator": "sklearn.ensemble.ExtraTreesClassifier", "params": {"n_estimators": 3}}
USER_MODULE = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

def nested(depth):
    return make_pipeline(ExtraTreeClassifier(max_depth=depth))

ready = LogisticRegression()

class Broken(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X) * float("nan")

class Percent(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X) * 100

class Narrow(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, :1]
"""


@pytest.fixture
def posteriors(blobs, train, tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text(USER_MODULE)
    monkeypatch.chdir(tmp_path)
    yield lambda sizes=(40, 30, 20), **settings: train("mine", blobs(sizes, n_test=20), **settings)[
        "heldout"
    ]
    sys.modules.pop("my_models", None)


@pytest.mark.parametrize("estimator", [LOGISTIC, "my_models.ready"])
def test_probabilities_are_the_estimators_own_on_scaled_features(blobs, posteriors, estimator):
    data = blobs()
    peer = make_pipeline(MinMaxScaler((-1, 1)), LogisticRegression(C=0.1, max_iter=50))
    expected = peer.fit(data.features[:70], data.labels[:70]).predict_proba(data.features[70:])
    result = posteriors(estimator=estimator, params={"C": "1e-1", "max_iter": "50"})
    assert_allclose(result.probabilities, expected, atol=1e-9)


@pytest.mark.parametrize(
    "settings", [FOREST, {"estimator": "my_models.nested", "params": {"depth": 3}}]
)
def test_a_random_estimator_follows_the_seed(posteriors, settings):
    first, again, other = (posteriors(seed=seed, **settings).probabilities for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_users_own_random_state_is_kept(posteriors):
    settings = {**FOREST, "params": {"n_estimators": 3, "random_state": 5}}
    assert_array_equal(*(posteriors(seed=seed, **settings).probabilities for seed in (0, 1)))


def test_calibration_lifts_exact_zeros(posteriors):
    result = posteriors(**FOREST, calibration="temperature")
    assert result.uncalibrated.min() == 0 < result.probabilities.min()


@pytest.mark.parametrize("sizes", [(50, 40), (40, 30, 20)])
def test_decision_values_get_a_temperature_by_default(posteriors, sizes):
    result = posteriors(sizes, estimator="sklearn.svm.LinearSVC")
    tempered = posteriors(sizes, estimator="sklearn.svm.LinearSVC", calibration="temperature")
    assert_array_equal(result.probabilities, tempered.probabilities)
    assert np.mean(result.probabilities.argmax(axis=1) == result.labels) > 0.7


@pytest.mark.parametrize(
    ("estimator", "settings", "message"),
    [
        ("nowhere.Model", {}, "Cannot import nowhere.Model"),
        ("sklearn.svm.SVCC", {}, "Unknown name in sklearn.svm"),
        ("builtins.dict", {}, "not a scikit-learn estimator"),
        ("sklearn.linear_model.Ridge", {}, "neither predict_proba nor decision_function"),
        (LOGISTIC, {"params": {"max_itr": 5}}, "Did you mean 'max_iter'"),
        (LOGISTIC, {"params": {"C": -1}}, "could not be created.*'C' parameter"),
        (LOGISTIC, {"params": {"dual": True}}, "could not be fitted on 70 rows.*dual"),
        ("sklearn.ensemble.VotingClassifier", {}, "could not be created.*estimators"),
        ("sklearn.svm.LinearSVC", {"calibration": "none"}, "cannot be 'none'"),
        ("sklearn.svm.SVC", {"params": {"decision_function_shape": "ovo"}}, "to 'ovr'"),
        ("my_models.Broken", {}, "gave NaN"),
        ("my_models.Percent", {}, "do not sum to 1"),
        ("my_models.Narrow", {}, "gave shape"),
    ],
)
def test_a_bad_estimator_is_refused_with_the_cause(posteriors, estimator, settings, message):
    with pytest.raises(InputError, match=message):
        posteriors(estimator=estimator, **settings)


def test_values_from_the_command_line_get_their_types():
    typed = _typed({"bootstrap": "false", "max_depth": "null", "others": ["1e-3", "none"]})
    assert typed == {"bootstrap": False, "max_depth": None, "others": [0.001, "none"]}
