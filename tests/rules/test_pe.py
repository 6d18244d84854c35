import numpy as np
import pytest

from setrules.curves.exact import Curve
from setrules.curves.points import REFINED_THRESHOLDS, PointCurve
from setrules.curves.ranking import sort_rows
from setrules.rules.builtin import pe_star
from setrules.rules.builtin.pe import best_lambda, pe_rows
from setrules.rules.equivalence import equivalence


def sorted_rows(n, seed):
    rng = np.random.default_rng(seed)
    p = sort_rows(rng.dirichlet(np.full(5, 0.4), n))
    return p, rng.multinomial(1, p).argmax(axis=1) + 1


def test_largest_lambdas_of_a_known_row():
    p = np.array([0.5, 0.3, 0.15, 0.05])
    limits = pe_star.largest_lambda(p[:-1], p[1:], np.full(3, 0.4), tolerance=1e-12)
    assert limits == pytest.approx([-1.26954511724, -0.256384107928, 0.091333714315], abs=1e-10)


@pytest.mark.parametrize("t", [1e-30, 1e-6, 0.01, 0.5, 0.99, 1 - 1e-6])
@pytest.mark.parametrize("sharpness", [1, 8, 60])
def test_the_largest_lambda_is_where_e_passes_the_threshold(t, sharpness):
    p = sorted_rows(300, seed=5)[0] ** sharpness
    p[:20, -1] = 0
    p /= p.sum(axis=1, keepdims=True)
    x, y = p[:, :-1].ravel(), p[:, 1:].ravel()
    limits = pe_star.largest_lambda(x, y, np.full(len(x), t))
    x, y, limits = (values[np.isfinite(limits)] for values in (x, y, limits))
    assert limits.size
    assert (equivalence(x, y, limits) <= t).all()
    assert (equivalence(x, y, limits + 2e-6) > t).all()


def test_a_class_of_posterior_zero_is_covered_at_threshold_zero():
    p, t = np.array([[0.7, 0.3, 0.0]]), np.zeros(1)
    lam = pe_star.choose_lambda(*pe_star.lambda_interval(p, np.array([3]), t), "cover")
    lowest = pe_star.largest_lambda(p[:, 1], p[:, 2], t) + 2e-6
    assert pe_star.set_sizes(p, lam, t) == pe_star.set_sizes(p, lowest, t) == 3


def test_a_row_with_no_feasible_lambda_is_covered_or_takes_the_lowest():
    p, t = np.array([[0.6, 0.2, 0.15, 0.05]]), np.array([0.5])
    lower, upper = pe_star.lambda_interval(p, np.array([3]), t)
    assert lower >= upper
    assert pe_star.set_sizes(p, pe_star.choose_lambda(lower, upper, "cover"), t) == 4
    assert pe_star.choose_lambda(lower, upper, "lowest") == -10


@pytest.mark.parametrize("t", [0.02, 0.3, 0.9])
def test_a_feasible_lambda_selects_exactly_the_needed_classes(t):
    p, ranks = sorted_rows(300, seed=0)
    thresholds = np.full(len(p), t)
    lower, upper = pe_star.lambda_interval(p, ranks, thresholds)
    sizes = pe_star.set_sizes(p, pe_star.choose_lambda(lower, upper, "cover"), thresholds)
    np.testing.assert_array_equal(sizes == ranks, lower < upper)
    for lam in np.linspace(-10, 10, 41):
        exact = pe_star.set_sizes(p, np.full(len(p), lam), thresholds) == ranks
        assert (lower < upper)[exact].all()


def test_sizes_follow_equation_42_with_the_neighbours_lambda():
    (p, _), (neighbour_p, neighbour_ranks) = sorted_rows(200, seed=1), sorted_rows(200, seed=2)
    thresholds = np.array([0, 1e-6, 0.1, 0.5, 0.99, 1])
    found = pe_star.pe_star_sizes(p, neighbour_p, neighbour_ranks, thresholds, ("cover", "lowest"))
    for policy, sizes in found.items():
        for t, at_t in zip(thresholds, sizes, strict=True):
            ends = pe_star.lambda_interval(neighbour_p, neighbour_ranks, np.full(len(p), t))
            lam = pe_star.choose_lambda(*ends, policy)
            stops = equivalence(p[:, :-1], p[:, 1:], lam[:, None]) <= t
            np.testing.assert_array_equal(at_t, np.where(stops.any(1), stops.argmax(1) + 1, 5))


def test_sets_of_many_classes_stop_at_the_first_gap():
    rng = np.random.default_rng(0)
    p = sort_rows(rng.dirichlet(np.ones(300), 2000).round(5))
    lam = rng.uniform(-3, 3, len(p))
    ambiguities = equivalence(p[:, :-1], p[:, 1:], lam[:, None])
    t = np.minimum.accumulate(ambiguities, axis=1)[np.arange(len(p)), rng.integers(299, size=2000)]
    t[::2] = np.nextafter(t[::2], 0)
    stops = ambiguities <= t[:, None]
    expected = np.where(stops.any(axis=1), stops.argmax(axis=1) + 1, 300)
    assert len(set(expected)) > 200
    np.testing.assert_array_equal(pe_star.set_sizes(p, lam, t), expected)


def test_operating_points_of_a_nested_rule_give_its_areas():
    exact = Curve(pe_rows(*sorted_rows(2000, seed=3), -1.0))
    t = REFINED_THRESHOLDS
    points = PointCurve(t, exact.mean_size_at(t), exact.coverage_at(t), 5, exact.accuracy)
    assert points.nauc_grid == pytest.approx(exact.nauc_grid)
    assert points.nauc == pytest.approx(exact.nauc, abs=1e-3)
    assert points.nauc_threshold == pytest.approx(exact.nauc_threshold, abs=1e-3)


def test_the_chosen_lambda_is_as_good_as_a_fine_sweep():
    p, ranks = sorted_rows(1500, seed=4)
    p = p**3 / (p**3).sum(axis=1, keepdims=True)
    lambdas = np.r_[best_lambda(p, ranks - 1), -np.inf, np.arange(-30, 31) / 10]
    chosen, *others = (Curve(pe_rows(p, ranks, lam)).nauc for lam in lambdas)
    assert chosen >= max(others) - 5e-4
    assert best_lambda(p, np.zeros(len(p), dtype=int)) == -np.inf
