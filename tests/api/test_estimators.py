import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import setrules
from setrules import InputError, InputWarning, LimitClassifier, SetClassifier

NAMES = np.array(["owl", "cat", "ant"])
X, COLUMNS = make_classification(3000, 6, n_informative=4, n_classes=3, random_state=0)
Y = NAMES[COLUMNS]
OLD, NEW = slice(1000), slice(1000, None)


def coverage(model, X, y):
    return (model.predict_set(X) & (model.classes_ == np.asarray(y)[:, None])).any(axis=1).mean()


@pytest.mark.filterwarnings("ignore::setrules.InputWarning", "ignore::RuntimeWarning")
@parametrize_with_checks(
    [
        SetClassifier(GaussianNB()),
        LimitClassifier(GaussianNB(), error=0.1),
        LimitClassifier(GaussianNB(), mean_size=1.5, calibration="empirical"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_an_unfitted_classifier_never_sees_the_calibration_rows():
    tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0)
    with pytest.warns(InputWarning, match="large tie"):
        model = SetClassifier(tree, "lac").fit(X[OLD], Y[OLD])
    assert not hasattr(tree, "classes_")
    assert model.estimator_.tree_.n_node_samples[0] + model.rule_.expected["rows"] == 1000
    assert coverage(model, X[NEW], Y[NEW]) > 0.88


def test_a_frozen_classifier_is_left_alone_and_all_rows_calibrate():
    fitted = GaussianNB().fit(X[NEW], Y[NEW])
    p = fitted.predict_proba(X[OLD])
    model = SetClassifier(FrozenEstimator(fitted), "raps", coverage=0.95).fit(X[OLD], Y[OLD])
    direct = setrules.fit_rule(p, Y[OLD], "raps", coverage=0.95, classes=fitted.classes_)
    np.testing.assert_array_equal(model.predict_set(X[OLD]), direct.predict_set(p))


def test_calibrating_on_memorised_rows_warns():
    tree = DecisionTreeClassifier().fit(X[OLD], Y[OLD])
    with pytest.warns(InputWarning, match="If it was trained on them"):
        SetClassifier(FrozenEstimator(tree)).fit(X[OLD], Y[OLD])


def test_data_frames_with_text_pass_through_a_pipeline_clone_and_pickle():
    frame = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(3000)[::-1])
    frame["kind"] = np.where(X[:, 0] > 0, "high", "low")
    labels = pd.Series(Y, index=frame.index)
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = SetClassifier(make_pipeline(encode, GaussianNB()), "saps", keep_top=True)
    model = pickle.loads(pickle.dumps(clone(model).fit(frame.iloc[OLD], labels.iloc[OLD])))
    assert list(model.feature_names_in_) == list(frame.columns)
    assert coverage(model, frame.iloc[NEW], Y[NEW]) == pytest.approx(0.9, abs=0.06)


def test_a_grid_search_prefers_neither_single_classes_nor_all_of_them():
    model = SetClassifier(make_pipeline(StandardScaler(), GaussianNB()))
    grid = {"mean_size": [1.0, 1.5, 3.0]}
    search = GridSearchCV(model, grid, cv=3, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"mean_size": 1.5}
    assert search.cv_results_["mean_test_score"][2] == pytest.approx(1.6 / 3 - 0.6 / 9)


def test_a_class_that_a_frozen_classifier_lacks_comes_after_its_columns():
    fitted = FrozenEstimator(GaussianNB().fit(X[Y != "cat"], Y[Y != "cat"]))
    with pytest.warns(InputWarning, match="no row of the class 'cat'"):
        model = SetClassifier(fitted, per_class=True, break_ties=True).fit(X[OLD], Y[OLD])
    assert list(model.classes_) == ["ant", "owl", "cat"]
    np.testing.assert_array_equal(model.predict_proba(X)[:, :2], fitted.predict_proba(X))
    assert coverage(model, X[Y == "cat"], Y[Y == "cat"]) > 0.85


def test_too_few_rows_give_full_sets_and_say_so():
    with pytest.warns(InputWarning, match="at least 999 calibration rows.*every class"):
        model = SetClassifier(GaussianNB(), coverage=0.999).fit(X[OLD], Y[OLD])
    assert model.predict_set(X).all()


@pytest.mark.parametrize("limit", [{"error": 0.01}, {"class_error": 0.01}])
def test_too_few_rows_for_limits_give_full_sets_unless_sizes_are_limited(limit):
    with pytest.warns(InputWarning, match="Too few rows.*Every set will hold every class"):
        model = LimitClassifier(GaussianNB(), **limit).fit(X[OLD], Y[OLD])
    assert model.predict_set(X).all()
    with pytest.raises(InputError, match="Too few rows"):
        LimitClassifier(GaussianNB(), mean_size=2, **limit).fit(X[OLD], Y[OLD])


def test_the_local_rule_keeps_the_guarantee_and_mends_a_weak_classifier():
    ha, local = (
        SetClassifier(GaussianNB(), rule, coverage=0.95).fit(X[NEW], Y[NEW])
        for rule in ("ha", "local")
    )
    assert coverage(local, X[OLD], Y[OLD]) > 0.92
    assert local.predict_set(X[OLD]).sum() < 0.9 * ha.predict_set(X[OLD]).sum()
    np.testing.assert_array_equal(local.predict_set(X[3:4]), local.predict_set(X[OLD])[3:4])


@pytest.mark.parametrize("goal", [{"coverage": 0.9}, {"costs": (10, 1)}], ids=str)
@pytest.mark.parametrize("rule", ["local", "knn"])
def test_the_local_rule_is_saved_whole(rule, goal, tmp_path):
    model = SetClassifier(GaussianNB(), rule, **goal).fit(X[OLD], Y[OLD])
    model.rule_.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json")
    p = model.estimator_.predict_proba(X[NEW])
    assert loaded.name == rule
    np.testing.assert_array_equal(loaded.predict_set(p, features=X[NEW]), model.predict_set(X[NEW]))
    with pytest.raises(InputError, match="needs each row's features"):
        loaded.predict_set(p)


@pytest.mark.parametrize(
    "model",
    [
        SetClassifier(GaussianNB()),
        SetClassifier(GaussianNB(), "local"),
        SetClassifier(GaussianNB(), cv=3),
        LimitClassifier(GaussianNB(), error=0.1),
        setrules.ParzenClassifier(sigmas=[0.5], cv="holdout", integration_points=1000),
    ],
)
def test_predict_classes_names_the_sets_with_the_likeliest_first(model):
    lists = model.fit(X[OLD], Y[OLD]).predict_classes(X[:200])
    assert [sorted(names) for names in lists] == [
        list(model.classes_[row]) for row in model.predict_set(X[:200])
    ]
    assert [names[0] for names in lists] == list(model.predict(X[:200]))
    assert max(map(len, lists)) > 1


@pytest.mark.parametrize(
    "model",
    [
        SetClassifier(GaussianNB()),
        LimitClassifier(GaussianNB(), error=0.2),
        setrules.ParzenClassifier(sigmas=[0.5], cv="holdout", integration_points=300),
    ],
)
def test_a_series_in_another_order_than_the_frame_is_refused(model):
    frame = pd.DataFrame(X[:300])
    labels = pd.Series(Y[:300])
    with pytest.raises(InputError, match="different orders"):
        model.fit(frame, labels[::-1])
    with pytest.raises(InputError, match="different orders"):
        model.fit(frame, labels, groups=pd.Series(range(300))[::-1])
    model.fit(frame[::-1], labels[::-1])
    with pytest.raises(InputError, match="different orders"):
        model.score(frame, labels[::-1])


def test_a_fit_that_fails_leaves_no_old_rule_on_a_new_classifier():
    model = LimitClassifier(GaussianNB(), error=0.1, mean_size=2.5).fit(X, Y)
    with pytest.raises(InputError, match="Too few rows"):
        model.fit(X[:40], Y[:40])
    with pytest.raises(NotFittedError):
        model.predict_set(X)


@pytest.mark.filterwarnings("ignore:The cut falls in a large tie")
def test_the_options_of_the_cut_and_the_map_are_those_of_fit_rule():
    votes = FrozenEstimator(KNeighborsClassifier(3).fit(X[NEW], Y[NEW]))
    p = votes.predict_proba(X[OLD])
    for options in (
        {"coverage": 0.97},
        {"coverage": 0.97, "break_ties": False},
        {"costs": (10, 1)},
        {"costs": (10, 1), "recalibrate": "none"},
    ):
        model = SetClassifier(votes, "lac", **options).fit(X[OLD], Y[OLD])
        direct = setrules.fit_rule(p, Y[OLD], "lac", classes=votes.classes_, **options)
        np.testing.assert_array_equal(model.predict_set(X[OLD]), direct.predict_set(p))


def test_any_object_with_classes_and_predict_proba_is_a_fitted_classifier():
    fitted = GaussianNB().fit(X[NEW], Y[NEW])
    foreign = SimpleNamespace(
        classes_=list(fitted.classes_[::-1]),
        predict_proba=lambda rows: fitted.predict_proba(rows)[:, ::-1],
    )
    ours = SetClassifier(FrozenEstimator(fitted)).fit(X[OLD], Y[OLD]).predict_set(X)
    with_fit = SimpleNamespace(**vars(foreign), fit=None)
    for classifier in (foreign, FrozenEstimator(with_fit)):
        theirs = SetClassifier(classifier).fit(X[OLD], Y[OLD]).predict_set(X)
        np.testing.assert_array_equal(ours, theirs[:, ::-1])
    with pytest.raises(InputError, match=r"no get_params.*FrozenEstimator"):
        SetClassifier(with_fit).fit(X, Y)


def test_limits_hold_on_new_rows():
    model = LimitClassifier(GaussianNB(), error=0.1, class_error={"cat": 0.1}, calibration_size=0.6)
    model.fit(X[OLD], Y[OLD])
    cats = Y[NEW] == "cat"
    assert coverage(model, X[NEW], Y[NEW]) >= 0.9
    assert coverage(model, X[NEW][cats], Y[NEW][cats]) >= 0.9
    assert model.predict_set(X[NEW]).sum(axis=1).mean() < 2.5


@pytest.mark.parametrize(
    "model, cause",
    [
        (SetClassifier(FrozenEstimator(GaussianNB().fit(X, Y)), "local"), "needs an unfitted"),
        (SetClassifier(GaussianNB().fit(X, Y)), "fitted already.*FrozenEstimator.*clone"),
        (LimitClassifier(make_pipeline(GaussianNB()).fit(X, Y), error=0.1), "fitted already"),
        (SetClassifier(FrozenEstimator(GaussianNB())), "must be fitted"),
        (SetClassifier(LinearSVC()), "CalibratedClassifierCV"),
        (SetClassifier(GaussianNB(), calibration_size=1), "calibration_size"),
        (SetClassifier(GaussianNB(), calibration_size=None), "calibration_size"),
        (SetClassifier(GaussianNB(), "triage"), "fit_triage"),
        (SetClassifier(GaussianNB(), "raps", parameters=[0.1]), "a dict by name"),
        (SetClassifier(GaussianNB(), mean_size=2, coverage=0.9), "exactly one"),
        (
            SetClassifier(FrozenEstimator(GaussianNB().fit(X, COLUMNS))),
            "unlike the classifier's classes",
        ),
    ],
)
def test_bad_parameters_are_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(X, Y)
