"""Checks with a history: their alarms, the rows that they refuse, and the stored format."""

import copy
import importlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import setrules
from setrules.fitting.monitoring.betting import Account, spent_on
from setrules.fitting.monitoring.evidence import ShareWithin
from setrules.fitting.threshold.promises import CutCoverage, ErrorLaw

pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")

RELEASES = Path(__file__).parents[1] / "promises"
FROZEN = Path(__file__).with_name("history_1.json")
KINDS = {
    "plain": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, break_ties=False),
    "exact": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, break_ties=True),
    "per class": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, per_class=True),
    "by": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, by=np.arange(len(y)) % 2),
    "groups": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, groups=range(len(y))),
    "confidence": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, confidence=0.9),
    "cross fit": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, cross_fit=True),
    "mix": lambda p, y: setrules.fit_rule(p, y, "lac", coverage=0.9, class_mix=[1, 1, 1]),
    "limits": lambda p, y: setrules.fit_limits(p, y, error=0.1, class_error=0.2, mean_size=2.2),
    "triage": lambda p, y: setrules.fit_triage(p, y, answer_error=0.2, list_error=0.2, max_size=2),
}


def draw(rng, n, votes=0, c=3):
    p = rng.dirichlet(np.full(c, 0.5), n)
    labels = rng.multinomial(1, p).argmax(axis=1)
    return (rng.multinomial(votes, p) / votes if votes else p), labels


def started(votes=0, n=60, c=3, **keys):
    """A rule, some later rows, and the history that has seen them."""
    rng = np.random.default_rng(0)
    rule = setrules.fit_rule(*draw(rng, 1000, votes, c), "lac", coverage=0.8, break_ties=False)
    p, labels = draw(rng, n, votes, c)
    return rule, p, labels, rule.check(p, labels, history={}, **keys)["history"]


def test_the_evidence_is_the_mean_capital_and_what_is_yet_to_be_given():
    promise = ShareWithin(measure="error", level=0.05, values=np.ones(2, bool), share_of_alpha=0.5)
    unused = Account(measure="error", level=0.05, place={})
    account, _ = unused.after(promise.log_gains({}, 0), total=2, share_of_alpha=0.5)
    account, log_evidence = account.after(promise.log_gains({}, 1), total=2, share_of_alpha=0.5)
    ratios = np.array([1.5, 2, 3, 5])
    capitals = (ratios**2 / 31 + 30 / (31 * 32)) * ratios**2
    assert np.exp(log_evidence) == pytest.approx((capitals.mean() + 30 / 32) / 2)
    assert account.p_value == pytest.approx(np.exp(-log_evidence))
    assert sum(map(spent_on, range(100_000))) == pytest.approx(1, abs=1e-3)


