import numpy as np
import pytest
from scipy.stats import rankdata

import setrules
from setrules.compare.folds import pooled
from setrules.curves.pooling import pooled_scores
from setrules.rules.aim import Aim, size_at
from setrules.rules.builtin.prevalence import class_shares
from setrules.rules.registry import distinct_rules, resolve_rule
from setrules.rules.scorer import scorer
from tests.scoring import labelled

NAMES = ["prevalence", "raps_tuned", "saps_tuned"]


def long_tailed(n, seed):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet(3 * 0.5 ** np.arange(1, 8), n)
    return p, rng.multinomial(1, p).argmax(axis=1)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_tuning_finds_the_smallest_sets_on_the_authors_grids(sample, level):
    rows = labelled(*sample(1000, 12))
    ranks = 1 + (rows.probabilities > rows.probabilities[np.arange(1000), rows.labels, None]).sum(1)
    free = next(k for k in range(1, 13) if np.mean(ranks <= k) > level)
    grids = {
        "raps": [{"penalty": x, "free_classes": free} for x in (0.001, 0.01, 0.1, 0.2, 0.5)],
        "saps": [{"weight": x} for x in [0.02, *np.linspace(0.05, 0.6, 12)]],
    }
    for name, grid in grids.items():
        best = min(grid, key=lambda x: size_at(scorer(resolve_rule(name, x)).scored(rows), level))
        tuned = resolve_rule(f"{name}_tuned").aimed_at(Aim(level)).fit(rows)
        assert tuned.parameters == pytest.approx(best)
        np.testing.assert_allclose(tuned.scores(rows), resolve_rule(name, best).scores(rows))


def test_tuning_follows_the_goal_and_keeps_a_given_parameter(sample):
    p, y = sample(900, 12)

    def free_classes(**goal):
        fitted = setrules.fit_rule(p, y, "raps_tuned", parameters={"penalty": 0.3}, **goal)
        assert fitted.parameters["penalty"] == 0.3
        assert fitted.expected["rows"] == 600
        return fitted.parameters["free_classes"]

    assert free_classes(coverage=0.6) < free_classes(coverage=0.95)
    assert free_classes(mean_size=2) < free_classes(mean_size=7)


def test_with_too_few_rows_a_tuned_rule_is_the_untuned_one(sample):
    p, y = sample(60)
    with pytest.warns(setrules.InputWarning, match="tuning saps_tuned. It gets weight = 0.2"):
        tuned = setrules.fit_rule(p, y, "saps_tuned", coverage=0.9)
    assert tuned.threshold == setrules.fit_rule(p, y, "saps", coverage=0.9).threshold


def test_folds_that_agree_give_the_curve_of_their_parameters(sample):
    rows = labelled(*sample(200))
    rule, half = resolve_rule("raps", keep_top=True), np.arange(200) % 2 == 0
    outcome = pooled(rows, [(rule.scores(rows), half), (rule.scores(rows), ~half)])
    assert outcome.curve.nauc == pytest.approx(scorer(rule).outcome(rows).curve.nauc)


@pytest.mark.parametrize("values", [3, 10_000])
def test_pooled_scores_are_mid_ranks_in_their_own_table(values):
    rng, half = np.random.default_rng(0), np.arange(20) % 2 == 0
    tables = np.sort(rng.integers(values, size=(2, 20, 15))).astype(float)
    tables[..., -1] = np.inf
    ranks = np.where(
        np.isinf(tables), np.inf, [2 * rankdata(x).reshape(20, 15) - 1 for x in tables]
    )
    found = pooled_scores(zip(tables.copy(), (half, ~half), strict=True), (20, 15))
    np.testing.assert_array_equal(found, [np.where(half[:, None], *x) for x in (tables, ranks)])


def test_prevalence_covers_rare_classes_better_than_lac():
    (p, y), (new, truth) = long_tailed(3000, 0), long_tailed(20_000, 1)
    rarest = {}
    for name in ("lac", "prevalence"):
        covered = setrules.fit_rule(p, y, name, coverage=0.9).predict_set(new)[range(20_000), truth]
        assert covered.mean() == pytest.approx(0.9, abs=0.02)
        rarest[name] = covered[truth == 6].mean()
    assert rarest["prevalence"] > rarest["lac"] + 0.15


def test_priors_are_equal_unless_the_counts_say_otherwise():
    np.testing.assert_allclose(class_shares(np.repeat([0, 1, 2], [9, 10, 11]), 3), 1 / 3)
    shares = class_shares(np.repeat([0, 1], [900, 100]), 3)
    np.testing.assert_allclose(shares, np.array([901, 101, 1]) / 1003)


@pytest.mark.parametrize("name", NAMES)
def test_they_are_saved_and_take_part_only_when_named(sample, tmp_path, name):
    p, y = sample(300)
    fitted = setrules.fit_rule(p, y, name, coverage=0.9)
    fitted.save(tmp_path / "rule.json")
    assert (
        setrules.load_rule(tmp_path / "rule.json").predict_set(p) == fitted.predict_set(p)
    ).all()
    assert 0.5 < setrules.compare_rules(p, y, [name], replicates=100)["rules"][name]["nauc"] < 1
    assert name not in distinct_rules()


def test_a_cut_per_class_warns_only_if_small_classes_inflate_the_sets(simulate, recwarn):
    setrules.fit_rule(*simulate(8000, 40), "lac", coverage=0.9, per_class=True)
    assert not recwarn
    p, y = simulate(8000, 200)
    few = np.concatenate([np.flatnonzero(y == label)[:10] for label in range(200)])
    noisy = 0.9 * p[few] + 0.1 * np.random.default_rng(0).dirichlet(np.ones(200), 2000)
    noisy[::15] = noisy[::15, ::-1]
    with pytest.warns(setrules.InputWarning, match="200 of the 200 classes have fewer than 45"):
        setrules.fit_rule(noisy, y[few], "lac", coverage=0.9, per_class=True)
