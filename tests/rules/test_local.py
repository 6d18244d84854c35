"""The local rule, on the neighbours that the pipeline's step finds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays
from setrules.rules.builtin.local import class_distances, fit_weights, neighbour_votes
from setrules.rules.registry import resolve_rule
from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import model_module
from setrules.study.classifiers.steps import neighbours as step
from setrules.study.datasets.dataset import Dataset, save_dataset
from setrules.study.datasets.folds import inner_splits, outer_splits
from setrules.study.datasets.readers import load_embedded
from setrules.study.selection.evaluators import cached_evaluator

FOLD_SEED = derive_seed(0, "toy", "folds")


def find_neighbours(dataset, folder):
    paths = {protocol: folder / f"{protocol}.npz" for protocol in ("paper", "heldout")}
    save_dataset(folder / "toy.npz", dataset)
    step.main(dataset="toy", prepared=folder / "toy.npz", seed=0, folds=4, inner_folds=3, **paths)
    return {protocol: read_arrays(path) for protocol, path in paths.items()}


def heldout_inputs(dataset, folder):
    splits = {"heldout": outer_splits(dataset, "heldout", 4, FOLD_SEED)}
    posteriors = protocol_posteriors(
        model_module("nb").build(),
        dataset,
        splits,
        inner_folds=3,
        fold_seed=FOLD_SEED,
        model_seed=0,
    )
    return posteriors["heldout"], find_neighbours(dataset, folder)["heldout"]


def local_posteriors(posteriors, neighbours):
    revised = {name: np.empty(posteriors.probabilities.shape) for name in ("local", "knn")}
    for name, values in revised.items():
        rule = resolve_rule(name)
        for fold in cached_evaluator(posteriors, 2, neighbours).folds(rule):
            values[fold.mask] = rule.fit(fold.training).posteriors(fold.scored)
    return revised


def chessboard(n):
    """Two classes that naive Bayes cannot tell apart, and neighbours can."""
    features = np.random.default_rng(0).uniform(-1, 1, (n, 2))
    labels = (features.prod(axis=1) > 0).astype(np.int64)
    return Dataset(("a", "b"), features, labels, np.zeros(n, bool), np.arange(n), np.zeros(2, bool))


def accuracy(probabilities, labels):
    return np.mean(probabilities.argmax(axis=1) == labels)


def test_votes_and_class_distances_of_a_small_case():
    voters = np.array([[2, 0, 2]])
    np.testing.assert_allclose(neighbour_votes(voters, 3), [[3 / 11, 0, 8 / 11]])
    np.testing.assert_allclose(class_distances(voters, np.array([[1, 2, 4]]), 3), [[0.5, 1, 0.25]])
    assert class_distances(voters, np.zeros((1, 3)), 3).tolist() == [[0, 1, 0]]


def test_the_weights_minimise_the_penalised_log_loss(monkeypatch):
    random = np.random.default_rng(0)
    terms = random.normal(size=(3, 5, 400))
    labels = (np.tensordot([2, -1, 0], terms, 1) + random.gumbel(size=(5, 400))).argmax(axis=0)

    def loss(w):
        return w @ w / 2 - log_softmax(np.tensordot(w, terms, 1), 0)[labels, np.arange(400)].sum()

    weights = fit_weights(terms, labels)
    np.testing.assert_allclose(weights, minimize(loss, np.zeros(3)).x, atol=0.01)
    monkeypatch.setattr("setrules.rules.blend._BLOCK_CELLS", 100)
    np.testing.assert_allclose(fit_weights(terms, labels), weights, rtol=1e-10)


def test_neighbours_are_positions_in_the_stacked_training_rows_of_their_own_fold(tmp_path):
    dataset = chessboard(120)
    found = find_neighbours(dataset, tmp_path)
    splits = outer_splits(dataset, "heldout", 4, FOLD_SEED)
    stacked = np.concatenate([split.train for split in splits])
    expected = {"scored": [], "mahalanobis": [], "training": []}
    for split in splits:
        scaled = dataset.scaler(split.train).transform(dataset.features)
        train, scored = scaled[split.train], scaled[split.scored]
        expected["scored"].append(split.train[cdist(scored, train).argsort()[:, :32]])
        warped = cdist(scored, train, "mahalanobis", VI=np.linalg.inv(np.cov(train.T)))
        expected["mahalanobis"].append(split.train[warped.argmin(axis=1)])
        within = cdist(train, train)
        for part in inner_splits(dataset, split.train, 3, FOLD_SEED):
            own = np.isin(split.train, part.scored)
            within[np.ix_(own, own)] = np.inf
        expected["training"].append(split.train[within.argsort()[:, :32]])
    for name, parts in expected.items():
        np.testing.assert_array_equal(stacked[found["heldout"][name]], np.concatenate(parts))
    folds = np.repeat(range(4), [len(split.train) for split in splits])
    assert (folds[found["heldout"]["training"]] == folds[:, None]).all()
    assert found["paper"]["scored"][:, 0].tolist() == list(range(120))


def test_scored_labels_change_nothing(tmp_path):
    vowel = load_embedded("vowel")
    relabelled = replace(vowel, labels=np.where(vowel.is_test, 0, vowel.labels))
    first, second = (local_posteriors(*heldout_inputs(d, tmp_path)) for d in (vowel, relabelled))
    for name in ("local", "knn"):
        np.testing.assert_array_equal(first[name], second[name])


def test_a_fold_learns_nothing_from_its_rows_where_other_folds_train_on_them(tmp_path):
    posteriors, neighbours = heldout_inputs(chessboard(200), tmp_path)
    own = posteriors.folds == 1
    elsewhere = np.isin(posteriors.training_rows, posteriors.rows[own])
    flipped = replace(
        posteriors,
        labels=posteriors.labels ^ own,
        training_labels=posteriors.training_labels ^ elsewhere,
    )
    before, after = (local_posteriors(p, neighbours)["local"] for p in (posteriors, flipped))
    np.testing.assert_array_equal(before[own], after[own])
    assert not np.allclose(before[~own], after[~own])


def test_the_vote_repairs_a_weak_classifier(tmp_path):
    posteriors, neighbours = heldout_inputs(chessboard(400), tmp_path)
    assert accuracy(posteriors.probabilities, posteriors.labels) < 0.7
    assert accuracy(local_posteriors(posteriors, neighbours)["local"], posteriors.labels) > 0.9


def test_a_useless_vote_leaves_true_posteriors_alone(tmp_path):
    random = np.random.default_rng(1)
    logits = 2 * random.normal(size=(2000, 2))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    posteriors, neighbours = heldout_inputs(replace(chessboard(2000), labels=labels), tmp_path)
    truth = softmax(logits, axis=1)
    posteriors = replace(
        posteriors,
        probabilities=truth[posteriors.rows],
        training_probabilities=truth[posteriors.training_rows],
    )
    blended = local_posteriors(posteriors, neighbours)["local"]
    assert np.abs(blended - posteriors.probabilities).mean() < 0.03


@pytest.mark.parametrize("rows", [16, 60])
def test_few_rows_and_exact_zeros_still_give_posteriors(tmp_path, rows):
    posteriors, neighbours = heldout_inputs(chessboard(rows), tmp_path)
    certain = replace(
        posteriors,
        probabilities=np.eye(2)[posteriors.labels],
        training_probabilities=np.eye(2)[posteriors.training_labels],
    )
    result = local_posteriors(certain, neighbours)
    assert accuracy(result["local"], posteriors.labels) == 1
    for probabilities in result.values():
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
