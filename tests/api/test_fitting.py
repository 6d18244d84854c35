import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from crepes import ConformalClassifier
from crepes.extras import hinge
from mapie.classification import SplitConformalClassifier
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import setrules
from setrules import InputError, InputWarning
from setrules.rules.builtin import pe as tuning
from setrules.rules.builtin.papers import lc
from tests.scoring import RULES

pytestmark = pytest.mark.filterwarnings("ignore:The cut falls in a large tie")
SAVED = Path(__file__).parents[1] / "promises/release_1/rules"


def goal_for(rule):
    return {} if not RULES[rule].has_threshold else {"coverage": 0.9, "break_ties": True}


@pytest.mark.parametrize("level", [0.8, 0.9, 0.95, 0.99])
def test_lac_equals_mapie_and_crepes(level):
    X, y = make_classification(2500, n_classes=5, n_informative=6, random_state=0)
    model = LogisticRegression().fit(X[:500], y[:500])
    held, new = slice(500, 1500), slice(1500, None)
    p = model.predict_proba(X)
    ours = setrules.fit_rule(p[held], y[held], "lac", coverage=level).predict_set(p[new])
    mapie = SplitConformalClassifier(model, level, "lac").conformalize(X[held], y[held])
    np.testing.assert_array_equal(ours, mapie.predict_set(X[new])[1][:, :, 0])
    crepes = ConformalClassifier().fit(hinge(p[held], model.classes_, y[held]))
    theirs = crepes.predict_set(hinge(p[new]), confidence=level, smoothing=False)
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("c", [2, 4])
def test_a_row_gets_one_set_alone_in_any_batch_and_after_saving(sample, tmp_path, rule, c):
    p, labels = sample(120, c)
    p = np.random.default_rng(0).multinomial(10, p) / 10
    for ids in (None, np.arange(120)):
        fitted = setrules.fit_rule(p, labels, rule, ids=ids, **goal_for(rule))
        sets = fitted.predict_set(p, ids)
        fitted.save(tmp_path / "rule.json")
        loaded = setrules.load_rule(tmp_path / "rule.json")
        for rows in (slice(None, None, -1), slice(7, 8), slice(30, 70)):
            own_ids = None if ids is None else ids[rows]
            np.testing.assert_array_equal(loaded.predict_set(p[rows], own_ids), sets[rows])
        assert (loaded.expected, loaded.goal) == (fitted.expected, fitted.goal)


@pytest.mark.parametrize(
    "rule, goal",
    [
        ("ha", {"threshold": 0.2}),
        ("topk", {"mean_size": 1.5, "break_ties": True}),
        ("chow", {"costs": (4, 1)}),
        ("lc", {"best_tradeoff": True}),
        ("pe", {"coverage": 0.9}),
        ("raps", {"coverage": 0.9, "confidence": 0.9, "per_class": True}),
    ],
)
def test_new_rows_get_what_was_expected(sample, rule, goal):
    fitted = setrules.fit_rule(*sample(1500), rule, **goal)
    p, labels = sample(20_000, seed=1)
    sets = fitted.predict_set(p)
    found = {"coverage": sets[np.arange(len(p)), labels].mean(), "mean_size": sets.sum(1).mean()}
    for name, value in found.items():
        low, high = fitted.expected[f"{name}_interval"]
        assert abs(value - fitted.expected[name]) < 0.8 * (high - low)  # three standard errors


def test_the_rows_that_tune_pe_do_not_calibrate_it(sample, monkeypatch):
    p, labels = sample(300)
    seen = []
    monkeypatch.setattr(tuning, "best_lambda", lambda rows, _: seen.append(rows) or -1.0)
    fitted = setrules.fit_rule(p, labels, "pe", coverage=0.9)
    rest = ~np.isin(p[:, 0], seen[0][:, 0])
    direct = setrules.fit_rule(p[rest], labels[rest], "pe", coverage=0.9, parameters={"lam": -1})
    assert rest.sum() == 200
    assert (fitted.threshold, fitted.expected) == (direct.threshold, direct.expected)


def test_pe_is_not_tuned_with_rows_that_the_guarantee_needs(sample):
    with pytest.warns(InputWarning, match="too few rows to spare"):
        fitted = setrules.fit_rule(*sample(110), "pe", coverage=0.99)
    assert (fitted.parameters, fitted.expected["rows"]) == ({"lam": -np.inf}, 110)


def test_the_best_tradeoff_is_not_flattered_by_its_own_rows(sample):
    heights = []
    for seed in range(60):
        p, _ = sample(40, 2, seed)
        labels = np.random.default_rng([1, seed]).integers(2, size=40)  # nothing to be gained
        expected = setrules.fit_rule(p, labels, best_tradeoff=True).expected
        accuracy = np.mean(p.argmax(axis=1) == labels)
        gain = (expected["coverage"] - accuracy) / (1 - accuracy)
        heights.append(gain - (expected["mean_size"] - 1))
    assert abs(np.mean(heights)) < 3 * np.std(heights) / np.sqrt(60)


