import weakref

import numpy as np
import pytest

import setrules
from setrules import InputWarning
from setrules.compare import comparison
from setrules.compare.best import p_of_being_best
from setrules.compare.evaluator import Evaluator, areas
from setrules.compare.measurer import Measurer
from setrules.curves.exact import Curve
from setrules.curves.normal_limit import influences
from setrules.fitting.threshold.cuts import mean_size_cut
from setrules.rules.builtin import pe as tuning
from setrules.rules.registry import resolve_rule
from setrules.rules.scorer import scorer
from tests.scoring import RULES, labelled, score_rows


@pytest.fixture(scope="module")
def result(sample):
    with pytest.warns(InputWarning, match="needs at least 9999 calibration rows"):
        return setrules.compare_rules(*sample(1000), coverages=[0.9999, 0.9], replicates=200)


def test_areas_are_the_curves_and_lie_in_their_intervals(sample, result):
    for name, rule in result["rules"].items():
        if "point" not in rule:
            assert name == "pe" or rule["nauc"] == setrules.curve(*sample(1000), name).nauc
            assert rule["nauc_interval"][0] < rule["nauc"] < rule["nauc_interval"][1]


def test_two_names_for_one_rule_are_ranked_once(result):
    rules = result["rules"]
    assert (rules["aps"]["same_as"], rules["aps"]["rank"]) == ("cr", rules["cr"]["rank"])
    assert "aps" not in result["best"]["rivals"]


def test_rules_are_described_at_equal_size(sample, result):
    ha = setrules.curve(*sample(1000))
    for rule in result["rules"].values():
        if point := rule.get("point"):
            assert point["ha_coverage"] == pytest.approx(ha.coverage_at_size(point["mean_size"]))
        else:
            assert rule["at_mean_size"]["mean_size"] == pytest.approx(1.25, abs=0.005)


def test_a_level_out_of_reach_leaves_the_others(sample, result):
    ha = setrules.curve(*sample(1000))
    for name in ("ha", "pe", "topk", "saps"):
        too_high, reached = result["rules"][name]["calibrated"]
        assert too_high["coverage"] is None
        assert reached["coverage"] > 0.88
        assert reached["ha_mean_size"] == pytest.approx(ha.size_at_coverage(reached["coverage"]))


def test_a_clear_winner_is_declared_and_a_near_twin_prevents_that(sample, result):
    clear = setrules.compare_rules(*sample(1000), ["topk", "ha", "chow"], replicates=200)["best"]
    assert (clear["rule"], clear["significant"], clear["rivals"]) == ("ha", True, [])
    assert not result["best_by_area"]["significant"]
    assert "topk" not in result["best_by_area"]["rivals"]


@pytest.mark.parametrize("k", [2, 8])
def test_among_equally_good_rules_a_winner_is_rarely_declared(k):
    rng = np.random.default_rng(k)
    noise = rng.normal(size=(k, k)) @ rng.normal(size=(k, 1000))
    p = np.array([p_of_being_best(a, a[:, None] + noise[:, 500:]) for a in noise[:, :500].T])
    declared = np.mean((p > 0.05).sum(axis=1) == 1)
    standard_error = np.sqrt(0.05 * 0.95 / 250)  # of 500 trials and 500 replicates
    assert declared <= 0.05 + 2 * standard_error
    assert np.mean(p[:, 0] <= 0.05) <= 0.025 + 2 * standard_error


def test_no_row_is_scored_with_a_lambda_that_it_helped_to_tune(sample, monkeypatch):
    p, labels = sample(100)
    tuned = []

    def next_lambda(rows, _):
        tuned.append(np.isin(p[:, 0], rows[:, 0]))
        return -float(len(tuned))

    monkeypatch.setattr(tuning, "best_lambda", next_lambda)
    pe = Measurer(rows=labelled(p, labels)).evaluator.outcome(resolve_rule("pe"))
    assert (np.sum(tuned, axis=0) == 4).all()
    for lam, seen in zip(pe.tuned["lambdas"], tuned, strict=True):
        own = score_rows(RULES["pe"].with_parameters(lam=lam), p[~seen], labels[~seen])
        np.testing.assert_array_equal(pe.unaligned.scores[~seen], own.scores)


