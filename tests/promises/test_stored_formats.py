"""What users stored with a release opens whole. Each release wrote the files in its folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import setrules
from setrules.study.settings import parse_settings

RELEASE_1 = Path(__file__).with_name("release_1")
RELEASE_2 = Path(__file__).with_name("release_2")
GIVEN_1 = json.loads((RELEASE_1 / "rules/sets.json").read_text())
GIVEN_2 = json.loads((RELEASE_2 / "sets.json").read_text())
ROWS_2 = json.loads((RELEASE_2 / "rows.json").read_text())


def opened_and_saved_again(path, tmp_path):
    saved = json.loads(path.read_text())
    rule = setrules.load_rule(path, allow_import=True)
    assert list(rule.classes) == saved["classes"]
    if saved["format_version"] == 1 and saved["uses_ids"]:  # its draws cannot be migrated
        assert rule.guarantee.endswith(f"fit the rule again. {saved['guarantee']}")
    else:
        assert rule.guarantee == saved["guarantee"]
    assert (rule.goal, rule.expected) == (saved["goal"], saved["expected"])
    rule.save(tmp_path / "again.json")
    return rule, setrules.load_rule(tmp_path / "again.json", allow_import=True)


def as_words(sets):
    return " ".join("".join(map(str, row)) for row in np.asarray(sets, dtype=int))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GIVEN_1["sets"])
def test_a_rule_of_format_1_gives_the_same_sets_also_when_saved_again(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(RELEASE_1)
    for rule in opened_and_saved_again(RELEASE_1 / f"rules/{name}.json", tmp_path):
        sets = rule.predict_set(GIVEN_1["probabilities"], GIVEN_1["ids"])
        assert as_words(sets) == GIVEN_1["sets"][name]


def answers(rule, table, needs):
    """What a rule says of one of the tables in `rows.json`, given the arguments that it `needs`."""
    rows = np.array(ROWS_2[table], dtype=np.float32 if table == "votes32" else np.float64)
    arguments = {name: ROWS_2[name] for name in needs}
    if "features" in arguments:
        arguments["features"] = pd.DataFrame(arguments["features"])
    lists = rule.predict_classes(rows, **arguments)
    found = {
        "sets": as_words(rule.predict_set(rows, **arguments)),
        "classes": " ".join("|".join(map(str, names)) for names in lists),
    }
    if rule.name == "triage":
        found["actions"] = " ".join(rule.predict_action(rows))
    return found


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GIVEN_2)
def test_a_rule_of_format_2_gives_the_same_sets_also_when_saved_again(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(RELEASE_2)
    given = GIVEN_2[name]
    for rule in opened_and_saved_again(RELEASE_2 / f"rules/{name}.json", tmp_path):
        assert answers(rule, given["table"], given["needs"]) == given["answers"]


def test_cached_posteriors_of_format_2_open_whole():
    cached = setrules.load_posteriors(RELEASE_2 / "posteriors.npz")
    for name, value in json.loads((RELEASE_2 / "posteriors.json").read_text()).items():
        np.testing.assert_array_equal(getattr(cached, name), value)


def test_cached_posteriors_of_format_1_open_whole():
    cached = setrules.load_posteriors(RELEASE_1 / "posteriors.npz")
    with np.load(RELEASE_1 / "posteriors.npz") as arrays:
        assert len(arrays.files) == 12
        for name in set(arrays.files) - {"format_version"}:
            np.testing.assert_array_equal(getattr(cached, name), arrays[name])
    assert [scored.sum() for scored, _ in cached.by_fold()] == [6, 6]


def assert_holds(settings, given):
    for key, value in given.items():
        if isinstance(value, dict):
            assert_holds(settings[key], value)
        elif value is not None:
            assert settings[key] == value, key


@pytest.mark.parametrize(
    "path", [RELEASE_1 / "config.yaml", RELEASE_1 / "own_config.yaml", RELEASE_2 / "config.yaml"]
)
def test_a_config_file_keeps_every_value(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    config = yaml.safe_load(path.read_text())
    assert_holds(parse_settings(config).model_dump(), config)