@pytest.mark.parametrize("rule", ["lac", "aps_random", "raps", "saps"])
def test_empty_sets_are_reported_and_can_be_avoided(sample, tmp_path, rule):
    p, labels = sample(500)
    plain = setrules.fit_rule(p, labels, rule, coverage=0.6)
    assert plain.expected["empty"] == np.mean(~plain.predict_set(p).any(axis=1)) > 0
    setrules.fit_rule(p, labels, rule, mean_size=1.2, keep_top=True).save(tmp_path / "rule.json")
    sets = setrules.load_rule(tmp_path / "rule.json").predict_set(p)
    assert sets[np.arange(500), p.argmax(axis=1)].all()
    assert sets.sum() == 600


def test_ids_let_equal_rows_get_different_sets():
    p, labels = np.tile([1.0, 0.0], (1000, 1)), np.repeat([0, 1], [800, 200])
    options = {"coverage": 0.9, "break_ties": True}
    with_ids = setrules.fit_rule(p, labels, ids=range(1000), **options)
    assert with_ids.predict_set(p, range(1000, 2000))[:, 1].mean() == pytest.approx(0.5, abs=0.1)
    for lacking in (None, [""] * 1000, [*range(999), np.nan]):
        with pytest.raises(InputError, match="every row needs one"):
            with_ids.predict_set(p, lacking)
    with pytest.warns(InputWarning, match="give each row an id"):
        without = setrules.fit_rule(p, labels, **options)
    assert without.predict_set(p, range(1000)).all()


def test_numpy_scalars_mean_what_pythons_do(sample):
    plain = setrules.fit_rule(*sample(99), "raps", coverage=0.9, seed=1)
    options = {"coverage": np.float32(0.9), "seed": np.int64(1), "best_tradeoff": np.False_}
    other = setrules.fit_rule(*sample(99), "raps", **options)
    assert (other.threshold, other.guarantee) == (plain.threshold, plain.guarantee)


@pytest.mark.parametrize("rule", ["ha", "lac"])
def test_without_errors_the_best_tradeoff_covers_every_row(sample, rule):
    p, _ = sample(50, 2)
    sets = setrules.fit_rule(p, p.argmax(axis=1), rule, best_tradeoff=True).predict_set(p)
    np.testing.assert_array_equal(sets, p > 0.5)


def test_a_class_without_rows_keeps_its_column(sample):
    p, labels = sample(100)
    with pytest.warns(InputWarning, match="class 3"):
        fitted = setrules.fit_rule(p, labels % 3, coverage=0.9)
    assert fitted.predict_set([[0, 0, 0, 1]]).tolist() == [[False, False, False, True]]


def test_a_data_frame_is_matched_by_name(sample):
    p, labels = sample(100)
    frame = pd.DataFrame(p, columns=list("dcba"))
    fitted = setrules.fit_rule(frame, frame.columns[labels], "raps", coverage=0.9)
    other = frame[list("abcd")].assign(note="x")
    np.testing.assert_array_equal(fitted.predict_set(other), fitted.predict_set(p))
    with pytest.raises(InputError, match="no column for the class 'd'"):
        fitted.predict_set(frame[list("abc")])
    with pytest.raises(InputError, match="4 classes, but there are 2 columns"):
        fitted.predict_set([[0.5, 0.5]])


@pytest.mark.parametrize(
    "options, cause",
    [
        ({}, "exactly one"),
        ({"threshold": 0, "coverage": 0.9}, "not threshold and coverage"),
        ({"threshold": np.nan}, "must be a number"),
        ({"mean_size": True}, "must be a number"),
        ({"coverage": 0.9, "ids": 5}, "needs an id"),
        ({"mean_size": 2, "per_class": True}, "needs a coverage"),
        ({"costs": ("a", "b")}, "two or three costs"),
        ({"threshold": 0.1, "seed": 0.5}, "whole number"),
        ({"costs": (1,)}, "two or three costs"),
        ({"coverage": 95}, "write 0.95"),
        ({"coverage": 0.999}, "at least 999 calibration rows"),
        ({"coverage": 0.99, "per_class": True}, "at least 99 rows of each class"),
        ({"threshold": 0.1, "break_ties": True}, "Ties can be broken only"),
        ({"rule": "u65", "coverage": 0.9}, "takes no coverage"),
        ({"coverage": 0.9, "ids": [1]}, "1 ids"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(sample, options, cause):
    with pytest.raises(InputError, match=cause):
        setrules.fit_rule(*sample(100), **options)


def test_a_rule_under_limits_keeps_to_them_and_survives_saving(sample, tmp_path):
    p, labels = sample(2000)
    fitted = setrules.fit_limits(p, labels, error=0.1, class_error={2: 0.05}, mean_size=3)
    fitted.save(tmp_path / "rule.json")
    p, labels = sample(20_000, seed=1)
    sets = setrules.load_rule(tmp_path / "rule.json").predict_set(p)
    np.testing.assert_array_equal(sets, fitted.predict_set(p))
    covered = sets[np.arange(len(p)), labels]
    assert covered.mean() >= 0.9
    assert covered[labels == 2].mean() >= 0.95


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"format": "other"}, "not a saved rule"),
        ({"format_version": 4}, "Upgrade setrules"),
        ({"format_version": "1"}, "'format_version' is wrong"),
        ({"threshold": 10**400}, "'threshold' is wrong"),
        ({"threshold": "low"}, "'threshold' is wrong. Input should be a valid number"),
        ({"rule": "pe", "parameters": {"lam": 10**400}}, "parameter lam of pe must be"),
        ({"classes": ["1", 1, 2]}, "twice"),
        ({"threshold": None}, "'threshold' is wrong"),
        ({"threshold": float("nan")}, "'threshold' is wrong"),
        ({"threshold": [0.1, 0.2]}, "2 entries for 3 classes"),
        ({"ties_kept": 2}, "'ties_kept' is wrong"),
        ({"treshold": 0.2}, "'treshold' is wrong"),
        ({"classes": ["a", "a", "b"]}, "twice"),
        ({"rule": "pe"}, "lacks its parameter"),
        ({"rule": "nothing"}, "Unknown rule"),
        ({"rule": "some_module.phi"}, "allow_import"),
    ],
)
def test_a_damaged_rule_file_is_refused_with_the_cause(tmp_path, change, cause):
    path = tmp_path / "rule.json"
    path.write_text(json.dumps(json.loads((SAVED / "ha.json").read_text()) | change))
    with pytest.raises(InputError, match=f"rule.json.*{cause}"):
        setrules.load_rule(path)