@pytest.mark.parametrize("lambdas, slack", [([-1] * 5, 1e-12), ([-np.inf, -0.3] * 3, 0.002)])
def test_pooling_folds_does_not_handicap_pe(sample, monkeypatch, lambdas, slack):
    p, labels = sample(2000, 10, concentration=0.1)
    given = iter(lambdas)
    monkeypatch.setattr(tuning, "best_lambda", lambda *_: next(given))
    pooled = setrules.compare_rules(p, labels, ["pe"], replicates=100)["rules"]["pe"]["nauc"]
    alone = [setrules.curve(p, labels, "pe", parameters={"lam": lam}).nauc for lam in lambdas]
    assert min(alone) - slack <= pooled <= max(alone) + slack


@pytest.mark.parametrize("kind", ["smooth", "votes"])
@pytest.mark.parametrize("name", ["chow", "ha", "lc", "raps"])
def test_sets_within_a_mean_size_are_cut_among_all_classes(simulate, name, kind):
    evaluator = Evaluator(labelled(*simulate(50, 60, kind)), lambda _: [])
    outcome, draws = evaluator.outcome(RULES[name]), np.linspace(0.01, 0.99, 50)
    for size in (1, 1.25, 4):
        kept = mean_size_cut(outcome.rows.scores, size, True).keeps(outcome.rows.scores, draws)
        assert (evaluator.sets_within(outcome, size, draws).sizes == kept.sum(axis=1)).all()


def test_a_measured_outcome_is_freed_at_once(sample):
    outcome = scorer(RULES["ha"]).outcome(labelled(*sample(20)))
    areas(outcome)
    reference = weakref.ref(outcome)
    del outcome
    assert reference() is None


def test_with_two_classes_the_same_curve_is_not_a_contest(sample):
    best = setrules.compare_rules(*sample(300, 2), ["ha", "cr", "lc"], replicates=100)["best"]
    assert (best["significant"], best["rivals"]) == (False, [])
    assert "have the same area" in best["verdict"]


def test_without_errors_the_areas_are_undefined_and_with_few_there_is_no_test(sample):
    p, labels = sample(30)
    perfect = setrules.compare_rules(p, p.argmax(axis=1), replicates=100)
    assert perfect["rules"]["ha"]["nauc"] is None
    assert "makes no error" in perfect["best"]["verdict"]
    few = setrules.compare_rules(p, labels, ["ha", "topk"], replicates=100)["best"]
    assert (few["significant"], few["p"]) == (False, None)


@pytest.mark.parametrize("rule", ["ha", "topk", "chow", "lac", "saps"])
def test_a_rows_influence_is_what_one_more_copy_of_it_does(sample, rule):
    p, labels = sample(30)
    rng = np.random.default_rng(0)
    p, ids = rng.multinomial(10, p) / 10, np.arange(30)

    def scored(rows):
        return score_rows(RULES[rule], p[rows], labels[rows], ids[rows])

    copies = np.tile(np.arange(30), 100)
    areas = np.array([Curve(scored(np.r_[copies, row])).nauc for row in range(30)])
    change = (areas - Curve(scored(copies)).nauc) * len(copies)
    np.testing.assert_allclose(influences(scored(slice(None))), change, atol=0.02)


def test_large_tables_get_the_intervals_and_verdict_of_the_bootstrap(sample, monkeypatch):
    arguments = (
        *sample(1000),
        ["ha", "lc", "topk", "aps_random", "setrules.rules.builtin.papers.lc"],
    )
    resampled = setrules.compare_rules(*arguments)
    monkeypatch.setattr(comparison, "MOST_RESAMPLED_CELLS", 0)
    limit = setrules.compare_rules(*arguments)
    assert limit["method"] != resampled["method"]
    assert limit["best"]["rivals"] == resampled["best"]["rivals"]
    for name, rule in limit["rules"].items():
        ends = resampled["rules"][name]["nauc_interval"]
        assert rule["nauc_interval"] == pytest.approx(ends, abs=0.1 * np.ptp(ends))