def test_the_bets_against_a_cut_are_fair_over_all_its_calibrations():
    """With 7 misses in 12 earlier rows, a cut's error of Beta(2, 18) has become Beta(9, 23)."""
    law = {"error_law": ErrorLaw(misses=2, hits=18), "p_factor": 1, "share_of_alpha": 1}
    mean_factor = 0
    for misses in range(4):
        covered = np.arange(3) >= misses
        promise = CutCoverage(measure="coverage", level=0.9, values=covered, **law)
        earlier = {promise.key: Account(measure="coverage", level=0.9, place={}, rows=12, total=5)}
        factors = [np.exp(promise.log_gains(earlier, seed).sum(axis=1)) for seed in range(300)]
        mean_factor += stats.betabinom.pmf(misses, 3, 9, 23) * np.mean(factors, axis=0)
    assert mean_factor == pytest.approx(np.ones(4), abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_calm_and_then_raises_an_alarm_that_stays(kind, tmp_path):
    rng = np.random.default_rng(1)
    rule = KINDS[kind](*draw(rng, 1500))
    rule.save(tmp_path / "rule.json")
    history = {}
    broken = []
    for day in range(10):
        p, labels = draw(rng, 100)
        if day in (5, 6):
            labels = rng.integers(3, size=100)
        keys = {"by": np.arange(100) % 2, "groups": 1000 * day + np.arange(100)}
        keys = {kind: keys[kind]} if kind in keys else {}
        result = rule.check(p, None if day == 9 else labels, history=history, **keys)
        history = json.loads(json.dumps(result["history"], allow_nan=False))
        rule = setrules.load_rule(tmp_path / "rule.json")
        broken.append(result["broken"])
        assert not result["drift"]["drifted"]
    assert broken[:5] == [False] * 5
    assert broken[6:] == [True] * 4


def test_false_alarms_in_many_sorted_checks_of_few_calibration_rows_are_within_alpha():
    rng = np.random.default_rng(0)
    alarms = np.zeros(2)
    for _ in range(25):
        rule = setrules.fit_rule(*draw(rng, 30), "lac", coverage=0.8)
        result = {"history": {}}
        drifted = False
        for _ in range(10):
            p, labels = draw(rng, 200)
            order = np.argsort(p[np.arange(200), labels])
            result = rule.check(p[order], labels[order], history=result["history"], alpha=0.2)
            drifted |= result["drift"]["drifted"]
        alarms += result["broken"], drifted
    assert (alarms <= 0.2 * 25).all()


def test_the_order_of_the_rows_changes_no_finding():
    rule, p, labels, _ = started(n=500)
    labels[:100] = 0
    forward = rule.check(p, labels, history={})
    backward = rule.check(p[::-1], labels[::-1], history={})
    assert forward["history"]["accounts"] == backward["history"]["accounts"]


def test_one_large_check_finds_a_doubled_error():
    rule, p, labels, _ = started(n=30_000)
    outside = rule.predict_set(p).argmin(axis=1)
    labels[:7000] = outside[:7000]
    assert rule.check(p, labels, history={})["broken"]


def test_promises_that_a_check_does_not_meet_keep_their_share_of_alpha():
    rng = np.random.default_rng(0)
    rule = setrules.fit_rule(*draw(rng, 3000, c=10), "lac", coverage=0.9, per_class=True)
    result = rule.check(np.eye(10)[[0] * 20], [1] * 20)
    assert len(result["promises"]) == 1
    of_class, of_all = rule.check(np.eye(10)[[0] * 20], [1] * 20, history={})["promises"]
    assert (of_class["class"], of_class["p"]) == (
        1,
        pytest.approx(10 * of_all["p"], rel=1e-6, abs=0),
    )


def as_text(p, digits):
    file = io.StringIO()
    np.savetxt(file, p, fmt=digits)
    return np.loadtxt(io.StringIO(file.getvalue()))


@pytest.mark.parametrize(("votes", "n", "c"), [(0, 5, 3), (0, 60, 100), (0, 9000, 2), (8, 60, 3)])
def test_seen_rows_are_refused_in_any_order_and_format(votes, n, c):
    rule, p, labels, history = started(votes, n, c)
    before = copy.deepcopy(history)
    for again in (p, p.astype(np.float32), as_text(p, "%.15g"), as_text(p, "%.6f")):
        with pytest.raises(setrules.InputError, match=r"has seen these rows.*check 1"):
            rule.check(again[::-1], labels[::-1], history=history)
    assert history == before


@pytest.mark.parametrize(("n", "shared", "fresh"), [(60, 10, 50), (60, 60, 900), (20_000, 200, 0)])
def test_rows_that_overlap_an_earlier_check_are_refused(n, shared, fresh):
    rule, p, labels, history = started(n=n)
    rng = np.random.default_rng(1)
    history = rule.check(*draw(rng, 60), history=history)["history"]
    new_p, new_labels = draw(rng, fresh)
    with pytest.raises(setrules.InputError, match="in its check 1"):
        rule.check([*new_p, *p[:shared]], [*new_labels, *labels[:shared]], history=history)


def test_tied_rows_are_known_again_by_their_order_or_their_ids():
    rule, p, labels, history = started(votes=1, n=80)
    with pytest.raises(setrules.InputError, match="has seen"):
        rule.check(p, labels, history=history)
    ids = np.arange(500, 580)
    rule, p, labels, history = started(votes=1, n=80, ids=ids)
    with pytest.raises(setrules.InputError, match="has seen"):
        rule.check(p[:20:-1], labels[:20:-1], ids[:20:-1].astype(float), history=history)


@pytest.mark.parametrize("kind", ["one vote", "votes", "rounded", "repeats", "sure", "constant"])
@pytest.mark.parametrize("n", [3, 60])
def test_fresh_rows_that_tie_are_not_refused_though_sorted_and_numbered(kind, n):
    rng = np.random.default_rng(0)
    inputs = draw(rng, 300)[0]

    def rows(n):
        p, labels = draw(rng, n, votes={"one vote": 1, "votes": 8}.get(kind, 0))
        sharp = p**40 / (p**40).sum(axis=1, keepdims=True)
        tied = {"rounded": p.round(2), "repeats": rng.choice(inputs, n), "sure": sharp}
        p = np.full((n, 3), 1 / 3) if kind == "constant" else tied.get(kind, p)
        order = np.lexsort(p.T)
        return p[order], labels[order], np.arange(n)

    rule = setrules.fit_rule(*rows(1000)[:2], "lac", coverage=0.8)
    history = {}
    for _ in range(25):
        history = rule.check(*rows(n), history=history)["history"]
    assert len(history["checks"]) == 25


def test_labels_may_come_after_their_rows_but_only_once():
    rule, p, labels, _ = started()
    history = rule.check(p, history={})["history"]
    with pytest.raises(setrules.InputError, match="in its check 1"):
        rule.check(p, history=history)
    result = rule.check(p, labels, history=history)
    assert result["promises"][0]["rows"] == 60
    with pytest.raises(setrules.InputError, match="in its check 2"):
        rule.check(p, labels[::-1], history=result["history"])


def test_a_group_is_tested_once_unless_each_file_numbers_its_own():
    rule, _, _, history = started(groups=np.arange(60) // 2)
    rng = np.random.default_rng(1)
    result = rule.check(*draw(rng, 60), groups=20 + np.arange(60) // 2, history=history)
    assert (result["returning_rows"], result["promises"][0]["rows"]) == (20, 50)
    result = rule.check(*draw(rng, 60), groups=np.arange(60) // 2, history=result["history"])
    assert (result["returning_rows"], result["promises"][0]["rows"]) == (0, 80)
    with pytest.raises(setrules.InputError, match="all of these groups"):
        rule.check(*draw(rng, 6), groups=[5, 5, 7, 7, 49, 49], history=result["history"])


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda history: history["checks"].clear(), "changed after it was written"),
        (lambda history: history.pop("accounts"), "damaged: the entry 'accounts'"),
        (lambda history: history.pop("checksum"), "damaged"),
        (lambda history: history["checks"][0]["marks"].update(singles="abcd"), "damaged"),
        (lambda history: history.update(format_version=2), "Upgrade setrules"),
        (lambda history: history.update(format_version="1"), "damaged"),
        (lambda history: history.update(format="setrules rule"), "not a history"),
    ],
)
def test_a_damaged_history_is_refused(harm, message):
    rule, _, _, history = started()
    harm(history)
    with pytest.raises(setrules.InputError, match=message):
        rule.check(*draw(np.random.default_rng(1), 60), history=history)


def test_a_history_belongs_to_one_rule():
    rule, p, labels, history = started()
    later = draw(np.random.default_rng(1), 60)
    with pytest.raises(setrules.InputError, match="another rule"):
        rule.refit(p, labels).check(*later, history=history)
    same_cut = [setrules.fit_rule(p, labels, name, threshold=0.2) for name in ("lac", "ha")]
    with pytest.raises(setrules.InputError, match="another rule"):
        same_cut[0].check(*later, history=same_cut[1].check(p, labels, history={})["history"])
    with pytest.raises(setrules.InputError, match="not a history"):
        rule.check(*later, history="history.json")


def test_a_rule_of_your_own_keeps_its_history_when_saved(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(RELEASES / "release_1")
    rng = np.random.default_rng(0)
    own = importlib.import_module("released_rules").odds
    rule = setrules.fit_rule(*draw(rng, 200), own, coverage=0.9)
    history = rule.check(*draw(rng, 50), history={})["history"]
    rule.save(tmp_path / "rule.json")
    rule = setrules.load_rule(tmp_path / "rule.json", allow_import=True)
    assert rule.check(*draw(rng, 50), history=history)["promises"][0]["rows"] == 100


@pytest.mark.parametrize(
    "name",
    [
        "1/rules/raps_per_class",
        "1/rules/limits",
        "1/rules/ha",
        "2/rules/per_class",
        "2/rules/limits_matrix",
        "2/rules/triage_temperature",
    ],
)
def test_a_released_rule_keeps_its_history_when_saved_again(name, tmp_path):
    rule = setrules.load_rule(RELEASES / f"release_{name}.json")
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(len(rule.classes), 0.3), (2, 300))
    history = rule.check(p[0], np.array(rule.classes)[p[0].argmax(axis=1)], history={})["history"]
    rule.save(tmp_path / "again.json")
    rule = setrules.load_rule(tmp_path / "again.json")
    result = rule.check(p[1], np.array(rule.classes)[p[1].argmin(axis=1)], history=history)
    assert result["broken"] is (None if name.endswith("ha") else True)


def test_a_history_of_format_1_opens_whole_and_knows_its_rule_rows_and_groups():
    frozen = json.loads(FROZEN.read_text())
    history = frozen["history"]
    rule = setrules.load_rule(RELEASES / "release_2/rules/per_class.json")
    with pytest.raises(setrules.InputError, match="in its check 2"):
        rule.check(**frozen["seen"], history=history)
    result = rule.check(**frozen["next"], history=history)
    assert result["history"]["checks"][:-1] == history["checks"]
    assert result["returning_rows"] == 2
    for found, expected in zip(result["promises"], frozen["promises"], strict=True):
        assert found == pytest.approx(expected)
