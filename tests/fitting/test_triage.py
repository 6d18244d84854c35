"""Triage: its limits hold on the population, and it combines with the other options."""

import json
import re

import numpy as np
import pytest
from scipy.stats import binom

import setrules
from setrules.fitting.triage.certificate import ActionTest, certified_rule, planning_rows
from setrules.fitting.triage.refusal import Refusal
from setrules.fitting.triage.rule import Leaders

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


def most_errors(rows, limit, risk):
    return np.count_nonzero(binom.cdf(np.arange(rows), rows, limit) <= risk) - 1


def block(values, right=0, second=0, third=0, missed=0):
    """Equal rows, of which so many have their true class first, second, third and not listed."""
    labels = np.repeat([0, 1, 2, 3], [right, second, third, missed])
    return np.tile(values, (len(labels), 1)), labels


def certified(planning, tested, answer_error=0.1, list_error=0.1, confidence=0.9):
    values, labels = (np.concatenate(parts) for parts in zip(*planning, *tested, strict=True))
    leaders = Leaders(np.tile([0, 1, 2], (len(labels), 1)), values)
    plans = np.arange(len(labels)) < sum(len(labels) for _, labels in planning)
    return certified_rule(leaders, labels, plans, answer_error, list_error, confidence)[0]


SURE, UNSURE = [0.9, 0.05, 0.02], [0.5, 0.3, 0.1]
PLANNING = [block(SURE, right=100), block(UNSURE, second=100)]


@pytest.mark.parametrize(("list_error", "risk"), [(None, 0.1), (0.1, 0.05)])
def test_the_answers_get_all_of_the_risk_without_lists_and_half_with_them(list_error, risk):
    allowed = most_errors(1000, limit=0.1, risk=risk)
    for errors, level in ((allowed, 0.9), (allowed + 1, None)):
        tested = [block(SURE, right=1000 - errors, second=errors), block(UNSURE, second=1000)]
        assert certified(PLANNING, tested, list_error=list_error).answer_from == level


def test_the_lists_get_half_of_the_risk_and_no_credit_for_the_rows_that_stopped_the_answers():
    allowed = most_errors(1000, limit=0.1, risk=0.05)
    for errors, level in ((allowed, 0), (allowed + 1, None)):
        unsure = block(UNSURE, right=1000 - errors, second=500, missed=errors)
        rule = certified(PLANNING, [block(SURE, right=1000), unsure])
        assert (rule.answer_from, rule.list_from) == (0.9, level)


def test_shorter_lists_are_tested_with_the_same_risk_and_rows():
    allowed = most_errors(1000, limit=0.1, risk=0.05)
    for errors, floor in ((allowed, 0.1), (allowed + 1, 0)):
        unsure = block(UNSURE, right=1000 - errors, second=500, third=errors)
        rule = certified(PLANNING, [block(SURE, right=1000), unsure])
        assert (rule.list_from, rule.list_floor) == (0, floor)


def test_shorter_lists_do_not_get_the_risk_that_a_failed_start_lost():
    fuller = [0.5, 0.35, 0.1]
    planning = [*PLANNING, block(fuller, second=100)]
    failed_start = block(fuller, right=70, missed=30)
    allowed = most_errors(1000, limit=0.1, risk=0.025) - 30
    for errors, floor in ((allowed, 0.1), (allowed + 1, 0)):
        unsure = block(UNSURE, right=900 - errors, second=500, third=errors)
        rule = certified(planning, [block(SURE, right=1000), failed_start, unsure])
        assert (rule.list_from, rule.list_floor) == (0, floor)


def test_the_lists_keep_their_risk_given_where_the_answers_stopped():
    """The rows that stop the answers are the lists' only hits, and 31% of the lists miss.

    If those rows counted, 16% of the fits that stop there would certify 30%.
    """
    rng = np.random.default_rng(0)
    hopeless = [0.4, 0.3, 0.2]
    planning = [block(SURE, right=50), block(UNSURE, second=7), block(hopeless, missed=3)]
    rules = []
    for right, second, missed in rng.multinomial(400, [0.8, 0.138, 0.062], size=600):
        tested = [block(SURE, right), block(UNSURE, second=second), block(hopeless, missed=missed)]
        rules.append(certified(planning, tested, 0.19, list_error=0.3, confidence=0.8))
    stopped = [rule for rule in rules if rule.answer_from == 0.9]
    assert len(stopped) > 50
    assert np.mean([rule.list_from is not None for rule in stopped]) <= 0.1


