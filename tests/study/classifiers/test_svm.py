import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from setrules.study.classifiers import working_sets
from setrules.study.classifiers.builtin.svm import decision_values
from setrules.study.classifiers.kernel import Kernel
from setrules.study.classifiers.outputs import Task, TrainingRows
from setrules.study.datasets.folds import inner_splits
from setrules.study.datasets.readers import load_embedded

# LIBSVM rounds the kernel to float32 for solving. We also do so for the values, and it does not.
TOLERANCE = 2e-5


def plain_values(features, labels, scored, gamma="scale", cost=10):
    machines = [
        SVC(C=cost, gamma=gamma, tol=1e-9).fit(features, labels == label)
        for label in np.unique(labels)
    ]
    return np.column_stack([machine.decision_function(scored) for machine in machines])


def test_decision_values_on_satimage_equal_plain_scikit_learn():
    data = load_embedded("satimage")
    train = np.flatnonzero(~data.is_test)
    features = data.scaler(train).transform(data.features)
    sample, scored = (
        TrainingRows(features[train], data.labels[train], data.classes),
        features[-500:],
    )
    ours = decision_values(Task(sample, [], scored), cost=10, gamma=None)
    assert_allclose(
        ours.scored, plain_values(sample.features, sample.labels, scored), atol=TOLERANCE
    )


@pytest.mark.parametrize("sizes", [(300, 200), (250, 200, 100, 6)])
@pytest.mark.parametrize("largest_square", [8000, 60])
def test_full_and_warm_started_inner_fits_equal_plain_ones(
    blobs, monkeypatch, sizes, largest_square
):
    monkeypatch.setattr(working_sets, "_FIRST_ROWS", 10)
    monkeypatch.setattr(working_sets, "_LARGEST_SQUARE", largest_square)
    data = blobs(sizes, spread=1)
    features, labels = data.features, data.labels
    inner = inner_splits(data, np.arange(len(labels)), folds=3, seed=0)
    task = Task(TrainingRows(features, labels, data.classes), inner, features + 0.5)
    ours = decision_values(task, cost=3, gamma=0.2)

    expected = plain_values(features, labels, np.vstack([features, task.scored]), 0.2, cost=3)
    assert_allclose(np.vstack([ours.in_sample, ours.scored]), expected, atol=TOLERANCE)
    for split in inner:
        known = features[split.train], labels[split.train]
        expected = plain_values(*known, features[split.scored], 0.2, cost=3)
        assert_allclose(ours.out_of_fold[split.scored], expected, atol=TOLERANCE)


def test_the_values_depend_neither_on_the_path_nor_on_the_last_bits(blobs, monkeypatch):
    data = blobs((250, 200, 100), spread=1)

    def values(features):
        task = Task(TrainingRows(features, data.labels, data.classes), [], features)
        return decision_values(task, cost=10, gamma=None).scored

    expected = values(data.features)
    monkeypatch.setattr(working_sets, "_FIRST_ROWS", 10)
    assert_allclose(values(np.nextafter(data.features, np.inf)), expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("stored_rows", [0, 25, 80])
def test_kernel_sums_are_right_whatever_fits_in_the_store(monkeypatch, stored_rows):
    monkeypatch.setattr("setrules.study.classifiers.kernel._TILE", 7)
    random = np.random.default_rng(0)
    features = random.normal(loc=100, size=(80, 5))
    exact = rbf_kernel(features, gamma=0.3)
    kernel = Kernel(features, gamma=0.3, store_bytes=4 * 80 * stored_rows)
    for share in (0.1, 0.1, 0.4, 0.05, 0.0, 0.2):
        weights = random.normal(size=(3, 80)) * (random.random((3, 80)) < share)
        assert_allclose(kernel.on_training_rows(weights), weights @ exact, atol=1e-5)
        assert_allclose(
            kernel.on_new_rows(weights, features[:9]), weights @ exact[:, :9], atol=1e-5
        )
        rows = np.flatnonzero(weights[0])
        assert_allclose(kernel.square(rows), exact[np.ix_(rows, rows)], atol=1e-5)


def test_the_kernel_stays_accurate_between_far_outliers():
    features = np.random.default_rng(0).normal(size=(40, 5))
    features[:5] += 1000
    square = Kernel(features, gamma=0.3).square(np.arange(40))
    assert_allclose(square, rbf_kernel(features, gamma=0.3), atol=1e-9)
