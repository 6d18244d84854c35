import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import setrules
from setrules.base.splits import split_off
from setrules.compare.folds import behind_maps
from setrules.rules.aim import Aim
from setrules.rules.recalibration.choice import METHODS, Recalibrator
from setrules.rules.recalibration.learning import Learner, fit_matrix, fit_temperature
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Fold
from tests.scoring import labelled

MAPS = ["temperature", "matrix", "shape", "spline", "spline+matrix"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def distorted(p):
    """Too sure, and biased towards the first class."""
    return softmax(2 * np.log(p) + np.r_[5, np.zeros(p.shape[1] - 1)], axis=1)


def coverage(sets, labels):
    return sets[np.arange(len(labels)), labels].mean()


def test_the_temperature_is_recovered_whatever_the_zeros(sample):
    p, y = sample(5000)
    sharp = softmax(4 * np.log(p), axis=1)
    assert fit_temperature(sharp, y) == pytest.approx(0.25, rel=0.05)
    sharp[:200] = np.eye(4)[0]
    assert fit_temperature(sharp, y) == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize("c", [3, 33])
def test_the_matrix_minimises_the_stated_loss(sample, c):
    n = 300
    p, y = sample(n, c)
    p = distorted(p)
    x = np.log(n / (n + 1) * p + 1 / (c * (n + 1)))

    def loss(flat):
        bias, weights = flat[:c], flat[c:].reshape(c, c) if c == 3 else np.diag(flat[c:])
        own = np.diag(weights) @ np.diag(weights)
        penalty = c / n * (bias @ bias + own) + c * (c - 1) / n * (np.sum(weights**2) - own)
        return penalty - log_softmax(x + x @ weights + bias, axis=1)[np.arange(n), y].mean()

    matrix = fit_matrix(p, y)
    found = np.r_[matrix.bias, np.ravel(matrix.weights)]
    assert loss(found) < minimize(loss, found, options={"maxiter": 20}).fun + 1e-3
    weights = np.array(matrix.weights) if c == 3 else np.diag(matrix.weights[0])
    np.testing.assert_allclose(matrix(p), softmax(x + x @ weights + matrix.bias, axis=1))


@pytest.mark.parametrize("kind", ["votes", "overconfident"])
@pytest.mark.parametrize("c", [2, 10, 40])
def test_every_map_gives_probabilities_that_do_not_depend_on_the_batch(simulate, kind, c):
    p, y = simulate(150, c, kind)
    learner = Learner(p, y)
    for name in MAPS:
        fitted = learner.fit(name)
        mapped = fitted(p)
        np.testing.assert_allclose(mapped.sum(axis=1), 1)
        assert (mapped >= 0).all()
        np.testing.assert_array_equal(np.vstack([fitted(row[None]) for row in p[:20]]), mapped[:20])
        np.testing.assert_array_equal(fitted(np.asfortranarray(p[::-1])), mapped[::-1])


def test_shape_treats_tied_classes_alike(simulate):
    p, y = simulate(300, 6, "votes")
    fitted = Learner(p, y).fit("spline")
    np.testing.assert_allclose(fitted(p[:, ::-1]), fitted(p)[:, ::-1], rtol=1e-9)


@pytest.mark.parametrize("goal", [{"coverage": 0.9}, {"mean_size": 2}, {"costs": (10, 1)}])
def test_auto_recovers_most_of_what_a_biased_model_loses(sample, goal):
    (p, y), (new, truth) = sample(3000, 6), sample(10_000, 6, seed=1)

    def cost(old, new, **options):
        sets = setrules.fit_rule(old, y, **goal, **options).predict_set(new)
        return 1 - coverage(sets, truth) + 0.1 * sets.sum(axis=1).mean()

    best = cost(p, new, recalibrate="none")
    plain = cost(distorted(p), distorted(new), recalibrate="none")
    assert cost(distorted(p), distorted(new), recalibrate="auto") - best < (plain - best) / 4


@pytest.mark.filterwarnings("ignore:No calibration row")
@pytest.mark.parametrize("method", [name for name in METHODS if name != "none"])
def test_coverage_holds_where_a_map_could_learn_its_rows_by_heart(sample, method):
    """With 34 rows for 30 classes, a cut on the map's own rows would cover far less."""
    p, y = sample(12_000, 30, concentration=20)
    covered = []
    for old in np.split(np.arange(2000, 2000 + 60 * 103), 60):
        fitted = setrules.fit_rule(p[old], y[old], "lac", coverage=0.8, recalibrate=method)
        assert fitted.expected["rows"] == 69  # so that 80% is exact
        covered.append(coverage(fitted.predict_set(p[:2000]), y[:2000]))
    assert np.mean(covered) == pytest.approx(0.8, abs=0.02)


def test_the_stronger_guarantees_hold_with_ties(simulate):
    p, y = simulate(50_000, 3, "votes")
    options = {"coverage": 0.8, "confidence": 0.9, "per_class": True, "break_ties": True}
    new, held = np.arange(3000), []
    for old in np.split(np.arange(10_000, 50_000), 80):
        fitted = setrules.fit_rule(p[old], y[old], "lac", recalibrate="matrix", ids=old, **options)
        covered = fitted.predict_set(p[new], new)[new, y[new]]
        held += [covered[y[new] == label].mean() >= 0.8 for label in range(3)]
    assert 0.85 < np.mean(held) < 0.99


@pytest.mark.parametrize("name", ["ha", "pe", "raps_tuned", "prevalence"])
@pytest.mark.parametrize("method", ["matrix", "auto"])
def test_a_folds_labels_do_not_reach_its_scores(sample, name, method):
    p, y = sample(300)
    half = np.arange(300) < 150

    def scores(labels):
        rows = labelled(distorted(p), labels)
        folds = [Fold(rows.take(~mask), rows.take(mask), mask) for mask in (half, ~half)]
        outcome = behind_maps(resolve_rule(name), rows, folds, np.ones(1), Recalibrator(method))
        assert (outcome.rows.correct == rows.correct).all()
        return outcome.by_threshold.rows.scores[half]

    np.testing.assert_array_equal(scores(y), scores(np.where(half, 0, y)))


def test_levels_that_share_a_recalibrator_get_their_own_choice(sample):
    rows, shared = labelled(*sample(300)), Recalibrator("auto")
    for own in (rows, replace(rows, labels=rows.labels[::-1])):
        for aim in (Aim(0.6), Aim(0.99), Aim()):
            assert shared.fit(own, aim) == Recalibrator("auto").fit(own, aim)


@pytest.mark.parametrize(
    ("rule", "goal"),
    [
        ("ha", {"coverage": 0.9}),
        ("pe", {"costs": (5, 1)}),
        ("pe", {"best_tradeoff": True}),
        ("saps_tuned", {"coverage": 0.9, "keep_top": True}),
        ("prevalence", {"mean_size": 2}),
        ("pe_star", {"threshold": 0.3}),
        ("local", {"coverage": 0.9}),
        ("u65", {}),
    ],
)
def test_any_rule_is_saved_with_its_map(sample, tmp_path, rule, goal):
    p, y = sample(300)
    p, given = distorted(p).astype(np.float32), {"ids": range(300), "features": p}
    fitted = setrules.fit_rule(p, y, rule, recalibrate="matrix", **goal, **given)
    fitted.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json")
    assert (loaded.name, loaded.recalibration) == (rule, "matrix")
    sets = loaded.predict_set(p.astype(np.float64), **given)
    np.testing.assert_array_equal(sets, fitted.predict_set(p, **given))
    assert not sets[np.arange(300), p.argmax(axis=1)].all()  # the bias is gone


@pytest.mark.parametrize(
    "damage",
    [{"shape": [1.0]}, {"inverse_temperature": -1.0}, {"name": "other"}, {"bias": [0.0]}],
)
def test_a_damaged_map_is_refused(sample, tmp_path, damage):
    path = tmp_path / "rule.json"
    setrules.fit_rule(*sample(300), coverage=0.9, recalibrate="matrix").save(path)
    content = json.loads(path.read_text())
    saved = content["recalibration"]
    (saved["matrix"] if "bias" in damage else saved).update(damage)
    path.write_text(json.dumps(content))
    with pytest.raises(setrules.InputError, match="'recalibration'"):
        setrules.load_rule(path)


@pytest.mark.parametrize(("n", "level"), [(89, 0.9), (120, 0.99)])
def test_with_too_few_rows_there_is_no_map_and_all_rows_set_the_cut(sample, n, level):
    p, y = sample(n)
    with pytest.warns(setrules.InputWarning, match="too few rows to spare for recalibration"):
        fitted = setrules.fit_rule(p, y, coverage=level, recalibrate="auto")
    plain = setrules.fit_rule(p, y, coverage=level)
    assert (fitted.recalibration, plain.recalibration) == ("none", None)
    assert fitted.threshold == plain.threshold


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_classes_and_a_model_that_is_always_right(method):
    y = np.arange(120)
    p = np.eye(1000, dtype=np.float32)[y]
    sets = setrules.fit_rule(p, y, coverage=0.9, recalibrate=method).predict_set(p)
    np.testing.assert_array_equal(sets, p == 1)


@pytest.mark.parametrize("wrong", ["temprature", True, ["auto"]])
def test_an_unknown_method_is_refused(sample, wrong):
    with pytest.raises(setrules.InputError, match=r"recalibration.*temperature"):
        setrules.fit_rule(*sample(100), coverage=0.9, recalibrate=wrong)


def test_compare_puts_the_map_before_every_rule(sample):
    p, y = sample(600)
    names = ["ha", "cr", "aps", "pe", "u65", "pe_star"]
    options = {"coverages": 0.9, "features": p, "replicates": 100}
    plain = setrules.compare_rules(distorted(p), y, names, **options)
    better = setrules.compare_rules(distorted(p), y, names, recalibrate="matrix", **options)
    assert better["accuracy"] == plain["accuracy"]
    before, after = plain["rules"], better["rules"]
    assert after["aps"]["same_as"] == "cr"
    assert after["u65"]["point"]["u65"] > before["u65"]["point"]["u65"]
    for name in ("ha", "cr", "pe", "pe_star"):
        assert after[name]["recalibration"] == ["matrix"] * 5
        assert after[name]["nauc"] > before[name]["nauc"]
    assert after["ha"]["calibrated"][0]["coverage"] == pytest.approx(0.9, abs=0.03)


def test_groups_and_subgroups_combine_with_it_and_names_follow_the_map(sample):
    p, y = sample(1800)
    by, groups = np.arange(1800) // 900, np.arange(1800) // 3
    options = {"coverage": 0.9, "recalibrate": "auto", "groups": groups}
    fitted = setrules.fit_rule(distorted(p), y, by=by, **options)
    assert fitted.expected["coverage"] == pytest.approx(0.9, abs=0.01)
    first = [names[0] for names in fitted.predict_classes(distorted(p), by=by)]
    assert np.mean(first == p.argmax(axis=1)) > 0.85
    with pytest.raises(setrules.InputError, match="recalibrates"):
        setrules.SetClassifier(GaussianNB(), recalibrate="auto", cv=3).fit(p, y)


@pytest.mark.parametrize("rule", ["ha", "prevalence"])
def test_the_estimator_predicts_from_the_recalibrated_posteriors(rule):
    X, y = make_classification(2000, n_classes=3, n_informative=3, random_state=0)
    biased = GaussianNB(priors=[0.98, 0.01, 0.01])
    model = setrules.SetClassifier(biased, rule, keep_top=True, recalibrate="auto").fit(X, y)
    sets = model.predict_set(X)
    assert coverage(sets, model.predict(X)) == 1
    assert np.mean(model.predict(X) == y) > model.estimator_.score(X, y) + 0.1
    np.testing.assert_array_equal(model.rule_.predict_set(model.estimator_.predict_proba(X)), sets)


def fit_certified(kind, p, y, **options):
    if kind == "limits":
        return setrules.fit_limits(p, y, error=0.15, **options)
    return setrules.fit_triage(p, y, answer_error=0.2, list_error=0.2, max_size=2, **options)


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
@pytest.mark.parametrize("kind", ["limits", "triage"])
class TestCertifiedRules:
    def test_their_limits_hold_behind_a_map_and_their_sets_shrink(self, sample, kind):
        p, y = sample(4000)
        p, broken, gains = distorted(p), [], []
        for own in np.random.default_rng(0).integers(4000, size=(15, 1500)):
            plain, mapped = (
                fit_certified(kind, p[own], y[own], recalibrate=x).check(p, y)
                for x in (None, "matrix")
            )
            broken.append(any(x["observed"] > x["level"] for x in mapped["promises"]))
            gains.append(plain["mean_size"] - mapped["mean_size"])
        assert sum(broken) <= 2
        assert np.mean(gains) > 0.1

    def test_votes_get_their_sets_again_from_a_file_and_in_float64(self, sample, kind, tmp_path):
        p, y = sample(1500)
        p, groups = np.random.default_rng(0).multinomial(10, p) / 10, np.arange(2000, 3500) // 2
        rule = fit_certified(kind, p.astype("f4"), y, recalibrate="matrix", groups=groups)
        rule.save(tmp_path / "rule.json")
        loaded = setrules.load_rule(tmp_path / "rule.json")
        assert (loaded.recalibration, loaded.expected["groups"]) == ("matrix", 500)
        rest = split_off(1500, 250, 0, groups)[1]
        assert loaded.predict_set(p[rest]).sum() / 1000 == pytest.approx(rule.expected["mean_size"])
        assert loaded.predict_classes(p) == rule.predict_classes(p.astype("f4"))

    def test_with_too_few_rows_all_of_them_certify(self, sample, kind):
        n, options = (100, {"confidence": 1 - 1e-6}) if kind == "limits" else (80, {})
        with pytest.warns(setrules.InputWarning, match="too few rows to spare"):
            rule = fit_certified(kind, *sample(n), recalibrate="matrix", **options)
        assert (rule.recalibration, rule.expected["rows"]) == ("none", n)


def test_the_estimator_for_limits_predicts_by_its_map():
    X, y = make_classification(1200, n_informative=5, n_classes=3, random_state=0)
    biased = GaussianNB(priors=[0.998, 0.001, 0.001])
    model = setrules.LimitClassifier(biased, error=0.2, recalibrate="matrix").fit(X, y)
    assert np.mean(model.predict(X) == y) > model.estimator_.score(X, y) + 0.1
