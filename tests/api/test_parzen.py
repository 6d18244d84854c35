import pickle

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import parametrize_with_checks

from setrules import InfeasibleError, InputError, ParzenClassifier

NAMES = np.array(["ant", "cat", "owl"])
MEANS = np.array([[-1.75, 0], [1.75, 0], [0, 2.8]])
QUICK = {"sigmas": [0.1, 0.2, 0.4], "integration_points": 3000}


def draw(n, seed, features=2):
    rng = np.random.default_rng(seed)
    columns, points = np.arange(n) % 3, rng.normal(size=(n, features))
    points[:, :2] += MEANS[columns]
    return points, NAMES[columns]


X, Y = draw(600, 0)
NEW_X, NEW_Y = draw(6000, 1)


def fitted(X=X, y=Y, **parameters):
    return ParzenClassifier(**QUICK | parameters).fit(X, y)


def outcomes(model):
    sets = model.predict_set(NEW_X)
    return (sets & (model.classes_ == NEW_Y[:, None])).any(axis=1), sets.sum(axis=1)


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
@parametrize_with_checks([ParzenClassifier(sigmas=[0.2, 0.5], cv=2, integration_points=100)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "method",
    [{}, {"cv": "holdout"}, {"cv": ("holdout", 2), "bagging": 5}, {"cv": ("bootstrap", 3)}],
)
def test_with_two_features_new_rows_come_close_to_the_limits(method):
    model = fitted(max_error=0.04, max_indistinct=0.1, sigmas=[0.15, 0.2, 0.25], **method)
    covered, sizes = outcomes(model)
    assert 1 - covered.mean() == pytest.approx(0.04, abs=0.02)
    assert (covered & (sizes == 2)).mean() == pytest.approx(0.1, abs=0.04)
    assert model.sigma_ == model.sigmas_[model.kappas_.argmin()]
    excess = np.array(list(model.values_.values())) - [0.04, 0.1]
    assert model.kappas_.min() == pytest.approx(model.loss_ + model.median_mu_ @ excess)


def test_posteriors_are_scikit_learns_kernel_densities_and_sets_follow_from_them_and_mu():
    priors = [0.5, 0.3, 0.2]
    model = fitted(priors=priors, standardise=False)
    densities = [KernelDensity(bandwidth=model.sigma_).fit(X[name == Y]) for name in NAMES]
    queries = NEW_X[np.abs(NEW_X).max(axis=1) < 2]  # its tree loses digits far from all rows
    p = softmax(np.transpose([d.score_samples(queries) for d in densities]) + np.log(priors), 1)
    assert_allclose(model.predict_proba(queries), p, atol=1e-6)
    inside, sizes = p @ model.options_.T, model.options_.sum(axis=1)
    costs = (1 + model.mu_[0]) * (1 - inside) + (0.5 + model.mu_[1]) * inside * (sizes == 2)
    assert_array_equal(model.predict_set(queries), model.options_[(costs + (sizes == 3)).argmin(1)])


def test_own_options_loss_and_constraints_as_functions_or_arrays_in_any_units():
    options = ["ant", "cat", "owl", {"ant", "cat", "owl"}]
    own = {"max_error": None, "max_indistinct": None, "options": options}
    model = fitted(
        loss=lambda answer, truth: 0.5 if len(answer) > 1 else truth not in answer,
        constraints={"owls missed": (lambda answer, truth: truth == "owl" not in answer, 0.01)},
        **own,
    )
    covered, sizes = outcomes(model)
    assert set(sizes) == {1, 3}
    assert (~covered & (NEW_Y == "owl")).mean() == pytest.approx(0.01, abs=0.007)
    assert model.mu_[0] > 0
    assert list(model.values_) == ["owls missed"]

    loss = np.vstack([1 - np.eye(3), [0.5] * 3])
    missed = np.outer([1, 1, 0, 0], [0, 0, 1])
    scaled = fitted(loss=1e6 * loss, constraints={"owls": (1e-3 * missed, 1e-5)}, **own)
    assert_allclose(scaled.mu_, 1e9 * model.mu_, rtol=1e-4)
    assert_array_equal(scaled.predict_set(NEW_X), model.predict_set(NEW_X))


def test_priors_and_costs_that_name_their_classes_may_come_in_any_order():
    given = {"options": NAMES, "max_error": None, "cv": "holdout", "sigmas": [0.3]}
    priors, loss = pd.Series([0.7, 0.2, 0.1], NAMES), pd.DataFrame(1 - np.eye(3), columns=NAMES)
    plain = fitted(priors=priors.to_numpy(), loss=loss.to_numpy(), **given)
    named = fitted(priors=priors[::-1], loss=loss[NAMES[::-1]], **given)
    assert_array_equal(named.predict_set(NEW_X), plain.predict_set(NEW_X))


def test_with_no_constraint_and_no_choice_of_sets_it_is_the_parzen_classifier():
    model = fitted(max_error=None, max_indistinct=None, options=NAMES)
    assert_array_equal(NAMES[model.predict_set(NEW_X).argmax(axis=1)], model.predict(NEW_X))
    assert model.score(NEW_X, NEW_Y) == (model.predict(NEW_X) == NEW_Y).mean()
    assert model.score(NEW_X[:2], ["yak", "yak"]) == 0
    with pytest.raises(InputError, match="labels must have shape"):
        model.score(NEW_X, NEW_Y[:1])


def test_no_indistinct_answer_is_given_if_none_is_allowed():
    assert set(outcomes(fitted(max_indistinct=0))[1]) == {1, 3}


def test_widths_at_which_the_limits_cannot_be_met_are_left_out():
    model = fitted(max_error=0.15, options=NAMES, sigmas=[3, 0.1, 0.2, 2])
    assert model.sigmas_.tolist() == [0.1, 0.2]
    with pytest.raises(InfeasibleError, match=r"No rule meets error <= 0\.01"):
        fitted(max_error=0.01, options=NAMES)


def test_limits_that_the_validation_rows_meet_leave_the_papers_rule():
    ours = fitted(sigmas=[0.2])
    papers = fitted(sigmas=[0.2], calibration="plugin")
    assert_array_equal(ours.predict_set(NEW_X), papers.predict_set(NEW_X))


@pytest.mark.parametrize("method", [{}, {"bagging": 3, "cv": 3}], ids=str)
def test_a_limit_that_holds_only_under_the_estimate_is_mended(method):
    points, labels = draw(600, 0, features=20)
    new_points, new_labels = draw(3000, 1, features=20)

    def error(model):
        return 1 - (model.predict_set(new_points) & (new_labels[:, None] == NAMES)).sum() / 3000

    assert error(fitted(points, labels, calibration="plugin", **method)) > 0.15
    model = fitted(points, labels, **method)
    assert error(model) == pytest.approx(0.05, abs=0.025)
    assert model.values_["error"] <= 0.05
    assert model.values_["indistinctness"] <= 0.08


def test_a_limit_that_cannot_be_mended_is_refused():
    with pytest.raises(InputError, match=r'error stays at 0\.[1-9].*calibration="plugin"'):
        fitted(*draw(300, 0, features=20), options=NAMES)


def test_units_frames_and_pickling_change_no_set():
    model, units = fitted(sigmas=None, bagging=2, cv="holdout"), [1e-8, 1e8]
    assert model.sigmas_[-1] / model.sigmas_[0] == pytest.approx(16)
    frame, new = (pd.DataFrame((x + 50) * units, columns=["a", "b"]) for x in (X, NEW_X))
    other = pickle.loads(pickle.dumps(fitted(frame, sigmas=None, bagging=2, cv="holdout")))
    assert_array_equal(other.predict_set(new), model.predict_set(NEW_X))


def test_bagged_sets_are_the_vote_of_rules_on_resamples():
    plain, one, many = (fitted(sigmas=[0.2], cv="holdout", bagging=t) for t in (0, 1, 25))
    differ = [(m.predict_set(NEW_X) != plain.predict_set(NEW_X)).any(1).mean() for m in (many, one)]
    assert 0 < differ[0] < differ[1] / 2


def test_groups_keep_repeated_rows_from_validating_each_other():
    twice, groups = (np.tile(X[:150], (2, 1)), np.tile(Y[:150], 2)), np.tile(np.arange(150), 2)
    model = ParzenClassifier(None, None, sigmas=[0.001], integration_points=300)
    assert model.fit(*twice).loss_ < 0.05
    assert model.fit(*twice, groups="none").loss_ < 0.05
    for cv in (5, "holdout", "bootstrap", GroupKFold(3)):
        assert model.set_params(cv=cv).fit(*twice, groups=groups).loss_ > 0.1
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(model, {"cv": [5]}, cv=GroupKFold(2), error_score="raise")
        assert search.fit(*twice, groups=groups).best_estimator_.loss_ > 0.1
    with pytest.raises(InputError, match="divides groups"):
        model.set_params(cv=[(range(150), range(150, 300))]).fit(*twice, groups=groups)


@pytest.mark.filterwarnings("ignore::setrules.InputWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("cv", [5, "holdout", "bootstrap"])
@pytest.mark.parametrize("features", [np.ones((6, 2)), np.arange(6)[:, None] // 2, X[:6]])
def test_tiny_classes_constant_features_and_far_rows_give_sets(features, cv):
    model = ParzenClassifier(cv=cv, bagging=2, integration_points=20)
    model.set_params(sigmas=None if cv == "holdout" else [0.5]).fit(features, [0, 0, 1, 1, 2, 2])
    far = np.full((1, features.shape[1]), 1e300)
    assert np.isfinite(model.kappas_).all()
    assert model.predict_set(far).any()
    assert model.predict_proba(far).sum() == pytest.approx(1)


def test_many_classes_need_a_list_of_options():
    points, labels = (
        np.random.default_rng(0).normal(np.arange(120)[:, None] % 12),
        np.arange(120) % 12,
    )
    with pytest.raises(InputError, match=r"12 classes are too many.*`options`"):
        fitted(points, labels)
    options = [*range(12), *zip(range(11), range(1, 12), strict=True), range(12)]
    model = fitted(points, labels, options=options, max_error=0.3, max_indistinct=1, sigmas=[0.2])
    assert 2 in set(model.predict_set(points).sum(axis=1)) <= {1, 2, 12}


def test_the_plot_shows_kappa_and_rings_the_selected_width():
    mpl.use("agg")
    model = fitted(cv="holdout")
    curve, ring = model.plot_kappa(label="mine").lines
    assert_array_equal(curve.get_data(), [model.sigmas_, model.kappas_])
    assert ring.get_xydata().tolist() == [[model.sigma_, model.kappas_.min()]]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_error": 5}, "max_error must be a share"),
        ({"max_error": 0}, "max_error=0 is impossible"),
        ({"max_indistinct": -0.1}, "max_indistinct must be a share"),
        ({"max_error": np.nan}, "max_error must be a share"),
        ({"sigmas": [0, 1]}, "sigmas must be"),
        ({"sigmas": [0.1, np.nan]}, "sigmas must be"),
        ({"sigmas": "scott"}, "sigmas must be"),
        ({"sigmas": []}, "sigmas must be"),
        ({"calibration": "paper"}, "Unknown calibration"),
        ({"cv": 1}, "cv must be a whole number from 2"),
        ({"cv": 0.3}, "cv must be a whole number"),
        ({"cv": ("bootstrap", 10**9)}, "from 1 to 100,"),
        ({"cv": "boot"}, "Did you mean 'bootstrap'"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "other rows to validate on"),
        ({"bagging": 10**9}, "bagging must be a whole number from 0 to 1,000"),
        ({"bagging": 101, "cv": 100}, "bagging must be a whole number from 0 to 100,"),
        ({"options": ["ant"] * 1000, "integration_points": 10**5}, "Use fewer integration_points"),
        ({"bagging": True}, "bagging must be a whole number"),
        ({"integration_points": 10**9}, "to 200,000"),
        ({"priors": [0.5, 0.5]}, "3 positive numbers"),
        ({"options": [["ant", "yak"]]}, "'yak', which is none of the classes"),
        ({"priors": {"ant": 0.5, "cat": 0.3, "yak": 0.2}}, "named by the classes"),
        ({"options": []}, "options must list"),
        ({"loss": np.ones((3, 3))}, "there are 7 options and 3 classes"),
        ({"loss": lambda answer, truth: "high"}, "must be a table of numbers"),
        ({"constraints": {"size": 2}}, "must be a pair"),
        ({"constraints": {"size": (np.ones((7, 3)), "2")}}, "must be a number"),
        ({"constraints": {"error": (np.ones((7, 3)), 1)}}, "one of the paper's two"),
        ({"constraints": {"size": (lambda answer, _: len(answer), 0.5)}}, "meets size <= 0.5"),
        ({"y": ["a"] * 600}, "one class"),
        ({"y": ["a"] * 599 + ["b"]}, "only one of 'b'"),
    ],
)
def test_bad_input_names_its_cause(parameters, message):
    with pytest.raises(InputError, match=message):
        fitted(**parameters)
