"""Ordinary uses give the right result, or are refused with the cause."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier

import setrules
from setrules import InputError, InputWarning


class TestExpectedCoverage:
    def test_a_cut_at_the_lowest_of_19_rows_covers_19_of_20(self, sample):
        rule = setrules.fit_rule(*sample(19), "lac", coverage=0.95)
        assert rule.expected["coverage"] == pytest.approx(0.95)

    def test_each_subgroup_counts_its_own_rows(self, sample):
        rule = setrules.fit_rule(*sample(58), "lac", coverage=0.95, by=["a"] * 19 + ["b"] * 39)
        assert [x["coverage"] for x in rule.expected["subgroups"].values()] == pytest.approx(
            [0.95, 0.95]
        )

    def test_groups_count_once_in_each_subgroup(self, sample):
        rows = np.arange(76)
        keys = {"groups": rows // 2, "by": rows // 38}
        rule = setrules.fit_rule(*sample(76), "lac", coverage=0.95, break_ties=False, **keys)
        assert rule.expected["coverage"] == pytest.approx(0.95)

    def test_class_limits_on_groups_are_not_expected_to_be_perfect(self, sample):
        rule = setrules.fit_limits(
            *sample(80), class_error=0.01, calibration="empirical", groups=np.arange(80)
        )
        assert 0.94 < rule.expected["coverage"] < 0.97


class TestCosts:
    @pytest.fixture
    def too_sure(self, sample):
        p, labels = sample(3000)
        return p**4 / (p**4).sum(axis=1, keepdims=True), labels

    def test_they_recalibrate_unless_told_not_to(self, too_sure):
        mapped = setrules.fit_rule(*too_sure, costs=(30, 1))
        plain = setrules.fit_rule(*too_sure, costs=(30, 1), recalibrate="none")
        assert plain.recalibration is None and mapped.recalibration != "none"
        assert mapped.expected["cost"] < 0.8 * plain.expected["cost"]

    @pytest.mark.parametrize("rule, cost", [("ha", (1 + 11 + 2) / 3), ("chow", (0 + 10 + 1) / 3)])
    def test_the_cost_worked_by_hand(self, rule, cost):
        with warnings.catch_warnings(action="error"):
            p = [[0.95, 0.05], [0.05, 0.95], [0.6, 0.4]]
            fitted = setrules.fit_rule(p, [0, 0, 1], rule, costs=(10, 1))
        assert fitted.expected["cost"] == pytest.approx(cost)

    @pytest.mark.parametrize("costs", [[[0, 1], [1, 0]], ([1, 2, 3, 4], 1), 5, {"a": 1, "b": 2}])
    def test_a_table_of_costs_is_refused(self, sample, costs):
        with pytest.raises(InputError, match="two or three costs"):
            setrules.fit_rule(*sample(50), costs=costs)

    def test_a_rule_on_another_scale_is_refused(self, sample):
        with pytest.raises(InputError, match="scores of saps are on another scale"):
            setrules.fit_rule(*sample(200), "saps", costs=(10, 1))


def test_labels_in_another_order_than_the_frame_are_refused(sample):
    p, labels = sample(50)
    frame, series = pd.DataFrame(p), pd.Series(labels)[::-1]
    rule = setrules.fit_rule(frame, series.loc[frame.index], coverage=0.9)
    for use in (rule.check, setrules.curve, setrules.compare_rules):
        with pytest.raises(InputError, match="same index in different orders"):
            use(frame, series)


def test_a_subgroup_is_found_in_any_case_unless_two_are_alike(sample):
    p, labels = sample(300)
    rule = setrules.fit_rule(p, labels, coverage=0.7, by=["north", "a", "A"] * 100)
    assert (
        rule.predict_set(p, by=[" NORTH"] * 300) == rule.predict_set(p, by=["north"] * 300)
    ).all()
    assert (rule.predict_set(p, by=["a"] * 300) != rule.predict_set(p, by=["A"] * 300)).any()


@pytest.mark.parametrize("rule", ["ha", "lac", "cr", "topk"])
@pytest.mark.parametrize("votes", [10, 41])
@pytest.mark.parametrize("level", [0.3, 0.8])
def test_a_threshold_that_is_passed_back_never_gives_smaller_sets(sample, rule, votes, level):
    true, labels = sample(300)
    p = np.random.default_rng(0).multinomial(votes, true) / votes
    fitted = setrules.fit_rule(p, labels, rule, coverage=level)
    sets = fitted.predict_set(p)
    for form in (p, p.astype(np.float32), p.astype(np.float32).astype(np.float64)):
        assert (setrules.predict_set(form, fitted.threshold, rule) >= sets).all()
    if rule in ("ha", "lac"):
        alone = [setrules.predict_set([row], fitted.threshold, rule)[0] for row in p]
        assert (alone >= sets).all()


class ByFeature:
    def fit(self, probabilities, labels):
        return self

    def scores(self, probabilities, features):
        return features


def test_tied_float32_gives_the_same_sets_as_features_and_in_compare(simulate):
    p, labels = simulate(400, 4, "votes")
    forms = p, p.astype(np.float32)
    for fitted_on in forms:
        options = {"coverage": 0.85, "break_ties": False, "features": fitted_on}
        rule = setrules.fit_rule(p, labels, ByFeature, **options)
        np.testing.assert_array_equal(*(rule.predict_set(p, features=x) for x in forms))
    np.testing.assert_array_equal(*(setrules.predict_set(x, 0.2, "cr") for x in forms))
    one, other = (setrules.compare_rules(x, labels, ["cr", "horiuchi"]) for x in forms)
    assert one == other


def test_a_cut_of_format_1_on_float32_keeps_its_tie_after_a_trip_through_text(tmp_path):
    saved = {
        **{"format": "setrules rule", "format_version": 1, "classes": [0, 1], "rule": "lac"},
        **{"parameters": {}, "keep_top": False, "seed": 0, "uses_ids": False},
        **{"threshold": float(np.float32(0.2)), "ties_kept": 1.0},
        **{"goal": {"coverage": 0.9}, "guarantee": "", "expected": {}},
    }
    path = tmp_path / "rule.json"
    path.write_text(json.dumps(saved))
    for _ in range(2):
        rule = setrules.load_rule(path)
        assert rule.predict_set([0.8, 0.2]).all() and not rule.predict_set([0.81, 0.19]).all()
        rule.save(path)


@pytest.mark.parametrize("reading", ["softmax", "rescale"])
def test_a_rule_reads_new_rows_as_it_read_its_own(sample, tmp_path, reading):
    p, labels = sample(300)
    raw = np.log(p) + 2 if reading == "softmax" else 7 * p
    setrules.fit_rule(raw, labels, mean_size=1.501, **{reading: True}).save(tmp_path / "rule.json")
    rule = setrules.load_rule(tmp_path / "rule.json")
    np.testing.assert_allclose(rule.predict_proba(raw), p, atol=1e-6)
    assert (rule.predict_set(raw) == [rule.predict_set(row) for row in raw]).all()


def test_probabilities_are_refused_as_logits(sample):
    with pytest.raises(InputError, match="probabilities already"):
        setrules.fit_rule(*sample(50), coverage=0.9, softmax=True)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "rule.json").open("wb") as file:
        file.truncate(2 * 10**9)
    with pytest.raises(InputError, match="limit is 1 GB"):
        setrules.load_rule(tmp_path / "rule.json")


def test_a_warning_names_the_line_of_its_caller(sample):
    with pytest.warns(InputWarning) as given:
        setrules.fit_rule(*sample(40), "pe", coverage=0.9, per_class=True, recalibrate="auto")
    assert {warning.filename for warning in given} == {__file__}


def test_columns_in_another_order_than_the_classes_are_pointed_out(sample):
    p, labels = sample(500)
    with pytest.warns(InputWarning, match="order"):
        setrules.fit_rule(np.roll(p, 1, axis=1), labels, coverage=0.9)


def test_a_few_rows_in_another_case_join_their_subgroup(sample):
    by = ["NORTH"] * 7 + ["north"] * 93 + ["south"] * 100
    assert set(setrules.fit_rule(*sample(200), coverage=0.9, by=by).threshold) == {"north", "south"}


def test_cv_breaks_the_ties_of_vote_shares():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    old, new = order[:600], order[600:]
    model = setrules.SetClassifier(DecisionTreeClassifier(random_state=0), "lac", cv=5)
    sets = model.fit(X[old], y[old]).predict_set(X[new])
    assert sets[np.arange(len(new)), y[new]].mean() > 0.87 and sets.sum(axis=1).mean() < 8
    with pytest.warns(InputWarning, match="large tie"):
        model.set_params(break_ties=False).fit(X[old], y[old])
    assert model.predict_set(X[new]).all()
