import re
from pathlib import Path

import pytest
import yaml

from setrules.base.errors import InputError
from setrules.study.settings import Section, Settings, parse_settings

CHECKOUT = Path(__file__).parents[3]


def keys_and_defaults(model=Settings, prefix=""):
    for name, field in model.model_fields.items():
        inner = [field.annotation, *getattr(field.annotation, "__args__", ())]
        sections = [t for t in inner if isinstance(t, type) and issubclass(t, Section)]
        if not sections:
            yield prefix + name, field.get_default(call_default_factory=True)
        else:
            is_map = sections[0] is not field.annotation
            yield from keys_and_defaults(sections[0], f"{prefix}{name}.{'NAME.' * is_map}")


def test_the_config_file_holds_every_setting_at_its_default():
    config = yaml.safe_load((CHECKOUT / "config.yaml").read_text())
    assert {key: {} if key.startswith("custom_") else v for key, v in config.items()} == (
        Settings().model_dump()
    )
    assert parse_settings(config) == Settings()


def test_the_docs_list_every_setting_with_its_default():
    text = (CHECKOUT / "docs/settings.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `([\w.]+)` \| (.*?) \|", text, re.MULTILINE))
    defaults = dict(keys_and_defaults())
    assert documented.keys() == defaults.keys()
    for key, cell in documented.items():
        if literal := re.fullmatch("`([^`]*)`", cell):
            assert yaml.safe_load(literal[1]) == defaults[key], key


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"dataset": ["vowel"]}, ["'dataset'", "Did you mean 'datasets'?"]),
        ({"datasets": ["vowels"]}, ["datasets:", "Did you mean 'vowel'?"]),
        ({"classifiers": ["SVM"]}, ["classifiers:", "Did you mean 'svm'?"]),
        ({"rules": ["pestar"]}, ["rules:", "Did you mean 'pe_star'?"]),
        ({"rules": ["no_such_module.phi"]}, ["rules:", "Cannot import no_such_module.phi"]),
        ({"rules": ["ha", "ha"]}, ["rules:", "twice"]),
        ({"rules": []}, ["rules:"]),
        ({"studies": ["simulations"]}, ["studies:", "Did you mean 'simulation'?"]),
        ({"simulation": {"draw": 3}}, ["simulation:", "Did you mean 'draws'?"]),
        ({"simulation": {"sigmas": [0.5, 0.2]}}, ["simulation.sigmas:", "increase"]),
        ({"simulation": 3}, ["simulation:", "map"]),
        ({"thresholds": 1}, ["thresholds:", "2"]),
        ({"thresholds": 10.5}, ["thresholds:", "10.5"]),
        ({"seed": True}, ["seed:", "number"]),
        ({"offline": "perhaps"}, ["offline:", "perhaps"]),
        ({"constraints": {"error": float("nan")}}, ["constraints.error:"]),
        ({"classifier_settings": {"svm": {"calibration": "none"}}}, ["svm.calibration:"]),
        ({"classifier_settings": {"nb": {"calibration": "isotone"}}}, ["mean 'isotonic'?"]),
        ({"classifiers": []}, ["classifiers:", "empty"]),
        ({"datasets": []}, ["datasets:", "empty"]),
        ({"custom_datasets": {"x": {"path": "no.csv"}}}, ["custom_datasets.x.path:", "no.csv"]),
        ({"custom_datasets": {"x": {"label": "y"}}}, ["custom_datasets.x.path:", "required"]),
        ({"custom_datasets": {"Vowel": {"path": __file__}}}, ["clashes with 'vowel'"]),
        ({"custom_classifiers": {"x": {"estimator": "math.no"}}}, ["custom_classifiers.x:"]),
        ({"format_version": 2, "novelty": 1}, ["format_version:", "Upgrade"]),
        ({"folds": 1, "bootstrap": -1}, ["folds:", "bootstrap:"]),
    ],
)
def test_a_bad_setting_is_named(config, words):
    with pytest.raises(InputError) as raised:
        parse_settings(config)
    assert [word for word in words if word not in str(raised.value)] == []


@pytest.mark.parametrize("name", ["a/b", "..", "{x}", "<b>", " a", "", "a\nb", "é" * 101])
def test_a_name_that_cannot_be_a_folder_or_a_wildcard_is_refused(name):
    with pytest.raises(InputError, match="A name"):
        parse_settings({"custom_posteriors": {name: {"path": __file__}}})


def test_values_may_arrive_as_text_as_they_do_from_the_command_line():
    svm = {"cost": "1e-3", "gamma": "null"}
    settings = parse_settings({"datasets": "dna", "classifier_settings": {"svm": svm}})
    assert settings.datasets == ["dna"]
    assert settings.of_classifier("svm") == {
        "cost": 0.001,
        "gamma": None,
        "calibration": "pairwise",
    }


def test_the_mirror_comes_from_the_environment_and_its_password_stays_out_of_reports(monkeypatch):
    monkeypatch.setenv("SETRULES_MIRROR", "http://me:secret@127.0.0.1/data")
    assert parse_settings({"mirror": None}).for_provenance()["mirror"] == "http://127.0.0.1/data"
    assert parse_settings({"mirror": "here"}).mirror == "here"
