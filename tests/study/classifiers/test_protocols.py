from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from setrules.base.errors import InputError, InputWarning
from setrules.study.classifiers.classifier import CALIBRATION_SETTINGS
from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import BUILT_IN, model_module
from setrules.study.datasets.folds import PROTOCOLS, Split, inner_splits, outer_splits

every_classifier = pytest.mark.parametrize("name", BUILT_IN)


def assert_distributions(result, n_classes):
    for values in (result.probabilities, result.uncalibrated, result.training_probabilities):
        assert values.dtype == np.float64
        assert values.shape[1] == n_classes
        assert values.min() >= 0
        assert_allclose(values.sum(axis=1), 1)


@every_classifier
def test_heldout_posteriors_do_not_depend_on_the_scored_labels(blobs, train, name):
    data = blobs()
    splits = {"heldout": outer_splits(data, "heldout", 3, seed=0)}
    before = train(name, data, splits)["heldout"]
    for split, (scored, training) in zip(splits["heldout"], before.by_fold(), strict=True):
        labels = data.labels.copy()
        labels[split.scored] = (labels[split.scored] + 1) % 3
        after = train(name, replace(data, labels=labels), splits)["heldout"]
        assert_array_equal(after.probabilities[scored], before.probabilities[scored])
        assert_array_equal(
            after.training_probabilities[training], before.training_probabilities[training]
        )
        assert not np.allclose(after.probabilities[~scored], before.probabilities[~scored])


@every_classifier
def test_a_wild_scored_row_changes_no_other_posterior(blobs, train, name):
    data = blobs(n_test=20)
    before = train(name, data)["heldout"]
    data.features[-1] = 1e300
    after = train(name, data)["heldout"]
    assert_array_equal(after.probabilities[:-1], before.probabilities[:-1])
    assert_distributions(after, 3)


def test_training_posteriors_are_in_sample_for_paper_and_out_of_fold_for_heldout(blobs, train):
    data = blobs(spread=0.1, n_test=20)
    nearest = {"estimator": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 1}}
    accuracy = {
        protocol: np.mean(result.training_probabilities.argmax(axis=1) == result.training_labels)
        for protocol, result in train("nearest", data, **nearest).items()
    }
    assert accuracy["paper"] == 1
    assert accuracy["heldout"] < 0.6


def test_rows_are_stacked_fold_after_fold(blobs, train):
    data = blobs()
    results = train("lb", data)
    splits = outer_splits(data, "heldout", 3, seed=0)
    heldout = results["heldout"]
    for split, (scored, training) in zip(splits, heldout.by_fold(), strict=True):
        assert_array_equal(heldout.rows[scored], split.scored)
        assert_array_equal(heldout.training_rows[training], split.train)
    assert_array_equal(heldout.labels, data.labels[heldout.rows])
    assert_array_equal(heldout.training_labels, data.labels[heldout.training_rows])
    assert_array_equal(results["paper"].probabilities, results["paper"].training_probabilities)


def test_a_published_split_is_fitted_once_for_both_protocols(blobs):
    data, calls = blobs(n_test=20), []

    def counting(*arguments):
        calls.append(arguments)
        return model_module("nb").build()(*arguments)

    splits = {protocol: outer_splits(data, protocol, 3, seed=0) for protocol in PROTOCOLS}
    results = protocol_posteriors(counting, data, splits, inner_folds=3, fold_seed=0, model_seed=0)
    assert len(calls) == 1
    assert_array_equal(results["paper"].probabilities, results["heldout"].probabilities)


@every_classifier
def test_two_classes_are_told_apart(blobs, train, name):
    settings = {"max_epochs": 300} if name == "mlp" else {}
    result = train(name, blobs(sizes=(60, 40), spread=4, n_test=30), **settings)["heldout"]
    assert_distributions(result, 2)
    assert np.mean(result.probabilities.argmax(axis=1) == result.labels) > 0.9


@every_classifier
@pytest.mark.parametrize("sizes", [(30, 1, 30), (30, 1), (1, 30)])
def test_a_class_missing_from_a_fold_keeps_its_column_and_is_named(blobs, train, name, sizes):
    data, rare = blobs(sizes), sizes.index(1)
    with pytest.warns(InputWarning, match=f"Class '{data.classes[rare]}' has no training row"):
        result = train(name, data)["heldout"]
    assert_distributions(result, len(sizes))
    assert result.probabilities[result.labels == rare, rare] == 0
    assert (result.training_probabilities[result.training_labels == rare, rare] == 0).all()
    for where in ("a split", "an inner fold"):
        start = f"Class '{data.classes[rare]}' has no training row in {where}"
        assert any(note.startswith(start) for note in result.notes)


@pytest.mark.filterwarnings("ignore::setrules.base.errors.InputWarning")
@every_classifier
@pytest.mark.parametrize("calibration", CALIBRATION_SETTINGS[:-1])
def test_every_calibration_copes_with_tiny_classes(blobs, train, name, calibration):
    data = blobs(sizes=(40, 2, 1, 6))
    rows = np.arange(len(data.labels))
    result = train(name, data, {"paper": [Split(rows, rows)]}, calibration=calibration)["paper"]
    assert_distributions(result, 4)
    assert not np.allclose(result.probabilities, result.uncalibrated)


@pytest.mark.filterwarnings("ignore::setrules.base.errors.InputWarning")
def test_calibration_is_skipped_with_a_note_when_each_class_is_one_group(blobs):
    data = blobs()
    data, rows = replace(data, groups=data.labels), np.arange(90)
    inner = inner_splits(data, rows, folds=3, seed=0)
    result = model_module("svm").build()(data, Split(rows, rows), inner, 0)
    assert_array_equal(result.scored, result.uncalibrated)
    assert any(note.startswith("Not calibrated") for note in result.notes)


def test_external_posteriors_pass_through_untouched(blobs, train):
    data = blobs(n_features=3)
    given = np.random.default_rng(0).dirichlet([0.02] * 3, size=90)
    for result in train("external", replace(data, features=given)).values():
        assert_array_equal(result.probabilities, given[result.rows])
        assert_array_equal(result.training_probabilities, given[result.training_rows])


def test_external_refuses_ordinary_features(blobs, train):
    with pytest.raises(InputError, match="one column of probabilities for each class"):
        train("external", blobs())


@pytest.mark.parametrize(
    ("calibration", "message"), [("none", "decision values"), ("platt", "Unknown calibration")]
)
def test_an_impossible_calibration_is_refused_before_any_fit(calibration, message):
    with pytest.raises(InputError, match=message):
        model_module("svm").build(calibration=calibration)
