import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmarks.whole_programme import solve_whole_programme
from setrules.base.errors import InputError
from setrules.parzen.cutting_planes import InfeasibleError, find_saddle_point
from setrules.parzen.oracle import CellOracle
from setrules.parzen.problem import make_problem, selective_problem, subsets
from setrules.parzen.solver import solve, solve_near

OPTIONS = subsets(3)
POSTERIORS = [
    [0.95, 0.04, 0.01],
    [0.02, 0.90, 0.08],
    [0.60, 0.35, 0.05],
    [0.10, 0.20, 0.70],
    [0.40, 0.30, 0.30],
]
MASSES = np.array([0.4, 0.3, 0.1, 0.1, 0.1])[:, None] * POSTERIORS


def rates_of(problem, masses, probabilities):
    return np.einsum("kij,ni,nj->k", problem.costs, probabilities, masses)


def random_case(seed, cells, constraints, ties):
    """Signed costs. With `ties`, costs and masses are small integers, zeros included."""
    rng = np.random.default_rng(seed)
    classes, options = rng.integers(1, 5), rng.integers(1, 8)
    if ties:
        costs = rng.integers(-1, 3, (1 + constraints, options, classes)).astype(float)
        masses = rng.integers(0, 3, (cells, classes)).astype(float)
        masses[0, 0] += 1
    else:
        costs = rng.normal(size=(1 + constraints, options, classes))
        masses = rng.gamma(0.5, size=(cells, classes))
    masses /= masses.sum()
    some_rule = np.eye(options)[rng.integers(options, size=cells)]
    limits = np.einsum("kij,ni,nj->k", costs[1:], some_rule, masses)
    limits += rng.choice([-0.3, 0, 0, 0.1], constraints)
    named = {f"c{k}": (costs[1 + k], limits[k]) for k in range(constraints)}
    return make_problem(costs[0], named), masses


def only(problem, names):
    kept = [problem.names.index(name) for name in names]
    named = {problem.names[k]: (problem.costs[1 + k], problem.limits[k]) for k in kept}
    return make_problem(problem.costs[0], named)


def test_five_cells_have_the_known_multipliers_loss_and_lottery():
    solution = solve(selective_problem(OPTIONS, 0.10, 0.05), MASSES)
    assert_allclose(solution.mu, [3 / 2, 8 / 19])
    assert solution.loss == pytest.approx(87 / 380)
    assert_allclose(solution.values, [0.10, 0.05])
    assert_allclose(solution.probabilities[2], [33 / 76, 0, 0, 10 / 19, 0, 0, 3 / 76], atol=1e-12)
    assert solution.gap < 1e-12


def test_no_plain_choice_in_the_tied_cell_is_both_feasible_and_optimal():
    problem = selective_problem(OPTIONS, 0.10, 0.05)
    decisions = problem.decide(MASSES, np.array([3 / 2, 8 / 19]))
    for option in (0, 3, 6):
        decisions[2] = option
        loss, *values = problem.rates(decisions, MASSES)
        assert (values > problem.limits).any() or loss > 87 / 380 + 0.01


def test_slack_limits_have_zero_multipliers():
    solution = solve(selective_problem(OPTIONS, 0.2, 0.1), MASSES)
    assert solution.mu.tolist() == [0, 0]
    assert solution.loss == pytest.approx(0.18)


@pytest.mark.parametrize(
    ("max_error", "message"),
    [
        (0.01, r"meets error <= 0.01\. "),  # even a pair in every cell errs by 0.055
        (0.10, "meets error <= 0.1 and indistinctness <= 0.05 at once"),
    ],
)
def test_without_rejection_the_error_names_the_limits_in_conflict(max_error, message):
    with pytest.raises(InfeasibleError, match=message) as caught:
        solve(selective_problem(OPTIONS[:-1], max_error, 0.05), MASSES)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_huge_multiplier_is_not_taken_for_infeasibility():
    problem = make_problem([[0, 0], [1, 1]], {"error": ([[0, 1], [0, 0]], 5e-8)})
    solution = solve(problem, [[1 - 1e-7, 1e-7]])
    assert solution.mu == pytest.approx([1e7], rel=1e-4)
    assert solution.loss == pytest.approx(0.5)


