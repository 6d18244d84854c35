import numpy as np
import pytest
from scipy.stats import binom

from setrules.base.binomial import allowed_count, rows_needed
from setrules.base.errors import InputError
from setrules.fitting.limits import certificate
from setrules.fitting.limits.bounds import mean_size_is_within
from setrules.fitting.limits.goal import least_cost_rule
from setrules.fitting.limits.path import rules_to_test
from setrules.fitting.limits.problem import pose
from setrules.fitting.limits.rule import untie
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.solvers import calibrator
from setrules.rules.draws import Draws

RISK = 0.1


def true_rates(simulate, kind, classes, problem, draws, rows=1500, calibration="certified"):
    """Rules fitted on draws from a finite population, on which their rates are known exactly."""
    probabilities, labels = simulate(6000, classes, kind)
    population = CalibrationSample(untie(probabilities, Draws(), range(6000)), labels)
    rng, found = np.random.default_rng(1), []
    for seed in range(draws):
        drawn = rng.integers(6000, size=rows)
        sample = population.probabilities[drawn], labels[drawn]
        if prices := calibrator(*sample, calibration, 1 - RISK, seed)(problem):
            found.append(population.rates(prices))
    return found, sum(rates.exceed(problem.limits).any() for rates in found)


@pytest.mark.parametrize("kind", ["smooth", "votes", "overconfident"])
def test_one_error_limit_holds_at_its_confidence_and_is_tight(simulate, kind):
    found, broken = true_rates(simulate, kind, 5, pose(range(5), error=0.01), 400)
    exact_risk = binom.cdf(allowed_count(1500, 0.01, RISK), 1500, 0.01)
    assert 0.6 * RISK < exact_risk <= RISK
    assert binom.ppf(0.001, 400, exact_risk) <= broken <= binom.ppf(0.999, 400, exact_risk)
    assert len(found) == 400
    assert np.mean([rates.error for rates in found]) > 0.006


@pytest.mark.parametrize("kind", ["smooth", "votes", "overconfident"])
@pytest.mark.parametrize(
    ("classes", "limits", "rate", "at_least"),
    [
        (4, {"class_error": 0.1}, lambda rates: rates.class_error.max(), 0.075),
        (4, {"error": 0.08, "class_error": {0: 0.05}}, lambda rates: rates.error, 0.045),
        (5, {"mean_size": 1.5}, lambda rates: rates.mean_size, 1.42),
        (2, {"rejection": 0.2}, lambda rates: rates.rejection, 0.16),
        (5, {"error": 0.1, "mean_size": 3.5, "rejection": 0.3}, lambda rates: rates.error, 0.075),
        (5, {"error": 0.1, "mean_size": 3.5}, lambda rates: rates.error, 0.08),
        (3, {"class_error": {0: 0.1}, "mean_size": 2.5}, lambda rates: rates.class_error[0], 0.06),
    ],
    ids=["classes", "errors", "size", "rejection", "several", "error and size", "class and size"],
)
def test_all_limits_hold_together_without_much_waste(
    simulate, kind, classes, limits, rate, at_least
):
    found, broken = true_rates(simulate, kind, classes, pose(range(classes), **limits), 60)
    assert broken <= binom.ppf(0.99, 60, RISK)
    assert len(found) >= 57
    assert np.mean([rate(rates) for rates in found]) > at_least


@pytest.mark.parametrize("limits", [{"mean_size": 2.5}, {"rejection": 0.5, "error": 0.1}], ids=str)
def test_the_rows_that_test_a_path_do_not_change_it(simulate, monkeypatch, limits):
    paths = []

    def recorded(*arguments):
        path = list(rules_to_test(*arguments))
        paths.append([(*prices.weights, prices.rejection_price) for prices in path])
        return path

    monkeypatch.setattr(certificate, "rules_to_test", recorded)
    probabilities, labels = simulate(900, 3)
    _, testing = certificate.split_rows(900, seed=0)
    other_probabilities, other_labels = probabilities.copy(), labels.copy()
    other_probabilities[testing] = simulate(600, 3, seed=1)[0]
    other_labels[testing] = np.repeat([0, 1, 2], [450, 100, 50])
    for rows in ((probabilities, labels), (other_probabilities, other_labels)):
        certificate.certify(*rows, RISK, 0, pose("abc", class_error=0.15, **limits))
    assert len(paths[0]) > 10
    assert paths[0] == paths[1]


