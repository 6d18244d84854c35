from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import gaussian_kde

from setrules.fitting.constrained.parzen import (
    class_weights,
    joint_at,
    scott_sigma,
    squared_distances,
)
from setrules.fitting.constrained.resampling import METHODS, bootstrap, learning_sets, winners
from setrules.fitting.constrained.solver import solve
from setrules.study.simulation import gaussians
from setrules.study.simulation.experiment import Experiment
from setrules.study.simulation.gaussians import OPTIONS, PRIORS, PROBLEM, draw_sample, make_grid
from setrules.study.simulation.grid import GridParzen

Sample = namedtuple("Sample", "points labels")
SAMPLE = Sample(*draw_sample(0, 0, 20))
COUNTS = np.arange(60) % 3
WEIGHTS = class_weights(SAMPLE.labels, COUNTS, PRIORS)
LABELS = np.repeat([0, 1, 2], 200)


def centres(grid):
    return np.array([(x, y) for x in grid[0] for y in grid[1]])


def log_joint(queries, sample, counts, sigma):
    """The direct sum over a learning set whose repeated rows are written out."""
    points, labels = np.repeat(sample.points, counts, axis=0), np.repeat(sample.labels, counts)
    kernel = -((queries[:, None] - points) ** 2).sum(axis=2) / (2 * sigma**2)
    sums = [logsumexp(kernel[:, labels == j], axis=1) - np.log(sum(labels == j)) for j in range(3)]
    return np.column_stack(sums) - np.log(3 * 2 * np.pi * sigma**2)


def test_the_theoretical_rule_has_the_known_values():
    mu, rates = gaussians.theoretical_rule()
    assert_allclose(mu, [1.7248, 0.2832], atol=2e-3)
    assert_allclose(rates, [0.11569, 0.05, 0.08], atol=1e-5)
    coarse = solve(PROBLEM, gaussians.true_masses(make_grid(100)))
    assert coarse.loss == pytest.approx(0.11569, abs=2e-4)
    assert_allclose(coarse.mu, mu, atol=0.02)


def test_samples_follow_the_densities_they_are_scored_under():
    sample, grid = Sample(*draw_sample(0, 0, 50_000)), make_grid(100)
    for j, masses in enumerate(3 * gaussians.true_masses(grid).T):
        points, mean = sample.points[sample.labels == j], masses @ centres(grid)
        assert_allclose(points.mean(axis=0), mean, atol=0.02)
        assert_allclose(points.var(axis=0), masses @ (centres(grid) - mean) ** 2, atol=0.03)


def test_separable_masses_equal_the_direct_sum():
    grid = make_grid(50)
    direct = np.exp(log_joint(centres(grid), SAMPLE, COUNTS, 0.4)) * (16 / 50) ** 2
    assert_allclose(GridParzen(SAMPLE.points, 0.4, grid).masses(WEIGHTS), direct, atol=1e-12)


@pytest.mark.parametrize("sigma", [0.001, 0.025, 0.125, 0.8])
def test_no_sigma_loses_mass_or_leaves_a_posterior_undefined(sigma):
    grid = make_grid(30)
    estimator = GridParzen(SAMPLE.points, sigma, grid)
    assert_allclose(estimator.masses(WEIGHTS).sum(axis=0), PRIORS)
    expected = softmax(log_joint(centres(grid), SAMPLE, COUNTS, sigma), axis=1)
    (at_points,) = joint_at(squared_distances(centres(grid), SAMPLE.points), WEIGHTS, [sigma])
    for joint in (estimator.joint(WEIGHTS), at_points):
        assert_allclose(joint / joint.sum(axis=1, keepdims=True), expected, atol=1e-9)


def test_scotts_sigma_is_scipys_factor_times_the_deviation_within_classes():
    points = SAMPLE.points[:20]
    shifted = np.vstack([points, points + 9]), np.repeat([0, 1], 20)
    variances = np.diag(gaussian_kde(points.T, "scott").covariance)
    assert scott_sigma(*shifted) == pytest.approx(np.sqrt(variances.mean()))


@pytest.mark.parametrize(
    ("method", "splits", "held_out"),
    [("cv_5", 5, 40), ("cv_10", 10, 20), ("holdout_third", 1, 67), ("holdout_half_a", 1, 100)],
)
def test_folds_and_holdouts_are_stratified_and_disjoint(method, splits, held_out):
    left_out = learning_sets(method, LABELS, np.random.default_rng(0)) == 0
    assert_array_equal(left_out.reshape(-1, 3, 200).sum(axis=2), np.full((splits, 3), held_out))
    assert left_out.sum(axis=0).max() == 1


