"""Triage: its limits hold on the population, and it combines with the other options."""

import json

import numpy as np
import pytest

import setrules
from setrules.fitting.triage.certificate import _Tier

pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")

LIMITS = {"answer_error": 0.15, "list_error": 0.2, "max_size": 2}


def population(kind, n=20_000, c=6):
    """The label -1 marks rows of no class."""
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(c, 0.2), n)
    labels = rng.multinomial(1, p).argmax(axis=1)
    if kind == "votes":
        p = rng.multinomial(10, p) / 10
    if kind == "unknown":  # the surest rows are not the best, so the error is not monotone
        labels[(p.max(axis=1) > 0.98) & (rng.random(n) < 0.3)] = -1
        labels[rng.random(n) < 0.03] = -1
    return p, labels


def errors_and_shares(rule, p, labels):
    actions = np.array(rule.predict_action(p))
    missed = ~rule.predict_set(p)[np.arange(len(p)), labels] | (labels < 0)
    taken = [actions == action for action in ("answer", "shortlist")]
    return [missed[x].sum() / max(x.sum(), 1) for x in taken], [x.mean() for x in taken]


@pytest.mark.parametrize(("kind", "limit"), [("smooth", 0.15), ("votes", 0.22), ("unknown", 0.22)])
def test_both_limits_hold_as_often_as_promised_and_many_rows_are_served(kind, limit):
    goal = {"answer_error": limit, "list_error": limit, "max_size": 2, "confidence": 0.8}
    (p, labels), rng = population(kind, 6000), np.random.default_rng(1)
    broken, shares = [], []
    for own in rng.integers(len(p), size=(100, 2500)):
        rule = setrules.fit_triage(p[own], labels[own], **goal, unknown_label=-1)
        errors, served = errors_and_shares(rule, p, labels)
        broken.append(max(errors) > limit)
        shares.append(served)
    assert np.mean(broken) <= 0.2
    assert (np.mean(shares, axis=0) > [0.2, 0.1]).all()


def test_a_limit_that_no_level_meets_is_certified_no_more_often_than_its_risk():
    rng = np.random.default_rng(0)
    top = rng.uniform(0.5, 1, 1000)
    p, draws = np.column_stack([top, 1 - top]), rng.random((400, 1000))
    rules = (setrules.fit_triage(p, 1 * (x < 0.101), answer_error=0.1) for x in draws)
    assert np.mean([rule.parameters["answer_from"] is not None for rule in rules]) <= 0.05


def test_the_shares_set_aside_for_stops_are_fixed_before_each_test_and_sum_to_at_most_one():
    rng = np.random.default_rng(0)
    scores = rng.random(2000)
    wrong, plans = rng.random(2000) > 0.6 + 0.4 * scores, np.arange(2000) < 400
    tier = _Tier(scores, wrong, plans, 0.12, 0.025)
    assert 0 < tier.passed < len(tier.path)
    worse = wrong | ((scores < tier.level) & ~plans)
    assert _Tier(scores, worse, plans, 0.12, 0.025).share_of_stop() == tier.share_of_stop()
    shares = []
    for stop in range(len(tier.path)):
        vars(tier)["passed"] = stop
        shares.append(tier.share_of_stop())
    assert 0.99 < sum(shares) <= 1 + 1e-12


def test_with_groups_the_limits_hold_for_new_groups():
    (p, labels), rng = population("smooth", 4000), np.random.default_rng(2)
    broken = []
    for own in rng.integers(len(p), size=(60, 300)).repeat(10, axis=1):  # ten copies of each row
        groups = np.arange(3000) // 10
        rules = (
            setrules.fit_triage(p[own], labels[own], answer_error=0.2, groups=x)
            for x in (groups, None)
        )
        broken.append([errors_and_shares(rule, p, labels)[0][0] > 0.2 for rule in rules])
    with_groups, without = np.mean(broken, axis=0)
    assert with_groups <= 0.05 < without