@pytest.mark.parametrize("classes", [2, 3, 30])
def test_the_largest_certified_sets_keep_to_their_mean_size(simulate, classes):
    found, broken = true_rates(simulate, "smooth", classes, pose(range(classes), mean_size=1.3), 60)
    assert len(found) == 60
    assert broken <= binom.ppf(0.99, 60, RISK)
    assert np.mean([rates.mean_size for rates in found]) > 1.26


def test_limits_just_out_of_reach_are_rarely_certified(simulate):
    probabilities, labels = simulate(6000, 5)
    best = least_cost_rule(probabilities, labels, range(5), error=0.1, calibration="empirical")
    problem = pose(range(5), error=0.099, mean_size=best.expected.mean_size - 0.001)
    certified, _ = true_rates(simulate, "smooth", 5, problem, 200)
    empirical, _ = true_rates(simulate, "smooth", 5, problem, 200, calibration="empirical")
    assert len(certified) <= RISK * 200 < len(empirical)


def test_the_empirical_rule_breaks_its_limit_about_half_the_time(simulate):
    problem = pose(range(5), error=0.1)
    _, broken = true_rates(simulate, "smooth", 5, problem, 200, calibration="empirical")
    assert 75 < broken < 125


@pytest.mark.parametrize("variance", [0.0, 0.3, 50.0])
@pytest.mark.parametrize("large", [3, 100])
def test_rare_large_sets_do_not_fool_the_test_of_the_mean_size(variance, large):
    # The true mean is at the limit, but at size 100 most samples hold no large set at all.
    sizes = np.where(np.random.default_rng(0).random((500, 200)) < 0.2 / (large - 1), large, 1)
    assert np.mean([mean_size_is_within(row, 1.2, large, variance, 0.05) for row in sizes]) <= 0.05


@pytest.mark.parametrize(("limit", "risk"), [(0.05, 0.05), (0.01, 0.1), (0.5, 0.3), (0.2, 1e-5)])
def test_the_binomial_bounds_match_the_distribution(limit, risk):
    needed = rows_needed(limit, risk)
    assert (allowed_count(needed - 1, limit, risk), allowed_count(needed, limit, risk)) == (-1, 0)
    count = allowed_count(777, limit, risk)
    assert binom.cdf(count, 777, limit) <= risk < binom.cdf(count + 1, 777, limit)


@pytest.mark.parametrize(
    ("limits", "needed"), [({}, 59), ({"mean_size": 3}, 72), ({"rejection": 0.9}, 89)]
)
def test_too_few_rows_are_refused_with_the_number_that_is_enough(simulate, limits, needed):
    probabilities, labels = simulate(needed, 3)
    with pytest.raises(InputError, match=f"{needed} are needed and there are {needed - 1}"):
        least_cost_rule(probabilities[1:], labels[1:], "abc", error=0.05, **limits)
    assert least_cost_rule(probabilities, labels, "abc", error=0.05, **limits).rows == needed


def test_a_class_with_too_few_rows_is_named(simulate):
    probabilities, labels = simulate(400, 3)
    with pytest.raises(InputError, match="'c' needs 39 and has 0"):
        least_cost_rule(probabilities, labels % 2, "abc", class_error=0.1)
    with pytest.raises(InputError, match="none of 'c'"):
        least_cost_rule(probabilities, labels % 2, "abc", class_error=0.1, calibration="empirical")


def test_limits_that_hold_by_construction_need_no_evidence(simulate):
    probabilities, labels = simulate(300, 4)
    assert (
        least_cost_rule(probabilities[:5], labels[:5], "abcd", mean_size=1).prices.largest_size()
        == 1
    )
    rule = least_cost_rule(probabilities, labels, "abcd", error=0.1, rejection=0)
    assert not rule.predict(np.full((1, 4), 0.25)).all()
