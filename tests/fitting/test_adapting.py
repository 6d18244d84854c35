"""Refitting a rule, and fitting one for a known mix of classes."""

import numpy as np
import pandas as pd
import pytest

import setrules
from setrules import InputError

NEW_MIX = np.array([0.05, 0.05, 0.1, 0.8])
OLD_MIX = np.array([0.4, 0.3, 0.2, 0.1])


def draw(rng, n, shares=OLD_MIX, signal=1.5):
    """The posteriors that are true for `OLD_MIX` and a signal of 1.5."""
    labels = rng.choice(4, n, p=shares)
    powers = OLD_MIX * np.exp(1.5 * (signal * np.eye(4)[labels] + rng.normal(size=(n, 4))))
    return powers / powers.sum(axis=1, keepdims=True), labels


def coverage(rule, rows, **keys):
    p, labels = rows
    return rule.predict_set(p, **keys)[np.arange(len(labels)), labels].mean()


class TestRefit:
    @pytest.mark.parametrize("options", [{}, {"recalibrate": "matrix"}, {"cross_fit": True}])
    def test_a_hundred_labels_restore_the_coverage(self, options):
        rng = np.random.default_rng(0)
        rule = setrules.fit_rule(*draw(rng, 900), "pe", coverage=0.9, **options)
        later = draw(rng, 4000, signal=0.8)
        assert coverage(rule, later) < 0.8
        refits = [rule.refit(*draw(rng, 99, signal=0.8)) for _ in range(60)]
        assert np.mean([coverage(new, later) for new in refits]) == pytest.approx(0.9, abs=0.015)
        new = refits[0]
        assert (new.parameters, new.recalibration) == (rule.parameters, rule.recalibration)
        assert new.expected["rows"] == 99 and "at least 90%" in new.guarantee
        np.testing.assert_array_equal(new.predict_proba(later[0]), rule.predict_proba(later[0]))

    @pytest.mark.parametrize(
        "fit, goal",
        [
            (setrules.fit_rule, {"rule": "raps", "coverage": 0.9, "per_class": True}),
            (setrules.fit_rule, {"mean_size": 1.5, "break_ties": True}),
            (setrules.fit_limits, {"error": 0.1, "class_error": {"2": 0.2}}),
            (setrules.fit_triage, {"answer_error": 0.2, "list_error": 0.2}),
        ],
    )
    def test_with_nothing_learned_a_saved_rule_refits_as_a_new_fit(self, tmp_path, fit, goal):
        rng = np.random.default_rng(0)
        (old, old_labels), (new, labels) = draw(rng, 900), draw(rng, 900, signal=1.2)
        fit(np.log(old), old_labels, softmax=True, **goal).save(tmp_path / "rule.json")
        refitted = setrules.load_rule(tmp_path / "rule.json").refit(np.log(new), labels)
        afresh = fit(np.log(new), labels, softmax=True, **goal)
        assert (refitted.goal, refitted.guarantee) == (afresh.goal, afresh.guarantee)
        np.testing.assert_array_equal(
            refitted.predict_set(np.log(old)), afresh.predict_set(np.log(old))
        )

    @pytest.mark.parametrize("options", [{"recalibrate": "matrix"}, {"cross_fit": True}])
    def test_rows_that_taught_are_refused_also_later_and_among_others(self, tmp_path, options):
        rng = np.random.default_rng(0)
        (p, labels), (new, new_labels) = draw(rng, 300), draw(rng, 100)
        rule = setrules.fit_rule(p, labels, "pe", coverage=0.9, **options)
        rule.refit(new, new_labels).save(tmp_path / "rule.json")
        for taught in (rule, setrules.load_rule(tmp_path / "rule.json")):
            with pytest.raises(InputError, match="taught the rule"):
                taught.refit(np.r_[p, new].astype(np.float32), np.r_[labels, new_labels])

    @pytest.mark.parametrize("votes", [3, 10, 30, 100])
    def test_fresh_vote_shares_are_not_taken_for_rows_that_taught(self, votes):
        rng = np.random.default_rng(0)

        def rows(n):
            p, labels = draw(rng, n)
            return rng.multinomial(votes, p) / votes, labels

        for n_old, n_new in ((100, 3000), (300, 3000), (1500, 100), (1500, 3000)):
            rule = setrules.fit_rule(*rows(n_old), coverage=0.9, recalibrate="temperature")
            assert rule.refit(*rows(n_new)).expected["rows"] == n_new

    def test_a_class_mix_goes_on_correcting_the_probabilities(self):
        rng = np.random.default_rng(0)
        rule = setrules.fit_rule(*draw(rng, 900), "lac", coverage=0.9, class_mix=NEW_MIX)
        new, later = rule.refit(*draw(rng, 900, NEW_MIX)), draw(rng, 4000, NEW_MIX)
        np.testing.assert_array_equal(new.predict_proba(later[0]), rule.predict_proba(later[0]))
        assert coverage(new, later) == pytest.approx(0.9, abs=0.03)

    def test_groups_and_subgroups_are_needed_again(self):
        rng = np.random.default_rng(0)
        keys = {"groups": pd.Series(np.arange(200) // 2, name="patient"), "by": ["a", "b"] * 100}
        rule = setrules.fit_rule(*draw(rng, 200), coverage=0.9, **keys)
        for lacking in keys:
            with pytest.raises(InputError, match=f"fitted with `{lacking}`"):
                rule.refit(*draw(rng, 200), **keys | {lacking: None})
        new = rule.refit(*draw(rng, 200), groups=np.arange(200) // 4, by=["a", "c"] * 100)
        assert (new.goal, set(new.threshold)) == (rule.goal, {"a", "c"})

    @pytest.mark.parametrize("goal", [{"threshold": 0.1}, {"costs": (9, 1)}, {"rule": "u65"}])
    def test_a_cut_that_no_rows_set_is_refused(self, goal):
        rows = draw(np.random.default_rng(0), 50)
        with pytest.raises(InputError, match="No rows set this rule's cut"):
            setrules.fit_rule(*rows, **goal).refit(*rows)


class TestClassMix:
    @pytest.mark.parametrize("rule, votes", [("ha", None), ("aps_random", None), ("lac", 5)])
    def test_the_coverage_holds_under_the_new_mix(self, rule, votes):
        rng = np.random.default_rng(0)

        def rows(n, shares):
            p, labels = draw(rng, n, shares)
            return (rng.multinomial(votes, p) / votes if votes else p), labels

        later = rows(4000, NEW_MIX)
        plain, mixed, expected = [], [], []
        for _ in range(40):
            old = rows(400, OLD_MIX)
            plain.append(coverage(setrules.fit_rule(*old, rule, coverage=0.9), later))
            fitted = setrules.fit_rule(*old, rule, coverage=0.9, class_mix=NEW_MIX)
            mixed.append(coverage(fitted, later))
            expected.append(fitted.expected["coverage"])
        assert np.mean(plain) < 0.87 and 0.89 < np.mean(mixed) < 0.95
        assert np.mean(expected) == pytest.approx(np.mean(mixed), abs=0.025)

    def test_the_cuts_are_those_of_the_formula(self):
        p, labels = draw(np.random.default_rng(0), 60)
        rule = setrules.fit_rule(
            p, labels, "lac", coverage=0.8, class_mix=NEW_MIX, break_ties=False
        )
        w = NEW_MIX / ((np.bincount(labels) + 0.5) / 62)
        scores = p * w / (p * w).sum(axis=1, keepdims=True)
        np.testing.assert_allclose(rule.predict_proba(p), scores)
        true = scores[np.arange(60), labels]
        below = (true <= scores[..., None]) @ w[labels]
        np.testing.assert_array_equal(rule.predict_set(p), below + w > 0.2 * (w[labels].sum() + w))

    def test_counts_by_name_are_shares_and_are_saved(self, tmp_path):
        p, labels = draw(np.random.default_rng(0), 200)
        counts = pd.Series({3: 80, 2: 10, 0: 5, 1: 5})
        setrules.fit_rule(p, labels, costs=(9, 1), class_mix=counts).save(tmp_path / "rule.json")
        rule = setrules.load_rule(tmp_path / "rule.json")
        assert rule.goal["class_mix"] == pytest.approx(dict(zip("0123", NEW_MIX, strict=True)))
        by_order = setrules.fit_rule(p, labels, costs=(9, 1), class_mix=NEW_MIX)
        np.testing.assert_array_equal(rule.predict_set(p), by_order.predict_set(p))

    @pytest.mark.parametrize(
        "options, cause",
        [
            ({"class_mix": {0: 1, 1: 1, 2: 1}}, "no share for '3'"),
            ({"class_mix": {"owl": 1}}, "Unknown class"),
            ({"class_mix": [1, 1, 1, -1]}, "not negative"),
            ({"class_mix": [1, 1, 1, np.nan]}, "not negative"),
            ({"confidence": 0.9}, "with a confidence"),
            ({"groups": range(100)}, "with groups"),
        ],
    )
    def test_what_has_no_meaning_is_refused(self, options, cause):
        rows = draw(np.random.default_rng(0), 100)
        with pytest.raises(InputError, match=cause):
            setrules.fit_rule(*rows, coverage=0.9, **{"class_mix": NEW_MIX} | options)