@pytest.mark.parametrize("kind", ["smooth", "votes"])
def test_actions_sets_and_expectations_agree_in_any_precision_and_after_saving(kind, tmp_path):
    p, labels = population(kind, 3000)
    rule = setrules.fit_triage(p.astype(np.float32), labels, answer_error=0.1, list_error=0.05)
    rule.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json")
    assert (loaded.name, loaded.goal, loaded.expected) == ("triage", rule.goal, rule.expected)
    actions, lists = loaded.predict_action(p), loaded.predict_classes(p)
    assert actions == rule.predict_action(p.astype(np.float32))
    for action, sizes in (("answer", {1}), ("shortlist", {1, 2, 3}), ("hand_off", {6})):
        own = [i for i, x in enumerate(actions) if x == action]
        assert {len(lists[i]) for i in own} <= sizes
        errors = sum(labels[i] not in lists[i] for i in own)
        tally = rule.expected["actions"][action]
        assert (tally["rows"], tally["errors"]) == (len(own), errors)
    assert [x[0] for x in lists] == p.argmax(axis=1).tolist()
    assert (loaded.predict_action(p[0]), loaded.predict_classes(p[0])) == (actions[0], lists[0])


def test_lists_get_shorter_once_every_row_has_one():
    p, labels = population("smooth", 4000)
    rule = setrules.fit_triage(p, labels, answer_error=0.05, list_error=0.1, max_size=5)
    actions = rule.expected["actions"]
    assert actions["hand_off"]["rows"] == 0
    assert 2 <= actions["shortlist"]["mean_size"] < 3
    assert actions["shortlist"]["error"] <= 0.1


def test_rows_of_no_class_count_as_errors_and_their_catch_rate_is_reported():
    p, labels = population("unknown", 5000)
    known = labels >= 0
    rule = setrules.fit_triage(p, labels, answer_error=0.22, unknown_label=-1)
    without = setrules.fit_triage(p[known], labels[known], answer_error=0.22)
    assert rule.parameters["answer_from"] > without.parameters["answer_from"]
    caught = np.array(rule.predict_action(p[~known])) == "hand_off"
    assert rule.expected["unknown"]["catch_rate"] == caught.mean()
    assert rule.check(p, labels)["unknown"] == rule.expected["unknown"]


@pytest.mark.parametrize(
    ("n", "shift", "why"), [(3, 0, "only on 23 rows or more"), (900, 1, "surest rows tested were")]
)
def test_what_cannot_be_certified_is_handed_off_with_the_reason(n, shift, why):
    p, labels = population("smooth", n)
    with pytest.warns(setrules.InputWarning, match=f"No row is answered.*{why}"):
        rule = setrules.fit_triage(p, (labels + shift) % 6, **LIMITS)
    assert rule.predict_set(p).all()
    assert "No row is shortlisted" in rule.guarantee


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer_error": 5}, "answer_error must be a fraction"),
        ({"list_error": None}, "needs a limit on their error"),
        ({"max_size": 6}, "from 1 to 5"),
        ({"max_size": 1.5}, "whole number"),
        ({"by": [0] * 50}, "no guarantee with `by`"),
        ({"unknown_label": 2}, "is a class"),
    ],
)
def test_bad_options_are_refused_by_name(change, message):
    with pytest.raises(setrules.InputError, match=message):
        setrules.fit_triage(*population("smooth", 50), **LIMITS | change)


def test_other_rules_have_no_actions_and_a_damaged_file_is_refused(tmp_path):
    p, labels = population("smooth", 200)
    with pytest.raises(setrules.InputError, match="Only a triage rule"):
        setrules.fit_rule(p, labels, coverage=0.9).predict_action(p)
    setrules.fit_triage(p, labels, **LIMITS).save(path := tmp_path / "rule.json")
    saved = json.loads(path.read_text())
    for key, change in (("solution", {"max_size": 6}), ("reference", {"below": []})):
        path.write_text(json.dumps(saved | {key: saved[key] | change}))
        with pytest.raises(setrules.InputError, match=f"The entry '{key}'"):
            setrules.load_rule(path)
