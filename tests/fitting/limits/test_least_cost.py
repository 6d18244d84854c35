import numpy as np
import pytest

from setrules.fitting.limits.goal import least_cost_rule
from setrules.fitting.limits.multipliers import solve
from setrules.fitting.limits.problem import pose
from setrules.fitting.limits.rule import untie
from setrules.fitting.limits.sample import CalibrationSample
from setrules.parzen.problem import make_problem, subsets
from setrules.parzen.solver import solve as solve_exactly
from setrules.rules.draws import Draws

LIMITS = [
    {"error": 0.05},
    {"mean_size": 1.4},
    {"class_error": 0.08},
    {"rejection": 0.2, "rejection_size": 2},
    {"error": 0.06, "class_error": {0: 0.02}},
    {"error": 0.05, "rejection": 0.08, "rejection_size": 3},
    {"class_error": {0: 0.1}, "mean_size": 1},
    {"mean_size": 1.6, "rejection": 0.3, "rejection_size": 2},
    {"class_error": {1: 0.03}, "mean_size": 1.4, "class_cost": 0.05},
    {
        "error": 0.08,
        "class_error": {2: 0.04},
        "mean_size": 2,
        "rejection": 0.04,
        "rejection_size": 3,
    },
]


def least_cost(probabilities, problem):
    """The optimum of the paper's general programme, with every subset listed."""
    options, limits = subsets(probabilities.shape[1]), problem.limits
    missed = (~options).astype(float)
    sizes = np.broadcast_to(options.sum(axis=1, keepdims=True), options.shape)
    per_class = np.eye(len(problem.classes)) / probabilities.mean(axis=0)
    costs = [missed, sizes, sizes >= problem.rejection_size, *(missed * row for row in per_class)]
    constraints = {
        str(index): (costs[index], limits.as_array()[index])
        for index in np.flatnonzero(np.isfinite(limits.as_array()))
    }
    general = make_problem(missed + problem.class_cost * (sizes - 1), constraints)
    return solve_exactly(general, probabilities / probabilities.sum()).loss


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_the_plugin_rule_costs_what_the_general_programme_does(simulate, limits):
    probabilities = untie(simulate(2000, 4)[0], Draws(), None)
    sample, problem = CalibrationSample(probabilities, None), pose(range(4), **limits)
    rates = sample.rates(solve(sample, problem))
    assert not rates.exceed(problem.limits).any()
    cost = rates.error + problem.class_cost * (rates.mean_size - 1)
    assert cost == pytest.approx(least_cost(probabilities, problem), rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_class_weights_stop_inside_a_tie(simulate, seed):
    probabilities = untie(simulate(1000, 2, "votes", seed)[0], Draws(), range(1000))
    sample, problem = (
        CalibrationSample(probabilities, None),
        pose("ab", class_error={"a": 0.1}, rejection=0.05),
    )
    rates = sample.rates(solve(sample, problem))
    cost = rates.error + 0.5 * (rates.mean_size - 1)
    assert cost == pytest.approx(least_cost(probabilities, problem), rel=0.01)


@pytest.mark.parametrize("limits", [{}, {"rejection": 0.3, "rejection_size": 2}], ids=str)
@pytest.mark.parametrize("labelled", [False, True])
def test_the_last_bits_of_the_posteriors_do_not_move_the_class_weights(simulate, limits, labelled):
    problem = pose(range(12), class_error=0.25, **limits)
    n_solved = 0
    for seed in range(40):
        probabilities, labels = simulate(100, 12, seed=seed)
        probabilities = untie(probabilities, Draws(), range(100))
        rounding = 1 + 1e-14 * np.random.default_rng(seed).normal(size=probabilities.shape)
        here, there = (
            solve(CalibrationSample(rows, labels if labelled else None), problem)
            for rows in (probabilities, probabilities * rounding)
        )
        assert (here is None) == (there is None)
        if here is not None:
            n_solved += 1
            np.testing.assert_allclose(there.weights, here.weights, rtol=1e-9)
    assert n_solved >= 10  # some samples cannot meet both limits


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_the_empirical_rule_meets_every_limit_on_its_own_labels(simulate, limits):
    probabilities, labels = simulate(1500, 4)
    rule = least_cost_rule(probabilities, labels, range(4), calibration="empirical", **limits)
    sets = rule.predict(probabilities)
    missed, sizes = ~sets[np.arange(1500), labels], sets.sum(axis=1)
    assert rule.expected.error == missed.mean() <= limits.get("error", 1)
    assert rule.expected.mean_size == sizes.mean() <= limits.get("mean_size", 4)
    rejected = sizes >= limits.get("rejection_size", 4)
    assert rule.expected.rejection == rejected.mean() <= limits.get("rejection", 1)
    for name, limit in rule.limits.get("class_error", {}).items():
        assert rule.expected.class_error[name] == missed[labels == int(name)].mean() <= limit


@pytest.mark.parametrize("kind", ["smooth", "votes", "overconfident"])
def test_a_binding_limit_is_used_up_despite_ties_and_zeros(simulate, kind):
    probabilities, labels = simulate(1000, 5, kind)
    for name, limit in (("error", 0.01), ("mean_size", 1.5)):
        rule = least_cost_rule(
            probabilities,
            labels,
            range(5),
            calibration="empirical",
            ids=range(1000),
            **{name: limit},
        )
        assert getattr(rule.expected, name) == limit


def test_the_plugin_ignores_the_labels(simulate):
    probabilities, labels = simulate(300, 3)
    first, second = (
        least_cost_rule(probabilities, y, "abc", class_error=0.1, calibration="plugin")
        for y in (labels, labels[::-1])
    )
    np.testing.assert_array_equal(first.prices.weights, second.prices.weights)


def test_a_thousand_classes_each_get_their_own_limit():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(1000), 4)
    scores = rng.exponential(size=(4000, 1000)) ** 4
    scores[np.arange(4000), labels] *= 1000
    probabilities = scores / scores.sum(axis=1, keepdims=True)
    rule = least_cost_rule(
        probabilities, labels, range(1000), class_error=0.25, calibration="empirical"
    )
    assert len(rule.expected.class_error) == 1000
    assert max(rule.expected.class_error.values()) == 0.25
    assert rule.expected.error > 0.24
