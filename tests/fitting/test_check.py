"""`FittedRule.check` raises false alarms no more often than it states, and finds real faults."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import setrules
from setrules.fitting.limits.promises import MeanSizeWithin

pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")

RELEASED = Path(__file__).parents[1] / "promises/release_1/rules"
ALPHA, TRIALS = 0.2, 120
MOST_ALARMS = stats.binom.ppf(0.99, TRIALS, ALPHA)


def draw(rng, n, votes=False, c=3, copies=1):
    p = rng.dirichlet(np.full(c, 0.5), n)
    labels = rng.multinomial(1, p).argmax(axis=1)
    p = rng.multinomial(8, p) / 8 if votes else p
    return p.repeat(copies, axis=0), labels.repeat(copies)


def spoiled(rng, labels, share, c=3):
    return np.where(rng.random(len(labels)) < share, rng.integers(c, size=len(labels)), labels)


def keys(kind, n, copies):
    by = {"by": np.arange(n * copies) % 3} if "by" in kind else {}
    return by | ({"groups": np.arange(n).repeat(copies)} if "groups" in kind else {})


@pytest.mark.parametrize(
    "kind", ["marginal", "votes", "per class", "per class, format 1", "by, votes", "groups"]
)
def test_false_alarms_for_a_coverage_and_for_drift_are_as_rare_as_stated(kind):
    rng, copies = np.random.default_rng(0), 5 if kind == "groups" else 1
    alarms = np.zeros(2)
    for _ in range(TRIALS):
        old, new = (draw(rng, n, "votes" in kind, copies=copies) for n in (90, 900))
        goal = {"coverage": 0.8, "per_class": "class" in kind}
        rule = setrules.fit_rule(*old, "lac", **goal, **keys(kind, 90, copies))
        if "format 1" in kind:
            rule = replace(rule, _record=replace(rule._record, summary=None))
        result = rule.check(*new, alpha=ALPHA, **keys(kind, 900, copies))
        alarms += result["broken"], bool(result["drift"]["drifted"])
    assert (alarms <= MOST_ALARMS).all()
    assert alarms.all() or kind != "marginal"


@pytest.mark.parametrize(
    "fit",
    [
        lambda *rows: setrules.fit_rule(*rows, "lac", coverage=0.8, confidence=0.9),
        lambda *rows: setrules.fit_limits(*rows, error=0.2, class_error=0.3, mean_size=1.8),
        lambda *rows: setrules.fit_triage(*rows, answer_error=0.2, list_error=0.2, max_size=2),
    ],
)
def test_rows_that_just_keep_a_certified_promise_raise_as_few_alarms_as_stated(fit):
    rng = np.random.default_rng(0)
    rule, (p, _) = fit(*draw(rng, 1500)), draw(rng, 600)
    sets = rule.predict_set(p)
    inside, outside = ((x * rng.random(p.shape)).argmax(axis=1) for x in (sets, ~sets))
    partial = ~sets.all(axis=1)
    share = 0.2 if rule.name == "triage" else 0.2 / partial.mean()

    def alarms(share):
        labels = np.where(partial & (rng.random((TRIALS, 600)) < share), outside, inside)
        return sum(rule.check(p, own, alpha=ALPHA)["broken"] for own in labels)

    assert 0 < alarms(share) <= MOST_ALARMS
    assert alarms(1.6 * share) == TRIALS


def too_large(sizes, limit):
    return MeanSizeWithin(measure="size", level=limit, values=sizes, share_of_alpha=1).p_value()


def test_the_test_of_a_mean_size_holds_for_rare_large_sets_and_finds_an_excess():
    rng = np.random.default_rng(0)
    sizes = 1 + 20 * (rng.random((TRIALS, 400)) < 0.05)
    assert sum(too_large(x, 2.0) <= ALPHA for x in sizes) <= MOST_ALARMS
    assert too_large(rng.integers(1, 5, 400), 2.0) < 1e-6
    assert too_large(np.array([1, 1]), 1.0) == pytest.approx(1)
    assert too_large(np.array([1, 2]), 1.0) < 1e-9


def test_a_marginal_promise_is_tested_against_the_beta_binomial():
    rng = np.random.default_rng(0)
    rule = setrules.fit_rule(*draw(rng, 199), "lac", coverage=0.9)
    result = rule.check(*draw(rng, 5000))
    covered = round(result["coverage"] * 5000)
    assert result["promises"][0]["p"] == pytest.approx(stats.betabinom.cdf(covered, 5000, 180, 20))


@pytest.mark.parametrize("kind", ["marginal", "class", "by", "class by", "groups"])
def test_a_broken_coverage_is_found_and_placed_by_a_loaded_rule(kind, tmp_path):
    rng = np.random.default_rng(0)
    given = keys(kind, 1500, 1)
    rule = setrules.fit_rule(*draw(rng, 1500), coverage=0.9, per_class="class" in kind, **given)
    rule.save(tmp_path / "rule.json")
    rule, (p, labels) = setrules.load_rule(tmp_path / "rule.json"), draw(rng, 1500)
    assert rule.check(p, labels, **given)["broken"] is False
    bad = given["by"] == 1 if "by" in kind else True
    result = rule.check(p, np.where(bad, spoiled(rng, labels, 0.6), labels), **given)
    assert result["broken"] and not result["drift"]["drifted"]
    if "by" in kind:
        assert {x.get("subgroup", "1") for x in result["promises"] if x["broken"]} == {"1"}
        assert max(result["subgroups"], key=lambda x: result["subgroups"][x]["error"]) == "1"


def test_many_small_classes_that_all_fall_short_are_found_together():
    rng = np.random.default_rng(0)
    rule = setrules.fit_rule(*draw(rng, 1000, c=50), "lac", coverage=0.9, per_class=True)
    p, labels = draw(rng, 1000, c=50)
    result = rule.check(p, spoiled(rng, labels, 0.3, 50))
    assert [x["rows"] for x in result["promises"] if x["broken"]][-1] == 1000


def test_drift_is_found_without_labels_also_out_of_one_tie():
    rng = np.random.default_rng(0)
    p, labels = draw(rng, 1000)
    result = setrules.fit_rule(p, labels, coverage=0.9).check(0.8 * p + 0.2 / 3)
    assert (result["broken"], result["coverage"], result["drift"]["drifted"]) == (None, None, True)
    sure = setrules.fit_rule(np.eye(3)[labels], labels, coverage=0.9)
    assert sure.check(p)["drift"]["p"] < 1e-9


def test_a_change_of_precision_is_no_drift():
    p, labels = draw(np.random.default_rng(0), 3000, votes=True, c=4)
    p = (p + 0.1) / 1.4
    assert setrules.fit_rule(p, labels, coverage=0.9).check(p.astype("f4"))["drift"]["gap"] == 0


def test_rules_that_promise_nothing_are_never_broken():
    rng = np.random.default_rng(0)
    p, labels = draw(rng, 400)
    covering = setrules.fit_rule(p, labels, coverage=0.9)
    for rule in (
        setrules.fit_rule(p, labels, mean_size=1.2),
        setrules.fit_rule(p, labels, "u65"),
        setrules.fit_limits(p, labels, error=0.1, calibration="empirical"),
        replace(covering, _record=replace(covering._record, goal={**covering.goal, "cv": 5})),
    ):
        result = rule.check(p, (labels + 1) % 3, curves=True)
        assert result["broken"] is None and result["coverage"] < 0.6 and result["curves"]


def test_rows_of_no_class_do_not_count_against_a_coverage():
    p, labels = draw(np.random.default_rng(0), 600)
    rule = setrules.fit_rule(p, labels, coverage=0.9)
    result = rule.check(np.tile(p, (2, 1)), [*labels, *["none"] * 600], unknown_label="none")
    assert (result["broken"], result["coverage"]) == (False, 541 / 600)
    assert (result["rows"], result["tested_rows"]) == (1200, 600)
    assert result["unknown"]["single"] == rule.expected["single"]


def test_a_rule_without_subgroups_has_their_errors_counted_and_no_more_promises():
    p, labels = draw(np.random.default_rng(0), 600)
    sites, later = np.arange(600) % 2, np.where(np.arange(600) < 10, -1, labels)
    for rule, counted in (
        (setrules.fit_rule(p, labels, coverage=0.9), 295),
        (setrules.fit_triage(p, labels, answer_error=np.float32(0.3)), 300),
    ):
        result = rule.check(p, later, by=sites, unknown_label=-1)
        assert [x["rows"] for x in result.pop("subgroups").values()] == [counted] * 2
        assert result == rule.check(p, later, unknown_label=-1)


def test_a_rule_from_groups_needs_them():
    p, labels = draw(np.random.default_rng(0), 100)
    with pytest.raises(setrules.InputError, match="fitted on groups"):
        setrules.fit_rule(p, labels, coverage=0.9, groups=range(100)).check(p, labels)


@pytest.mark.parametrize(
    ("name", "broken"),
    [("ha", None), ("lac_ties", True), ("raps_per_class", True), ("limits", True)],
)
def test_a_rule_of_format_1_has_its_promises_tested_but_not_drift(name, broken):
    rule, (p, _) = (
        setrules.load_rule(RELEASED / f"{name}.json"),
        draw(np.random.default_rng(0), 600),
    )
    best, worst = (np.array(rule.classes)[x] for x in (p.argmax(axis=1), p.argmin(axis=1)))
    assert not rule.check(p, best)["broken"]
    result = rule.check(p, worst)
    assert (result["broken"], result["drift"]["p"]) == (broken, None)


def test_drift_is_of_the_classifiers_own_probabilities_for_every_kind():
    p, labels = draw(np.random.default_rng(0), 900)
    sharp = p**3 / (p**3).sum(axis=1, keepdims=True)
    options = {"recalibrate": "temperature"}
    rules = [
        setrules.fit_rule(sharp, labels, coverage=0.9, **options),
        setrules.fit_limits(sharp, labels, error=0.1, **options),
        setrules.fit_triage(sharp, labels, answer_error=0.3, **options),
    ]
    for rule in rules:
        found = rule.check(sharp)["drift"]
        assert found["gap"] == 0
        assert found["median"] == pytest.approx(np.median(sharp.max(axis=1)), abs=0.01)


def test_drift_names_a_class_that_grows_and_its_two_shares():
    rng = np.random.default_rng(0)
    rule = setrules.fit_rule(*draw(rng, 3000, c=100), coverage=0.9)
    p, _ = draw(rng, 300, c=100)
    assert rule.check(p)["drift"]["classes"] == []
    for row in p[:30]:
        row[[7, row.argmax()]] = row[[row.argmax(), 7]]
    found = rule.check(p)["drift"]
    (moved,) = found["classes"]
    assert found["drifted"]
    assert (moved["class"], moved["share"]) == (7, np.mean(p.argmax(axis=1) == 7))
    before = round(3000 * moved["calibration_share"])
    now = round(300 * moved["share"])
    table = [[now, 300 - now], [before, 3000 - before]]
    one_side = stats.fisher_exact(table, alternative="greater").pvalue
    assert found["p"] == moved["p"] == pytest.approx(2 * 100 * 2 * one_side, rel=1e-6, abs=0)


def test_a_rule_for_a_class_mix_expects_that_mix():
    rng = np.random.default_rng(0)
    p, labels = draw(rng, 3000)
    rule = setrules.fit_rule(p, labels, "lac", coverage=0.9, class_mix=[8, 1, 1])
    p, labels = draw(rng, 3000)
    assert rule.check(p)["drift"]["classes"][0]["class"] == 0
    kept = (labels == 0) | (rng.random(3000) < 1 / 8)
    result = rule.check(p[kept], labels[kept])
    assert (result["broken"], result["drift"]["drifted"]) == (False, False)