def two_starts(errors_by_level):
    """A test of four levels of 1,000 rows each. The planning rows start it at 3 and at 1."""
    levels = [3.0, 2.0, 1.0, 0.0]
    scores = np.append(np.repeat(levels, [100, 50, 50, 100]), np.repeat(levels, 1000))
    wrong = np.concatenate([np.arange(300) >= 200, *(np.arange(1000) < k for k in errors_by_level)])
    return ActionTest(scores, wrong, np.arange(len(scores)) < 300, limit=0.1, risk=0.1)


def test_each_start_has_half_of_the_risk_and_only_an_unbroken_run_hands_it_on():
    first = most_errors(1000, limit=0.1, risk=0.05)
    assert two_starts([first, 1000, 0, 0]).run().level == 3
    assert two_starts([first + 1, 0, 1000, 0]).run().level is None
    whole = most_errors(3000, limit=0.1, risk=0.1)
    assert two_starts([0, 0, whole, 1000]).run().level == 1
    assert two_starts([0, 0, whole + 1, 0]).run().level == 2
    half = most_errors(3000, limit=0.1, risk=0.05)
    assert two_starts([half, 0, 0, 1000]).run().level == 1
    assert two_starts([half + 1, 0, 0, 0]).run().level is None


def test_the_lowest_level_tested_is_that_of_the_last_failure():
    assert two_starts([0, 1000, 0, 0]).run().lowest_tested == 1
    assert two_starts([0, 0, 0, 1000]).run().lowest_tested == 0


@pytest.fixture(scope="module")
def good_model():
    """Probabilities and labels of a classifier of ten classes that is right on 93% of the rows."""
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=20_000)
    odds = np.exp(3.2 * (rng.normal(size=(20_000, 10)) + 3.2 * np.eye(10)[labels]))
    return odds / odds.sum(axis=1, keepdims=True), labels


def test_3000_rows_of_a_good_model_always_get_answers_and_mostly_lists(good_model):
    p, labels = good_model
    leaders = Leaders.of(p, 3)
    plans = np.arange(3000) < planning_rows(3000)
    refused = []
    for drawn in np.random.default_rng(1).integers(len(p), size=(100, 3000)):
        refused += certified_rule(leaders.take(drawn), labels[drawn], plans, 0.02, 0.05, 0.95)[1]
    assert "answer" not in refused
    assert len(refused) <= 10


def test_the_rows_that_a_refusal_advises_mostly_do(good_model):
    p, labels = good_model
    helped = []
    for drawn in np.random.default_rng(1).integers(len(p), size=(40, 10_000)):
        few = drawn[:200]
        rule = setrules.fit_triage(p[few], labels[few], answer_error=0.02)
        advice = re.search(r"[Aa]bout ([\d,]+) more labelled rows", rule.guarantee)
        if advice:
            more = drawn[: 200 + int(advice[1].replace(",", ""))]
            rule = setrules.fit_triage(p[more], labels[more], answer_error=0.02)
            helped.append(rule.parameters["answer_from"] is not None)
    assert len(helped) >= 20
    assert np.mean(helped) >= 0.8


@pytest.mark.parametrize(
    ("errors", "why"),
    [
        (8, r"That is below the limit of 15%, but .* About 100 more labelled rows"),
        (14, r"That is too near the limit of 15%, so raise"),
        (15, r"That is not below the limit of 15%, so raise"),
    ],
)
def test_a_refusal_says_what_was_seen_and_what_would_help(errors, why):
    reason = Refusal(rows=100, errors=errors, limit=0.15, risk=0.025).reason("answer", 110, "rows")
    assert re.match(f"No row is answered: {errors}.0% of the 100 surest answers .* {why}", reason)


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
    ("n", "shift", "why"), [(3, 0, "at least 23 tested rows"), (900, 1, "is not below the limit")]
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
