"""The estimators among other libraries' classifiers, and inside scikit-learn's own tools."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from setrules import InputError, InputWarning, LimitClassifier, SetClassifier

X, Y = make_classification(600, 6, n_informative=4, n_classes=3, random_state=0)
WEIGHTS = np.where(Y == 0, 10.5, 1.0)


class LikeCatBoost(GaussianNB):
    classes_ = None


class LikeXGBoost(GaussianNB):
    def fit(self, X, y):
        if not np.array_equal(np.unique(y), np.arange(len(np.unique(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


def test_a_classifier_whose_classes_are_none_is_unfitted():
    ours, plain = (SetClassifier(kind()).fit(X, Y) for kind in (LikeCatBoost, GaussianNB))
    np.testing.assert_array_equal(ours.predict_set(X), plain.predict_set(X))


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
@pytest.mark.parametrize("rule", ["ha", "local"])
def test_a_classifier_that_needs_labels_without_gaps_survives_a_lost_class(rule):
    lost = 0
    for row in range(6):
        y = np.where(np.arange(600) == row, 1, Y + (Y > 0))
        ours, plain = (SetClassifier(kind(), rule).fit(X, y) for kind in (LikeXGBoost, GaussianNB))
        np.testing.assert_array_equal(ours.predict_proba(X), plain.predict_proba(X))
        lost += 1 not in plain.estimator_.classes_
    assert lost


@pytest.mark.parametrize(
    "model", [SetClassifier(GaussianNB()), LimitClassifier(GaussianNB(), error=0.2)]
)
def test_weights_reach_the_classifier_with_their_own_rows(model):
    counts = model.fit(X, Y).estimator_.class_count_
    weighted = model.fit(X, Y, sample_weight=list(WEIGHTS)).estimator_.class_count_
    np.testing.assert_allclose(weighted, counts * [10.5, 1, 1])
    with pytest.raises(InputError, match="600 rows but 5 weights"):
        model.fit(X, Y, sample_weight=WEIGHTS[:5])


def test_metadata_is_routed_as_requested():
    expected = SetClassifier(GaussianNB()).fit(X, Y, sample_weight=WEIGHTS).estimator_.class_count_
    with config_context(enable_metadata_routing=True):
        model = SetClassifier(GaussianNB().set_fit_request(sample_weight="cost"), "raps")
        chain = make_pipeline(StandardScaler(), model.set_fit_request(ids=True))
        chain.fit(X, Y, cost=WEIGHTS, ids=np.arange(600))
        undecided = GaussianNB().set_fit_request(sample_weight=None)
        with pytest.raises(ValueError, match="not explicitly set"):
            SetClassifier(undecided).fit(X, Y, sample_weight=WEIGHTS)
    np.testing.assert_allclose(model.estimator_.class_count_, expected)
    with pytest.warns(InputWarning, match="fitted with random draws from each row's id"):
        model.predict_set(X)


@pytest.mark.parametrize("weights", [WEIGHTS, 1 + Y, np.linspace(0.1, 1, 600)])
def test_weights_in_the_place_of_the_ids_are_pointed_out(weights):
    with pytest.warns(InputWarning, match="sample_weight="):
        SetClassifier(GaussianNB()).fit(X, Y, weights)


def test_weights_for_a_fitted_classifier_are_pointed_out():
    with pytest.warns(InputWarning, match="sample_weight has no effect"):
        SetClassifier(GaussianNB().fit(X, Y)).fit(X, Y, sample_weight=WEIGHTS)


def test_a_label_that_training_lacked_is_a_miss():
    model = SetClassifier(GaussianNB(), threshold=0.0).fit(X, Y)
    assert model.score(X[:2], [0, 7]) == pytest.approx(model.score(X[:1], [0]) / 2)
    with pytest.raises(InputError, match="none of the classes"):
        model.score(X[:2], ["0", "1"])
    y, split = np.r_[7, Y[1:]], PredefinedSplit(np.where(np.arange(600) < 200, 0, -1))
    search = GridSearchCV(model, {"threshold": [0.0, 0.3]}, cv=split, refit=False).fit(X, y)
    assert search.best_params_ == {"threshold": 0.3}
