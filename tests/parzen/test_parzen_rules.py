import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import gaussian_kde

from setrules.base.arrays import first_least
from setrules.parzen.densities import class_weights, drawn_masses, scott_sigma
from setrules.parzen.problem import selective_costs, subsets
from setrules.parzen.resampling import bootstrap, learning_sets, winners

LABELS = np.repeat([0, 1, 2], 200)


@pytest.mark.parametrize(("features", "sigma"), [(1, 0.5), (5, 0.01), (2000, 0.5)])
def test_a_drawn_point_has_its_rows_mass_and_its_learning_sets_posteriors(features, sigma):
    rng, labels, priors = np.random.default_rng(0), np.arange(12) % 2, np.array([0.3, 0.7])
    points, noise = rng.normal(size=(12, features)), rng.normal(size=(24, features))
    weights = np.array([class_weights(labels, np.arange(12) % k, priors) for k in (3, 5)])
    queries = np.tile(points, (2, 1)) + sigma * noise
    logs = -((queries[:, None] - points) ** 2).sum(axis=2) / (2 * sigma**2)
    for own, masses in zip(weights, drawn_masses(points, noise, sigma, weights), strict=True):
        joint = softmax(np.where(own.any(axis=1), logs, -np.inf), axis=1) @ own
        shares = np.tile(own.sum(axis=1), 2) / 2
        assert_allclose(masses, joint * (shares / joint.sum(axis=1))[:, None], atol=1e-12)


def test_the_others_share_the_prior_of_a_class_without_rows():
    weights = class_weights(
        np.array([0, 0, 1, 2]), np.array([1, 3, 0, 1]), np.array([0.2, 0.5, 0.3])
    )
    assert_allclose(weights.sum(axis=1), [0.1, 0.3, 0, 0.6])


def test_a_right_answers_loss_rises_evenly_with_its_size():
    options = np.tri(5, dtype=bool)
    loss, error, indistinct = selective_costs(options)
    assert loss[:, 0].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert (loss[error] == 1).all()
    assert indistinct[:, 0].tolist() == [False, True, True, True, False]


def test_a_bootstrap_of_many_tiny_classes_ends():
    labels = np.repeat(np.arange(100), 2)
    assert bootstrap(np.ones(200, dtype=int), labels, np.random.default_rng(0)).sum() == 200


@pytest.mark.parametrize("features", [1, 2, 5])
def test_scotts_sigma_is_scipys_factor_times_the_deviation_within_classes(features):
    points = np.random.default_rng(0).normal(size=(20, features))
    shifted = np.vstack([points, points + 9]), np.repeat([0, 1], 20)
    variances = np.diag(gaussian_kde(points.T, "scott").covariance)
    assert scott_sigma(*shifted) == pytest.approx(np.sqrt(variances.mean()))


@pytest.mark.parametrize(
    ("family", "size", "splits", "held_out"),
    [("cv", 5, 5, 40), ("cv", 10, 10, 20), ("holdout", 3, 1, 67), ("holdout", 2, 1, 100)],
)
def test_folds_and_holdouts_are_stratified_and_disjoint(family, size, splits, held_out):
    left_out = learning_sets(family, size, LABELS, np.random.default_rng(0)) == 0
    assert_array_equal(left_out.reshape(-1, 3, 200).sum(axis=2), np.full((splits, 3), held_out))
    assert left_out.sum(axis=0).max() == 1


def test_the_bootstrap_keeps_the_size_and_leaves_out_its_share():
    counts = learning_sets("bootstrap", 10, LABELS, np.random.default_rng(0))
    assert counts.sum(axis=1).tolist() == [600] * 10
    assert (counts == 0).mean() == pytest.approx(0.368, abs=0.02)


def test_a_replicate_keeps_every_class_and_never_takes_a_validation_row():
    rng, counts = np.random.default_rng(0), np.array([1, 0, 2, 0, 1, 0])
    drawn = np.array([bootstrap(counts, np.repeat([0, 1, 2], 2), rng) for _ in range(50)])
    assert ((drawn > 0) == (counts > 0)).all()


def test_a_tied_vote_goes_to_the_larger_set():
    votes = np.array([[2, 0, 0, 2, 0, 0, 1], [2, 0, 0, 1, 0, 0, 1], [1, 1, 0, 1, 0, 0, 1]])
    assert winners(votes, subsets(3)).tolist() == [3, 0, 6]


def test_of_kappas_that_differ_by_rounding_the_smallest_sigma_is_selected():
    assert first_least(np.array([0.4, 0.1 + 0.2, 0.3, 0.5])) == 1
    assert first_least(np.array([0.4, 0.3 + 1e-9, 0.3, 0.5])) == 2
