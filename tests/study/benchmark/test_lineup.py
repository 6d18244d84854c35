"""Which methods the settings measure and show."""

import pytest

from setrules.base.errors import InputError
from setrules.study.benchmark.lineup import lineup_of, measured_levels, measured_methods
from setrules.study.benchmark.settings import models_of
from setrules.study.settings import parse_settings

MINE = {"mine": {"rule": "raps_tuned"}}


def settings_with(**benchmark):
    return parse_settings({"custom_rules": MINE, "benchmark": benchmark})


def measured(**benchmark):
    return [method.name for method in measured_methods(settings_with(**benchmark))]


def test_every_rule_gets_the_recalibration_and_a_form_that_is_never_empty():
    names = set(measured())
    plain = {name for name in names if not name.endswith(("+auto", "+cross"))}
    assert {f"{name}+auto" for name in plain} <= names
    assert {"prevalence", "raps+top", "raps_tuned+top", "saps_tuned+top", "pe"} <= plain
    assert plain.isdisjoint({"local", "pe_star", "u65", "lac+top", "ha+top"})
    assert {"ha+cross", "raps+cross", "mine+top+cross"} <= names
    assert "raps_tuned+cross" not in names


def test_a_choice_among_the_usual_methods_and_levels_changes_nothing_that_is_measured():
    choice = {"methods": ["mine", "lac", "raps+auto"], "control": "raps+auto", "levels": 0.95}
    assert measured(**choice) == measured()
    assert measured_levels(settings_with(**choice)) == [0.9, 0.95, 0.99]


def test_any_other_method_or_level_is_measured_besides():
    assert set(measured(methods=["pe+cross", "aps"])) - set(measured()) == {"pe+cross", "aps"}
    assert measured_levels(settings_with(levels=[0.8])) == [0.8, 0.9, 0.95, 0.99]


@pytest.mark.parametrize(
    ("benchmark", "controls"),
    [
        ({}, ["ha", "ha+auto", "ha+cross"]),
        ({"control": "lac+auto"}, ["lac+auto"]),
        ({"methods": ["mine", "lac", "ha"]}, ["ha"]),
        ({"methods": ["mine", "lac", "cr"]}, ["lac"]),
    ],
)
def test_the_controls(benchmark, controls):
    assert lineup_of(settings_with(**benchmark)).controls == controls


@pytest.mark.parametrize(
    ("benchmark", "message"),
    [
        ({"methods": ["raps+atuo"]}, r"benchmark\.methods: .*'raps\+auto'"),
        ({"methods": ["mien"]}, r"benchmark\.methods: .*'mine'"),
        ({"methods": ["local+auto"]}, "local needs features"),
        ({"methods": ["my.rule"]}, "List my.rule under `rules`"),
        ({"methods": []}, r"benchmark\.methods"),
        ({"control": "nothing"}, r"benchmark\.control: Unknown method"),
        ({"methods": ["lac"], "control": "ha"}, "Add 'ha' to benchmark.methods"),
        ({"levels": [95]}, r"benchmark\.levels"),
        ({"levels": [0.9, 0.9]}, "listed twice"),
    ],
)
def test_a_bad_choice_is_named(benchmark, message):
    with pytest.raises(InputError, match=message):
        settings_with(**benchmark)


def test_a_users_rule_cannot_take_a_methods_name():
    with pytest.raises(InputError, match=r"uses the name 'ha\+auto'"):
        parse_settings({"custom_rules": {"ha+auto": {"rule": "cr"}}})


def test_a_users_classifier_takes_part_wherever_there_are_features():
    settings = parse_settings({"custom_classifiers": {"bayes": {"estimator": "nb"}}})
    assert models_of(settings, "yeast") == ["logistic", "boosting", "bayes"]
    assert "bayes" in models_of(settings, "dna")
    assert models_of(settings, "mmlu") == ["llama"]