def test_the_bootstrap_keeps_the_size_and_leaves_out_its_share():
    counts = learning_sets("bootstrap_10", LABELS, np.random.default_rng(0))
    assert counts.sum(axis=1).tolist() == [600] * 10
    assert (counts == 0).mean() == pytest.approx(0.368, abs=0.02)


def test_a_replicate_keeps_every_class_and_never_takes_a_validation_row():
    rng, counts = np.random.default_rng(0), np.array([1, 0, 2, 0, 1, 0])
    drawn = np.array([bootstrap(counts, np.repeat([0, 1, 2], 2), rng) for _ in range(50)])
    assert ((drawn > 0) == (counts > 0)).all()


def test_a_tied_vote_goes_to_the_larger_set():
    votes = np.array([[2, 0, 0, 2, 0, 0, 1], [2, 0, 0, 1, 0, 0, 1], [1, 1, 0, 1, 0, 0, 1]])
    assert winners(votes, OPTIONS).tolist() == [3, 0, 6]


@pytest.mark.parametrize(("method", "replicates"), [("bootstrap_5", 0), ("holdout_third", 3)])
def test_validation_equals_a_plain_reading_of_the_paper(method, replicates):
    experiment, grid = Experiment(0, 0, 20, [0.3, 0.6], 30), make_grid(30)
    sample, result = (
        Sample(experiment.points, experiment.labels),
        experiment.validate(method, replicates),
    )
    splits = learning_sets(method, sample.labels, experiment._rng(method))
    rates = []
    for split, counts in enumerate(splits):
        rng = experiment._rng(method, split)
        bag = [bootstrap(counts, sample.labels, rng) for _ in range(replicates)] or [counts]
        queries, labels = sample.points[counts == 0], sample.labels[counts == 0]
        votes = np.zeros((len(queries), 7))
        for t, replicate in enumerate(bag):
            masses = softmax(log_joint(centres(grid), sample, replicate, 0.6), axis=0) / 3
            mu = solve(PROBLEM, masses).mu
            assert_allclose(result.mu[split, t, 1], mu, atol=1e-4)
            joint = softmax(log_joint(queries, sample, replicate, 0.6), axis=1)
            scores = joint @ (PROBLEM.costs[0] + np.tensordot(mu, PROBLEM.costs[1:], 1)).T
            votes[np.arange(len(queries)), scores.argmin(axis=1)] += 1
        sets = OPTIONS[(votes + 0.1 * OPTIONS.sum(axis=1)).argmax(axis=1)]
        hit, size = sets[np.arange(len(sets)), labels], sets.sum(axis=1)
        error, pair, reject = (
            np.mean([event[labels == j].mean() for j in range(3)])
            for event in (~hit, hit & (size == 2), size == 3)
        )
        rates.append([error + 0.5 * pair + reject, error, pair])
    assert_allclose(result.mean_rates[1], np.mean(rates, axis=0))


def test_true_rates_agree_with_a_large_fresh_sample():
    experiment, fresh = Experiment(0, 0, 20, [0.05, 0.5], 40), Sample(*draw_sample(1, 0, 10_000))
    rules = zip(experiment.sigmas, experiment.mu, experiment.true_rates(200), strict=True)
    for sigma, mu, rates in rules:
        logs = log_joint(
            fresh.points,
            Sample(experiment.points, experiment.labels),
            np.ones(60, dtype=int),
            sigma,
        )
        decisions = PROBLEM.decide(softmax(logs, axis=1), mu)
        assert_allclose(rates, PROBLEM.costs[:, decisions, fresh.labels].mean(axis=1), atol=0.006)


def test_a_result_depends_on_neither_other_methods_nor_later_replicates():
    busy, fresh = (Experiment(0, 3, 20, [0.3, 0.6], 16) for _ in range(2))
    others = {method: busy.validate(method) for method in METHODS}
    assert not np.array_equal(others["holdout_half_a"].mu, others["holdout_half_b"].mu)
    longer, shorter = busy.validate("cv_5", 4).first(2), fresh.validate("cv_5", 2)
    assert_array_equal(longer.mu, shorter.mu)
    assert_array_equal(longer.rates, shorter.rates)
