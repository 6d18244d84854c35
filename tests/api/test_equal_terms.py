"""A user's rule gets what a built-in one gets."""

import numpy as np
import pytest

import setrules


class Lac:
    def scores(self, probabilities):
        return probabilities


class Aps:
    def scores(self, probabilities, draws):
        order = np.argsort(-probabilities, axis=1, kind="stable")
        p = np.take_along_axis(probabilities, order, axis=1)
        by_rank = draws[:, None] * p
        by_rank[:, :-1] += np.cumsum(p[:, :0:-1], axis=1)[:, ::-1]
        return np.take_along_axis(by_rank, order.argsort(axis=1), axis=1)


class Remembers:
    def fit(self, probabilities, labels, coverage=None):
        self.level_ = coverage

    def scores(self, probabilities):
        return probabilities * (self.level_ or 1)


class ByLevel:
    def scores(self, probabilities, coverage):
        return probabilities ** (coverage or 1)


def jittered(p, draws, coverage):
    return p[:, 1:] + draws[:, None] * (1 - (coverage or 1))


class Fails:
    def scores(self, probabilities):
        return np.reshape(probabilities, 7)  # the failing line


@pytest.mark.parametrize("mine, built_in", [(Lac, "lac"), (Aps(), "aps_random")])
@pytest.mark.parametrize("options", [{}, {"recalibrate": "temperature"}, {"ids": range(400)}])
def test_a_class_without_fit_gives_the_built_in_rules_sets(sample, mine, built_in, options):
    p, labels = sample(400)
    rules = [setrules.fit_rule(p, labels, x, coverage=0.9, **options) for x in (mine, built_in)]
    assert rules[0].expected == rules[1].expected
    np.testing.assert_array_equal(*(rule.predict_set(p, options.get("ids")) for rule in rules))
    result = setrules.compare_rules(p, labels, {"a": mine, "b": built_in}, coverages=0.9, **options)
    assert result["rules"]["a"]["nauc"] == pytest.approx(result["rules"]["b"]["nauc"])


def test_fit_gets_the_level_aimed_at(sample):
    plain = setrules.fit_rule(*sample(300), Remembers, mean_size=2)
    aimed = setrules.fit_rule(*sample(300), Remembers, coverage=0.8)
    assert (plain._selector.rule.model.level_, aimed._selector.rule.model.level_) == (None, 0.8)


@pytest.mark.parametrize("rule", [Lac(), Aps, ByLevel, jittered])
def test_a_saved_rule_keeps_its_draws_and_its_level(sample, tmp_path, rule):
    p, labels = sample(300)
    fitted = setrules.fit_rule(p, labels, rule, coverage=0.9)
    fitted.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json", allow_import=True)
    np.testing.assert_array_equal(loaded.predict_set(p), fitted.predict_set(p))
    assert loaded.is_random == (rule in (Aps, jittered))


def test_a_failure_names_the_line_in_the_users_code(sample):
    line = Fails.scores.__code__.co_firstlineno + 1
    with pytest.raises(setrules.InputError, match=f"line {line} of test_equal_terms.py"):
        setrules.fit_rule(*sample(50), Fails, coverage=0.9)


class Switches:
    def scores(self, probabilities, coverage):
        return probabilities if coverage > 0.9 else 1 - probabilities


def test_compare_scores_a_rule_anew_at_each_level(sample):
    rules = {"mine": Switches, "lac": "lac"}
    result = setrules.compare_rules(*sample(400), rules, coverages=[0.8, 0.95], replicates=100)
    mine, lac = (result["rules"][name]["calibrated"][1] for name in rules)
    assert mine["mean_size"] == lac["mean_size"]
