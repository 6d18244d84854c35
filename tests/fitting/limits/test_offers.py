import re

import numpy as np
import pytest

from setrules.fitting.limits.goal import least_cost_rule
from setrules.fitting.limits.offers import UnmetLimits
from setrules.fitting.limits.rule import CALIBRATIONS


@pytest.fixture(scope="module")
def rows(simulate):
    return (*simulate(900, 4), "abcd")


def refused(rows, **arguments):
    with pytest.raises(UnmetLimits, match="cannot be") as refusal:
        least_cost_rule(*rows, **arguments)
    return refusal.value


def changes(offer, asked):
    return {name: value for name, value in offer.items() if value != asked[name]}


@pytest.mark.parametrize("calibration", CALIBRATIONS)
@pytest.mark.parametrize(
    "asked",
    [
        {"error": 0.0312345678, "mean_size": 1.1},
        {"error": 0.03, "mean_size": 1.1, "rejection": 0.5},
        {"error": 0.03, "mean_size": 1.3, "class_error": {"a": 0.3}},
    ],
    ids=str,
)
def test_an_offer_loosens_one_limit_as_little_as_will_do_and_works_as_printed(
    rows, calibration, asked
):
    error = refused(rows, calibration=calibration, **asked)
    printed = re.findall(r"(mean size|error) at most ([\d.]*\d)", str(error).split("nearest")[1])
    assert [name for name, _ in printed] == ["mean size", "error"]
    for (words, digits), offer in zip(printed, error.nearest, strict=True):
        name, value = words.replace(" ", "_"), float(digits)
        assert offer == asked | {name: value}
        assert least_cost_rule(*rows, calibration=calibration, **offer).limits == offer
        refused(rows, calibration=calibration, **offer | {name: 0.99 * value})
    assert ("certify it on new ones" in str(error)) == (calibration == "certified")


@pytest.mark.parametrize(
    "others",
    [
        *({"calibration": name} for name in CALIBRATIONS),
        {"calibration": "plugin", "rejection": 0.05},
        {"calibration": "empirical", "class_error": {"a": 0.15}},
    ],
    ids=str,
)
def test_a_looser_request_gets_no_worse_offer(rows, others):
    errors, sizes = np.linspace(0.02, 0.07, 4), np.linspace(1.05, 1.3, 4)
    offers = [
        [refused(rows, error=e, mean_size=s, **others).nearest for s in sizes] for e in errors
    ]
    offered = np.array([[(a["mean_size"], b["error"]) for a, b in row] for row in offers])
    assert (np.diff(offered, axis=0) <= 0).all()
    assert (np.diff(offered, axis=1) <= 0).all()


def test_an_offer_does_not_depend_on_how_tight_its_own_limit_was(rows):
    asked = {"mean_size": 1.2, "class_error": {"a": 0.3}}
    offers = [refused(rows, error=error, **asked).nearest[-1] for error in (0.01, 0.04, 0.1)]
    assert offers[0] == offers[1] == offers[2]
    assert offers[0]["error"] > 0.1


def test_a_tight_class_limit_does_not_drag_the_error_along(rows):
    asked = {"error": 0.3, "mean_size": 1.1, "class_error": {"a": 0.001, "b": 0.5}}
    offers = refused(rows, calibration="empirical", **asked).nearest
    assert all(len(changes(offer, asked)) == 1 for offer in offers)
    (classes,) = (
        offer["class_error"] for offer in offers if "class_error" in changes(offer, asked)
    )
    assert classes["b"] == 0.5
    assert 0.001 < classes["a"] < 0.2


def test_one_limit_for_all_classes_stays_one_limit(rows):
    error = refused(rows, class_error=0.05, mean_size=1.1, calibration="empirical")
    value = float(re.findall(r"every class's error at most ([\d.]*\d)", str(error))[-1])
    rule = least_cost_rule(*rows, class_error=value, mean_size=1.1, calibration="empirical")
    assert rule.limits == error.nearest[-1]


def test_many_class_limits_rise_together_and_looser_ones_stay(simulate):
    rows = (*simulate(600, 12), range(12))
    asked = dict.fromkeys(range(11), 0.05) | {11: 0.9}
    error = refused(rows, class_error=asked, mean_size=1.5, calibration="empirical")
    value = float(re.search(r"every class limit below (\S+) raised to it", str(error))[1])
    assert list(error.nearest[-1]["class_error"].values()) == [value] * 11 + [0.9]


def test_where_no_one_limit_is_enough_the_errors_are_kept_first(rows):
    asked = {"error": 0.02, "class_error": {"a": 0.01, "b": 0.01}, "mean_size": 1, "rejection": 0}
    others = {"rejection_size": 2, "calibration": "empirical"}
    error = refused(rows, **asked, **others)
    (offer,) = error.nearest
    assert "Loosening one is not enough" in str(error)
    assert set(changes(offer, asked)) == {"mean_size", "rejection"}
    assert least_cost_rule(*rows, **offer, **others).limits == offer
