"""Built-in names in `custom_classifiers`, from the settings to the cached posteriors."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from setrules.base.errors import InputError
from setrules.base.posteriors import load_posteriors
from setrules.study.classifiers.steps import train
from setrules.study.datasets.dataset import save_dataset
from setrules.study.settings import parse_settings

DEFAULTS = parse_settings({}).classifier_settings.model_dump()
SHORT = {"max_epochs": 5}


@pytest.fixture
def posteriors(blobs, tmp_path):
    save_dataset(tmp_path / "blobs.npz", replace(blobs(n_test=20), components=2))
    paths = {key: tmp_path / f"{key}.npz" for key in ("paper", "heldout")}

    def run(name, **entry):
        custom = {name: entry} if entry else {}
        config = {"classifier_settings": {"mlp": SHORT}, "custom_classifiers": custom}
        settings = parse_settings(config)
        train.main(
            dataset="blobs",
            prepared=tmp_path / "blobs.npz",
            classifier=name,
            model=entry.get("estimator"),
            seed_name=settings.custom_classifiers[name].seeded_as(name) if entry else None,
            settings=settings.of_classifier(name),
            **{"seed": 0, "folds": 0, "inner_folds": 2, **paths},
        )
        return load_posteriors(paths["heldout"])

    return run


def test_a_variant_has_the_built_in_preprocessing(posteriors):
    assert_array_equal(
        posteriors("x", estimator="nb").probabilities, posteriors("nb").probabilities
    )


@pytest.mark.parametrize(
    "entry",
    [{"params": SHORT, "calibration": "sigmoid"}, {"params": SHORT | {"calibration": "sigmoid"}}],
)
def test_another_calibration_is_of_the_same_network(posteriors, entry):
    plain, variant = posteriors("mlp"), posteriors("x", estimator="mlp", **entry)
    assert_array_equal(variant.uncalibrated, plain.uncalibrated)
    assert not np.allclose(variant.probabilities, plain.probabilities)


def test_another_name_is_another_seed_unless_it_borrows_one(posteriors):
    entry = {"estimator": "mlp", "params": SHORT}
    first = posteriors("x", **entry).uncalibrated
    for other in (posteriors("mlp"), posteriors("y", **entry)):
        assert not np.allclose(other.uncalibrated, first)
    borrowed = posteriors("y", **entry, calibration="isotonic", seed_name="x")
    assert_array_equal(borrowed.uncalibrated, first)


def test_params_are_typed_and_start_from_the_defaults():
    entry = {"estimator": "svm", "params": {"gamma": "1e-3"}}
    config = {"classifier_settings": {"svm": {"cost": 1}}, "custom_classifiers": {"x": entry}}
    expected = {"cost": 10, "gamma": 0.001, "calibration": "pairwise"}
    assert parse_settings(config).of_classifier("x") == expected


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"estimator": "SVM"}, "x.estimator: .*Did you mean 'svm'"),
        ({"estimator": "svm", "params": {"cots": 1}}, "x.params: .*Did you mean 'cost'"),
        ({"estimator": "svm", "params": {"gamma": 0}}, "x.params.gamma: .*greater than"),
        ({"estimator": "svm", "params": {"gamma": True}}, "x.params.gamma: .*must be a number"),
        ({"estimator": "svm", "calibration": "none"}, "cannot be 'none'"),
        ({"estimator": "nb", "calibration": "none", "params": {"calibration": "none"}}, "twice"),
    ],
)
def test_a_bad_variant_is_named(entry, message):
    with pytest.raises(InputError, match=message):
        parse_settings({"custom_classifiers": {"x": entry}})


@pytest.mark.parametrize("value", [1e-300, 10**30])
@pytest.mark.parametrize(
    ("name", "key"),
    [(name, key) for name, own in DEFAULTS.items() for key in own if key != "calibration"],
)
def test_every_number_has_limits(name, key, value):
    with pytest.raises(InputError, match=f"classifier_settings.{name}.{key}: "):
        parse_settings({"classifier_settings": {name: {key: value}}})


def test_checking_built_in_classifiers_imports_no_slow_library():
    code = (
        "import sys, setrules.study.classifiers.settings as settings\n"
        "for name in settings.BUILT_IN: settings.CustomClassifier(estimator=name)\n"
        "print(sorted({'sklearn', 'scipy.special', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
