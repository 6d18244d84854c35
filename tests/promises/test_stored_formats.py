"""What users stored with a release opens whole. That release wrote the files in `release_1`."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import setrules
from setrules.study.settings import parse_settings

RELEASE = Path(__file__).with_name("release_1")
EXPECTED = json.loads((RELEASE / "rules/sets.json").read_text())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPECTED["sets"])
def test_a_saved_rule_gives_the_same_sets_and_does_so_when_saved_again(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(RELEASE)
    saved = json.loads((RELEASE / f"rules/{name}.json").read_text())
    rule = setrules.load_rule(RELEASE / f"rules/{name}.json", allow_import=True)
    assert (list(rule.classes), rule.guarantee) == (saved["classes"], saved["guarantee"])
    assert (rule.goal, rule.expected) == (saved["goal"], saved["expected"])
    rule.save(tmp_path / "again.json")
    for loaded in (rule, setrules.load_rule(tmp_path / "again.json", allow_import=True)):
        sets = loaded.predict_set(EXPECTED["probabilities"], EXPECTED["ids"])
        words = ("".join(map(str, row)) for row in sets.astype(int))
        assert " ".join(words) == EXPECTED["sets"][name]


def test_cached_posteriors_open_whole():
    cached = setrules.load_posteriors(RELEASE / "posteriors.npz")
    with np.load(RELEASE / "posteriors.npz") as arrays:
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


@pytest.mark.parametrize("name", ["config.yaml", "own_config.yaml"])
def test_a_config_file_keeps_every_value(name, monkeypatch):
    monkeypatch.chdir(RELEASE)
    config = yaml.safe_load((RELEASE / name).read_text())
    assert_holds(parse_settings(config).model_dump(), config)
