import json
import re
from pathlib import Path

import numpy as np
import pytest

import setrules
from setrules.base.errors import InputError
from setrules.fitting.limits.goal import least_cost_rule
from setrules.fitting.limits.rule import LimitRule


@pytest.fixture(scope="module")
def votes(simulate):
    return simulate(900, 4, "votes")


@pytest.fixture(scope="module")
def rule(votes):
    return least_cost_rule(*votes, "abcd", error=0.15, class_error={"b": 0.1}, rejection=0.3)


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_row_gets_the_same_set_alone_in_a_batch_or_in_another_order(votes, with_ids):
    probabilities, ids = votes[0], np.arange(900)
    rule = least_cost_rule(*votes, "abcd", error=0.03, ids=ids if with_ids else None)
    sets, order = rule.predict(probabilities, ids), np.random.default_rng(0).permutation(900)
    assert len({row.tobytes() for row in sets[probabilities[:, 0] == 1]}) > 1 or not with_ids
    np.testing.assert_array_equal(rule.predict(probabilities[order], ids[order]), sets[order])
    np.testing.assert_array_equal(rule.predict(np.asfortranarray(probabilities), ids), sets)
    for row in range(40):
        np.testing.assert_array_equal(rule.predict(probabilities[[row]], [row])[0], sets[row])


def test_a_rule_fitted_with_ids_is_refused_without_them(votes):
    with pytest.raises(InputError, match="every row needs one"):
        setrules.fit_limits(*votes, error=0.1, ids=range(900)).predict_set(votes[0])


def test_a_saved_rule_gives_the_same_sets_and_words(rule, votes):
    text = json.dumps(rule.model_dump(), allow_nan=False)
    read = LimitRule.from_dict(json.loads(text))
    np.testing.assert_array_equal(read.predict(votes[0]), rule.predict(votes[0]))
    assert (read.guarantee, read.model_dump()) == (rule.guarantee, rule.model_dump())
    assert len(text) < 1000


@pytest.mark.parametrize("damage", [None, "text", -1.5, float("nan"), [], {"x": 1}], ids=repr)
def test_every_damaged_field_is_refused(rule, damage):
    saved = rule.model_dump()
    for key in saved:
        with pytest.raises(InputError):
            LimitRule.from_dict(saved | {key: damage})
        with pytest.raises(InputError, match=key):
            LimitRule.from_dict({name: saved[name] for name in saved if name != key})


def test_a_rule_saved_with_extreme_limits_still_opens(rule):
    saved = rule.model_dump() | {"limits": {"error": 1e-200}, "class_cost": 1e100}
    assert LimitRule.from_dict(saved).model_dump() == saved


def test_the_guarantee_rounds_neither_confidence_nor_limit(votes):
    rule = least_cost_rule(*votes, "abcd", error=0.2000004, confidence=0.9999999)
    assert "error at most 0.2000004" in rule.guarantee
    assert rule.guarantee.startswith("With 99.99999% confidence")


def test_a_newer_format_is_refused(rule):
    with pytest.raises(InputError, match="Upgrade"):
        LimitRule.from_dict(rule.model_dump() | {"format_version": 3})


def test_only_a_certified_rule_claims_a_guarantee(rule, votes):
    assert rule.guarantee.startswith("With 95% confidence")
    assert "error of 'b' at most 0.1" in rule.guarantee
    for calibration in ("plugin", "empirical"):
        other = least_cost_rule(*votes, "abcd", error=0.1, calibration=calibration)
        assert other.guarantee.startswith("No guarantee")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"error": None}, "at least one limit"),
        ({"error": 5}, "error must be a fraction"),
        ({"error": float("nan")}, "error must be a fraction"),
        ({"mean_size": 0.5}, "mean_size must be .* at least 1"),
        ({"class_error": {"cta": 0.1}}, "Did you mean 'cat'"),
        ({"class_error": [0.1, 0.1]}, "class_error must be a fraction"),
        ({"rejection_size": 3}, "from 2 to 2"),
        ({"class_cost": -1}, "class_cost"),
        ({"calibration": "certifed"}, "Did you mean 'certified'"),
        ({"confidence": 95}, "confidence must be a fraction"),
        ({"error": 1e-320}, "error must be at least 1e-12"),
        ({"class_error": {"dog": 1e-200}}, "class_error must be at least 1e-12"),
        ({"rejection": 1e-320}, "rejection, unless it is 0, must be at least 1e-12"),
        ({"confidence": 1e-17}, "confidence must be at least 1e-12"),
        ({"confidence": 1 - 1e-16}, "confidence must be at most"),
        ({"class_cost": 1e100}, "class_cost must be at most"),
        ({"mean_size": 10**400}, "mean_size must be a finite number"),
        ({"seed": 0.5}, "seed"),
        ({"ids": [1]}, "2 rows but 1 ids"),
        ({"classes": ["cat", "cat"]}, "its own name"),
        ({"classes": ["1", 1], "labels": ["1", 1]}, "name of its own"),
        ({"labels": ["cat", 2]}, "none of the classes"),
        ({"labels": ["cat"]}, "For 2 rows the labels"),
        ({"probabilities": [[0.5, 0.5], [np.nan, 1]]}, r"probabilities\[1, 0\]"),
        ({"probabilities": [[2, -1], [0, 1]]}, r"probabilities\[0, 0\]"),
        ({"probabilities": [0.5, 0.5]}, "must have shape"),
        ({"probabilities": np.empty((0, 2)), "labels": []}, "at least one row"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    names = ["cat", "dog"]
    good = {"probabilities": np.eye(2), "labels": names, "classes": names, "error": 0.1}
    with pytest.raises(InputError, match=message):
        setrules.fit_limits(**good | change)


def test_the_documented_example_runs():
    page = (Path(__file__).parents[3] / "docs" / "limits.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["sets"].shape == (5, 3)
