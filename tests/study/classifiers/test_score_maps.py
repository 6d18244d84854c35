import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from setrules.study.classifiers.score_maps import SCORE_MAPS, couple, fit_platt

every_calibration = pytest.mark.parametrize("name", SCORE_MAPS)


def overconfident(n, c=4, seed=0):
    """Log-probabilities from three times the true logits, labels, and the true posteriors."""
    random = np.random.default_rng(seed)
    logits = random.normal(scale=1.5, size=(n, c))
    labels = (logits + random.gumbel(size=(n, c))).argmax(axis=1)
    return log_softmax(3 * logits, axis=1), labels, softmax(logits, axis=1)


@pytest.mark.parametrize(
    ("name", "error"),
    [("temperature", 0.005), ("pairwise", 0.015), ("sigmoid", 0.04), ("isotonic", 0.04)],
)
def test_calibration_recovers_the_true_posteriors_of_new_rows(name, error):
    scores, labels, _ = overconfident(5000)
    new, _, truth = overconfident(500, seed=1)
    assert np.abs(softmax(new, axis=1) - truth).mean() > 0.1
    assert np.abs(SCORE_MAPS[name](scores, labels)(new) - truth).mean() < error


@every_calibration
@pytest.mark.parametrize("case", ["separable", "constant", "reversed", "huge", "absent class"])
def test_degenerate_scores_give_distributions(name, case):
    scores, labels, _ = overconfident(60)
    scores, labels = {
        "separable": (np.eye(4)[labels], labels),
        "constant": (np.zeros_like(scores), labels),
        "reversed": (-scores, labels),
        "huge": (scores * 1e9, labels),
        "absent class": (scores, np.minimum(labels, 1)),
    }[case]
    posteriors = SCORE_MAPS[name](scores, labels)(np.vstack([scores, 1e6 * scores]))
    assert (posteriors >= 0).all()
    assert_allclose(posteriors.sum(axis=1), 1)


@pytest.mark.parametrize("name", ["temperature", "pairwise", "sigmoid"])
def test_rows_without_a_mistake_leave_some_doubt(name):
    labels = np.arange(60) % 3
    scores = np.eye(3)[labels]
    confidence = SCORE_MAPS[name](scores, labels)(scores)[np.arange(60), labels]
    assert ((confidence > 0.85) & (confidence < 0.99)).all()


def test_platt_is_logistic_regression_on_his_soft_targets():
    scores, labels, _ = overconfident(300)
    x, positive = scores[:, 0], labels == 0
    k = positive.sum()
    targets = np.where(positive, (k + 1) / (k + 2), 1 / (300 - k + 2))
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.r_[x, x][:, None], np.repeat([1, 0], 300), sample_weight=np.r_[targets, 1 - targets]
    )
    assert_allclose(fit_platt(x, positive), [peer.coef_[0, 0], peer.intercept_[0]], atol=1e-5)


def test_platt_never_prefers_a_class_where_its_score_is_low():
    slope, intercept = fit_platt(np.arange(10.0), np.arange(10) < 2)
    assert (slope, expit(intercept)) == (0, pytest.approx(3 / 12))


def test_isotonic_equals_scikit_learn_with_tied_scores():
    scores, labels, _ = overconfident(400)
    scores, new = scores.round(), overconfident(50, seed=1)[0]
    levels = np.column_stack(
        [
            IsotonicRegression(out_of_bounds="clip")
            .fit(scores[:, k], labels == k)
            .predict(new[:, k])
            for k in range(4)
        ]
    )
    ours = SCORE_MAPS["isotonic"](scores, labels)(new)
    assert_allclose(ours, levels / levels.sum(axis=1, keepdims=True), atol=1e-6)


def test_isotonic_orders_classes_on_a_flat_stretch_by_their_scores():
    labels = np.arange(30) % 3
    posteriors = SCORE_MAPS["isotonic"](np.eye(3)[labels], labels)(np.array([[-2.0, 1, -1]]))
    assert_array_equal(np.argsort(posteriors[0]), [0, 2, 1])


def test_coupling_recovers_consistent_posteriors_far_below_rounding():
    p = softmax(np.random.default_rng(0).normal(scale=30, size=(500, 6)), axis=1)
    assert p.min() < 1e-50
    coupled = couple(p[:, :, None] / (p[:, :, None] + p[:, None, :]))
    assert coupled.min() > 0
    assert_allclose(coupled, p, rtol=1e-6, atol=1e-29)


def test_coupling_minimises_the_objective_of_wu_lin_and_weng():
    log_odds = np.random.default_rng(0).normal(size=(5, 5))
    r = expit(log_odds - log_odds.T)
    best = minimize(
        lambda p: np.square(r.T * p[:, None] - r * p).sum(),
        np.full(5, 0.2),
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    assert_allclose(couple(r[None])[0], best.x, atol=1e-6)