@pytest.mark.parametrize(("loss_unit", "error_unit"), [(1e9, 1e-9), (1e-12, 1e6)])
def test_the_units_of_the_costs_do_not_matter(loss_unit, error_unit):
    loss, error, indistinct = selective_problem(OPTIONS, 0.10, 0.05).costs
    limits = {"error": (error * error_unit, 0.1 * error_unit), "pairs": (indistinct, 0.05)}
    solution = solve(make_problem(loss * loss_unit, limits), MASSES)
    assert_allclose(solution.loss, 87 / 380 * loss_unit)
    assert_allclose(solution.mu, [1.5 * loss_unit / error_unit, 8 / 19 * loss_unit])


@given(st.integers(0, 2**32), st.sampled_from([1, 4, 30, 600]), st.integers(0, 4), st.booleans())
def test_the_solver_equals_the_whole_linear_programme(seed, cells, constraints, ties):
    problem, masses = random_case(seed, cells, constraints, ties)
    reference = solve_whole_programme(problem, masses)
    if reference is None:
        with pytest.raises(InfeasibleError) as caught:
            solve(problem, masses)
        names = set(caught.value.names)
        assert solve_whole_programme(only(problem, names), masses) is None
        assert all(solve_whole_programme(only(problem, names - {n}), masses) for n in names)
        return
    solution = solve(problem, masses)
    assert solution.loss == pytest.approx(reference[0], abs=1e-7)
    assert solution.probabilities.min() >= 0
    assert_allclose(solution.probabilities.sum(axis=1), 1)
    rates = rates_of(problem, masses, solution.probabilities)
    assert_allclose(rates, [solution.loss, *solution.values], atol=1e-12)
    assert (solution.values <= problem.limits + 1e-9).all()
    dual = problem.kappa(problem.rates(problem.decide(masses, solution.mu), masses), solution.mu)
    assert solution.loss - dual <= solution.gap + 1e-11 <= 1e-8


def test_screening_changes_no_answer_of_the_oracle():
    rng = np.random.default_rng(0)
    masses = rng.dirichlet([0.5] * 3, 5000) / 5000
    problem = selective_problem(OPTIONS, 0.1, 0.05)
    oracle, mu = CellOracle(problem, masses, 0.1), np.array([2.0, 0.4])
    for call in range(200):
        mu = np.abs(mu + rng.normal(size=2) * 10 ** rng.uniform(-3, -0.5))
        loss, values = oracle(mu)
        decisions = problem.decide(masses, mu)
        assert_allclose([loss, *values], problem.rates(decisions, masses), atol=1e-13)
        assert (oracle.rule(call).argmax(axis=1) == decisions).all()


@pytest.mark.parametrize("guess", [(0, 0), (1.5, 0.3), (40, 9)])
def test_a_warm_start_ends_at_the_same_multipliers(guess):
    masses = np.random.default_rng(1).dirichlet([0.3] * 3, 3000) / 3000
    problem = selective_problem(OPTIONS, 0.1, 0.05)
    warm = solve_near(problem, masses, np.array(guess, dtype=float))
    assert_allclose(warm, solve(problem, masses).mu, atol=1e-4)


def test_the_loop_needs_only_an_oracle():
    answers = []

    def oracle(mu):  # minimise (1 - x)^2 with x <= 0.25
        answers.append(x := np.clip(1 - mu / 2, 0, 1))
        return float((1 - x[0]) ** 2), x

    saddle = find_saddle_point(oracle, np.array([0.25]), ["x"], worst_loss=1)
    assert saddle.mu == pytest.approx([1.5], abs=1e-4)
    mixed = saddle.weights @ np.array(answers)[saddle.calls]
    assert mixed == pytest.approx([0.25])


@pytest.mark.parametrize(
    ("loss", "constraints", "masses", "message"),
    [
        ([0, 1], {}, [[0.5, 0.5]], "a row per option"),
        ([[0, np.nan]], {}, [[0.5, 0.5]], "finite"),
        ([[0, 1]], {"size": ([[1]], 1)}, [[0.5, 0.5]], "'size' have shape"),
        ([[0, 1]], {"size": ([[1, 1]], np.nan)}, [[0.5, 0.5]], "'size' must be finite"),
        ([[0, 1]], {}, [[1.0]], r"expected \(cells, 2\)"),
        ([[0, 1]], {}, [[1.5, -0.5]], "negative"),
        ([[0, 1]], {}, [[np.nan, 1]], "must be numbers"),
        ([[0, 1]], {}, [[1, 1]], "sum to 1, not to 2"),
    ],
)
def test_bad_input_names_its_cause(loss, constraints, masses, message):
    with pytest.raises(InputError, match=message):
        solve(make_problem(loss, constraints), masses)
