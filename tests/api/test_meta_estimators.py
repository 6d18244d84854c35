"""The estimators among other libraries' classifiers, and inside scikit-learn's own tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    PredefinedSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    validation_curve,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from setrules import InputError, LimitClassifier, ParzenClassifier, SetClassifier

X, Y = make_classification(600, 6, n_informative=4, n_classes=3, random_state=0)
GROUPS = np.arange(600) // 3
WEIGHTS = np.where(Y == 0, 10.5, 1.0)


class LikeCatBoost(GaussianNB):
    classes_ = None


class LikeXGBoost(GaussianNB):
    def fit(self, X, y):
        if not np.array_equal(np.unique(y), np.arange(len(np.unique(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


class WithClassesFromTheStart(GaussianNB):
    def __init__(self):
        super().__init__()
        self.classes_ = np.arange(3)


class WithUnsortedClasses(GaussianNB):
    def fit(self, X, y):
        self.inner_ = GaussianNB().fit(X, y)
        self.classes_ = self.inner_.classes_[::-1]
        return self

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)[:, ::-1]


class WithOneAxis(GaussianNB):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, 1]


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
@pytest.mark.parametrize("options", [{}, {"cv": 3}, {"rule": "local"}], ids=str)
def test_classes_may_be_unsorted_also_where_a_fold_lacks_one(options):
    y = np.r_[3, Y[1:]]
    ours = SetClassifier(WithUnsortedClasses(), **options).fit(X, y)
    plain = SetClassifier(GaussianNB(), **options).fit(X, y)
    assert ours.predict_classes(X) == plain.predict_classes(X)


def test_posteriors_with_one_axis_are_those_of_the_second_class():
    ours = SetClassifier(WithOneAxis()).fit(X, Y == 0)
    plain = SetClassifier(GaussianNB()).fit(X, Y == 0)
    np.testing.assert_allclose(ours.predict_proba(X), plain.predict_proba(X), atol=1e-12)
    with pytest.raises(InputError, match="3 classes, but its predict_proba gives the shape"):
        SetClassifier(WithOneAxis()).fit(X, Y)


@pytest.mark.filterwarnings("ignore:The cut falls in a large tie")
def test_a_row_of_zeros_is_a_tie():
    model = SetClassifier(OneVsRestClassifier(DecisionTreeClassifier(random_state=0))).fit(X, Y)
    undecided = ~model.estimator_.predict_proba(X).any(axis=1)
    assert undecided.any()
    np.testing.assert_allclose(model.predict_proba(X)[undecided], 1 / 3)


@pytest.mark.parametrize(
    "last",
    [
        SetClassifier(GaussianNB()),
        LimitClassifier(GaussianNB(), error=0.2),
        GridSearchCV(SetClassifier(GaussianNB()), {"rule": ["ha"]}, cv=2),
    ],
)
def test_a_pipeline_may_have_no_earlier_step_that_learns(last):
    for step in (LinearDiscriminantAnalysis(), StandardScaler()):
        with pytest.raises(InputError, match="Put the pipeline inside"):
            make_pipeline(step, last).fit(X, Y)
    frozen = FrozenEstimator(StandardScaler().fit(X + 1))
    assert make_pipeline("passthrough", frozen, last).fit(X, Y).score(X, Y) > 0.5


@pytest.mark.parametrize(
    "model",
    [
        SetClassifier(GaussianNB()),
        make_pipeline(LimitClassifier(GaussianNB(), error=0.2)),
        ParzenClassifier(),
    ],
)
def test_groups_that_only_a_splitter_would_get_are_refused(model):
    cv = GroupKFold(2)
    for call in (
        lambda: GridSearchCV(model, {}, cv=cv).fit(X, Y, groups=GROUPS),
        lambda: cross_validate(model, X, Y, groups=GROUPS, cv=cv),
        lambda: cross_val_score(model, X, Y, groups=GROUPS, cv=cv),
        lambda: cross_val_predict(model, X, Y, groups=GROUPS, cv=cv),
        lambda: validation_curve(
            model, X, Y, param_name="random_state", param_range=[0], groups=GROUPS, cv=cv
        ),
    ):
        with pytest.raises(InputError, match="enable_metadata_routing=True"):
            call()


def test_groups_may_be_passed_on_by_hand():
    found = cross_validate(
        SetClassifier(GaussianNB()),
        X,
        Y,
        groups=GROUPS,
        cv=GroupKFold(2),
        params={"groups": GROUPS},
        return_estimator=True,
    )
    assert found["estimator"][0].rule_.expected["groups"] == 25


@pytest.mark.parametrize("kind", [LikeCatBoost, WithClassesFromTheStart])
def test_an_attribute_classes_does_not_make_a_classifier_fitted(kind):
    ours = SetClassifier(kind()).fit(X, Y)
    plain = SetClassifier(GaussianNB()).fit(X, Y)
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
        chain = make_pipeline(model.set_fit_request(ids=True))
        chain.fit(X, Y, cost=WEIGHTS, ids=np.arange(600))
        undecided = GaussianNB().set_fit_request(sample_weight=None)
        with pytest.raises(ValueError, match="not explicitly set"):
            SetClassifier(undecided).fit(X, Y, sample_weight=WEIGHTS)
    np.testing.assert_allclose(model.estimator_.class_count_, expected)
    with pytest.raises(InputError, match="draws from each row's id"):
        model.predict_set(X)
    assert model.score(X, Y) > 0.5


@pytest.mark.parametrize("weights", [WEIGHTS, 1 + Y, np.linspace(0.1, 1, 600)])
def test_weights_in_the_place_of_the_ids_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight="):
        SetClassifier(GaussianNB()).fit(X, Y, weights)


def test_numbers_that_repeat_are_ids_only_if_the_groups_explain_it():
    model = SetClassifier(GaussianNB())
    assert model.fit(X, Y, GROUPS, groups=GROUPS).rule_.expected["groups"] == 50
    assert model.fit(X, Y, GROUPS, groups="none").rule_.goal == {"coverage": 0.9}
    with pytest.raises(InputError, match="sample_weight="):
        model.fit(X, Y, 1 + Y, groups=GROUPS)


def test_weights_for_a_frozen_classifier_are_refused():
    with pytest.raises(InputError, match="sample_weight would have no effect"):
        SetClassifier(FrozenEstimator(GaussianNB().fit(X, Y))).fit(X, Y, sample_weight=WEIGHTS)


def test_a_label_that_training_lacked_is_a_miss():
    model = SetClassifier(GaussianNB(), threshold=0.0).fit(X, Y)
    assert model.score(X[:2], [0, 7]) == pytest.approx(model.score(X[:1], [0]) / 2)
    with pytest.raises(InputError, match="none of the classes"):
        model.score(X[:2], ["0", "1"])
    y, split = np.r_[7, Y[1:]], PredefinedSplit(np.where(np.arange(600) < 200, 0, -1))
    search = GridSearchCV(model, {"threshold": [0.0, 0.3]}, cv=split, refit=False).fit(X, y)
    assert search.best_params_ == {"threshold": 0.3}


@pytest.mark.parametrize(
    "model", [SetClassifier(GaussianNB()), LimitClassifier(GaussianNB(), error=0.2)]
)
def test_a_column_of_repeating_ids_needs_groups(model):
    frame = pd.DataFrame(X, columns=list("abcdef"))
    patients = frame.assign(patient_id=GROUPS)
    with pytest.raises(InputError, match=r"groups=X\['patient_id'\]"):
        model.fit(patients, Y)
    assert "groups" in model.fit(patients, Y, groups=patients["patient_id"]).rule_.goal
    assert "groups" not in model.fit(patients, Y, groups="none").rule_.goal
    assert "groups" not in model.fit(frame.assign(patient_id=range(600)), Y).rule_.goal


def test_the_column_of_subgroups_may_repeat():
    sites = pd.DataFrame(X, columns=list("abcdef")).assign(site_id=GROUPS % 2)
    model = SetClassifier(GaussianNB()).fit(sites, Y, by="site_id")
    assert set(model.rule_.threshold) == {"0", "1"}
