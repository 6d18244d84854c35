import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from setrules import ParzenClassifier
from setrules.parzen.densities import class_weights, joint_at, squared_distances
from setrules.parzen.resampling import bootstrap, learning_sets
from setrules.parzen.solver import solve
from setrules.study.simulation.experiment import METHODS, Experiment
from setrules.study.simulation.gaussians import DEFAULT, Scenario
from setrules.study.simulation.grid import GridParzen

OPTIONS, PRIORS, PROBLEM = DEFAULT.options, DEFAULT.priors, DEFAULT.problem
TILTED = Scenario([[20, 0], [23, 1]], [[[4, 1.5], [1.5, 1]], [[1, -0.5], [-0.5, 2]]], 0.02, 0.1)
SAMPLE = DEFAULT.sample(0, 0, 20)
COUNTS = np.arange(60) % 3
WEIGHTS = class_weights(SAMPLE.labels, COUNTS, PRIORS)


def centres(grid):
    return np.array([(x, y) for x in grid[0] for y in grid[1]])


def log_joint(queries, sample, counts, sigma):
    """The direct sum over a learning set whose repeated rows are written out."""
    points, labels = np.repeat(sample.points, counts, axis=0), np.repeat(sample.labels, counts)
    kernel = -((queries[:, None] - points) ** 2).sum(axis=2) / (2 * sigma**2)
    sums = [logsumexp(kernel[:, labels == j], axis=1) - np.log(sum(labels == j)) for j in range(3)]
    return np.column_stack(sums) - np.log(3 * 2 * np.pi * sigma**2)


def test_the_theoretical_rule_has_the_known_values():
    mu, rates, rejection = DEFAULT.theoretical_rule()
    assert DEFAULT.bounds.tolist() == [[-8, 8], [-7, 9]]
    assert rejection == pytest.approx(0.02569, abs=1e-5)
    assert_allclose(mu, [1.7248, 0.2832], atol=2e-3)
    assert_allclose(rates, [0.11569, 0.05, 0.08], atol=1e-5)
    coarse = solve(PROBLEM, DEFAULT.masses(DEFAULT.grid(100)))
    assert coarse.loss == pytest.approx(0.11569, abs=2e-4)
    assert_allclose(coarse.mu, mu, atol=0.02)


@pytest.mark.parametrize("scenario", [DEFAULT, TILTED])
def test_samples_and_masses_have_the_given_means_and_covariances(scenario):
    sample, grid = scenario.sample(0, 0, 100_000), scenario.grid(100)
    for j, masses in enumerate(scenario.masses(grid).T):
        for points, weights in ((sample.points[sample.labels == j], None), (centres(grid), masses)):
            assert_allclose(np.average(points, 0, weights), scenario.means[j], atol=0.02)
            covariance = np.cov(points.T, aweights=weights, ddof=0)
            assert_allclose(covariance, scenario.covariances[j], atol=0.04)


def test_two_classes_have_chows_rule_in_closed_form():
    """Means 0 and 2 on a line: rejecting within t of the border leaves an error of Phi(-1 - t)."""
    theory = Scenario([[0, 0], [2, 0]], [np.eye(2).tolist()] * 2, 0.05, 0.1).theoretical_rule()
    t = -norm.ppf(0.05) - 1
    assert theory.rejection == pytest.approx(norm.cdf(t - 1) - 0.05, abs=2e-4)
    assert theory.mu[0] == pytest.approx(np.exp(2 * t), rel=0.03)


def test_the_estimator_without_a_grid_agrees_with_the_simulation():
    experiment = Experiment(DEFAULT, 0, 0, 200, [0.175, 0.375, 0.625], 100)
    validation, sample = experiment.validate("cv_5"), experiment.sample
    sets = learning_sets("cv", 5, sample.labels, experiment._rng("cv_5"))
    folds = [(np.flatnonzero(counts), np.flatnonzero(counts == 0)) for counts in sets]
    model = ParzenClassifier(sigmas=experiment.sigmas, cv=folds, standardise=False).fit(*sample)
    kappas = validation.kappas(PROBLEM)
    assert_allclose(model.kappas_, kappas, atol=0.006)
    assert_allclose(model.mu_, experiment.mu[model.kappas_.argmin()], atol=0.1)
    assert_allclose(model.median_mu_, validation.median_mu, atol=0.1)


def test_separable_masses_equal_the_direct_sum():
    grid = DEFAULT.grid(50)
    direct = np.exp(log_joint(centres(grid), SAMPLE, COUNTS, 0.4)) * (16 / 50) ** 2
    (masses,) = GridParzen(SAMPLE.points, 0.4, grid).masses([WEIGHTS])
    assert_allclose(masses, direct, atol=1e-12)


@pytest.mark.parametrize("sigma", [0.001, 0.025, 0.125, 0.8])
def test_no_sigma_loses_mass_or_leaves_a_posterior_undefined(sigma):
    grid = DEFAULT.grid(30)
    estimator = GridParzen(SAMPLE.points, sigma, grid)
    assert_allclose(next(estimator.masses([WEIGHTS])).sum(axis=0), PRIORS)
    expected = softmax(log_joint(centres(grid), SAMPLE, COUNTS, sigma), axis=1)
    (at_points,) = joint_at(squared_distances(centres(grid), SAMPLE.points), WEIGHTS, [sigma])
    for joint in (estimator.joint(WEIGHTS), at_points):
        assert_allclose(joint / joint.sum(axis=1, keepdims=True), expected, atol=1e-9)


@pytest.mark.parametrize(("method", "replicates"), [("bootstrap_5", 0), ("holdout_third", 3)])
def test_validation_equals_a_plain_reading_of_the_paper(method, replicates):
    experiment, grid = Experiment(DEFAULT, 0, 0, 20, [0.3, 0.6], 30), DEFAULT.grid(30)
    sample, result = experiment.sample, experiment.validate(method, replicates)
    splits = learning_sets(*METHODS[method], sample.labels, experiment._rng(method))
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
    experiment, fresh = Experiment(DEFAULT, 0, 0, 20, [0.05, 0.5], 40), DEFAULT.sample(1, 0, 10_000)
    rules = zip(experiment.sigmas, experiment.mu, experiment.true_rates(200), strict=True)
    for sigma, mu, rates in rules:
        logs = log_joint(fresh.points, experiment.sample, np.ones(60, dtype=int), sigma)
        decisions = PROBLEM.decide(softmax(logs, axis=1), mu)
        assert_allclose(rates, PROBLEM.costs[:, decisions, fresh.labels].mean(axis=1), atol=0.006)


def test_a_result_depends_on_neither_other_methods_nor_later_replicates():
    busy, fresh = (Experiment(DEFAULT, 0, 3, 20, [0.3, 0.6], 16) for _ in range(2))
    others = {method: busy.validate(method) for method in METHODS}
    assert not np.array_equal(others["holdout_half_a"].mu, others["holdout_half_b"].mu)
    longer, shorter = busy.validate("cv_5", 4).first(2), fresh.validate("cv_5", 2)
    assert_array_equal(longer.mu, shorter.mu)
    assert_array_equal(longer.rates, shorter.rates)