def test_your_own_rule_is_saved_only_if_it_can_be_imported(sample, tmp_path):
    path, (p, labels) = tmp_path / "rule.json", sample(50)
    setrules.fit_rule(p, labels, "setrules.rules.builtin.papers.lc", threshold=0.5).save(path)
    with pytest.raises(InputError, match="cannot be saved"):
        setrules.fit_rule(p, labels, lambda p: lc(p) / 2, threshold=0.5).save(path)
    sets = setrules.load_rule(path, allow_import=True).predict_set(p)
    np.testing.assert_array_equal(sets, setrules.predict_set(p, 0.5, "lc"))


@pytest.mark.parametrize(
    "fit",
    [
        partial(setrules.fit_rule, rule="lac", coverage=0.8, per_class=True),
        partial(setrules.fit_rule, rule="ha", coverage=0.8, per_class=True, break_ties=True),
        partial(setrules.fit_limits, class_error=0.2, calibration="empirical"),
    ],
)
def test_cuts_from_many_small_classes_do_not_flatter_the_expected_coverage(sample, fit):
    fitted = fit(*sample(1200, 100, concentration=0.05))
    p, labels = sample(8000, 100, seed=1, concentration=0.05)
    coverage = fitted.predict_set(p)[np.arange(8000), labels].mean()
    low, high = fitted.expected["coverage_interval"]
    assert abs(coverage - fitted.expected["coverage"]) < 0.8 * (high - low)


def test_a_cut_per_class_expects_k_in_n_plus_1_unless_it_lies_in_a_tie(sample):
    p, labels = sample(18, 2)[0], np.arange(18) % 2
    expected = setrules.fit_rule(p, labels, "lac", coverage=0.9, per_class=True).expected
    assert (expected["coverage"], expected["worst_class_coverage"]) == pytest.approx((0.9, 0.9))
    tied = setrules.fit_rule(np.full((18, 2), 0.5), labels, "lac", coverage=0.9, per_class=True)
    assert tied.expected["coverage"] == 1


def test_a_confidence_per_class_is_not_claimed_for_all_classes_at_once(sample):
    fitted = setrules.fit_rule(*sample(200), coverage=0.8, confidence=0.9, per_class=True)
    assert fitted.guarantee.startswith("With 90% confidence (for each class, not for all at once)")


def test_ids_are_refused_once_a_tenth_repeat_unless_the_rows_are_said_to_be_independent(sample):
    rows = sample(100)
    setrules.fit_rule(*rows, coverage=0.9, ids=np.arange(100) % 91)
    with pytest.raises(InputError, match=r"90 in 100 rows.*--group none"):
        setrules.fit_rule(*rows, coverage=0.9, ids=np.arange(100) % 90)
    rule = setrules.fit_rule(*rows, coverage=0.9, ids=np.arange(100) % 90, groups="none")
    assert rule.goal == {"coverage": 0.9}


@pytest.mark.parametrize("ids", [["file"] * 100, ["Fold1", "Fold2"] * 50, [None, "", *range(98)]])
def test_a_constant_id_a_fold_and_a_column_with_blanks_are_no_ids(sample, ids):
    p, labels = sample(100)
    sets = setrules.fit_rule(p, labels, "raps", coverage=0.9, ids=ids).predict_set(p)
    assert (sets == setrules.fit_rule(p, labels, "raps", coverage=0.9).predict_set(p)).all()
