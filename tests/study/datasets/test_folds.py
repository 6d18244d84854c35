from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from setrules.base.errors import InputError, InputWarning
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import inner_splits, outer_splits
from setrules.study.datasets.readers import load_embedded


def toy(labels, groups=None):
    labels = np.array(labels)
    return Dataset(
        classes=tuple(map(str, range(labels.max() + 1))),
        features=np.zeros((len(labels), 1)),
        labels=labels,
        is_test=np.zeros(len(labels), dtype=bool),
        groups=np.arange(len(labels)) if groups is None else np.array(groups),
        categorical=np.zeros(1, dtype=bool),
    )


def scored_rows(splits):
    return [split.scored.tolist() for split in splits]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 12)), max_size=40), st.integers(2, 10))
def test_folds_partition_the_rows_and_keep_groups_whole(rows, folds):
    dataset = toy(*zip((0, 0), (1, 1), *rows, strict=True))
    splits = outer_splits(dataset, "heldout", folds, seed=0)
    everything = list(range(len(dataset.labels)))
    assert len(splits) == min(folds, len(set(dataset.groups)))
    assert sorted(np.concatenate([split.scored for split in splits])) == everything
    for split in splits:
        assert split.train.tolist() == sorted(set(everything) - set(split.scored))
        assert not set(dataset.groups[split.train]) & set(dataset.groups[split.scored])


@given(st.lists(st.integers(0, 6), min_size=2, max_size=80), st.integers(2, 10))
def test_without_groups_each_class_and_each_fold_is_even_to_within_a_row(labels, folds):
    dataset = toy(labels)
    splits = outer_splits(dataset, "heldout", folds, seed=1)
    counts = np.array([np.bincount(dataset.labels[split.scored], minlength=7) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_segment_is_stratified_in_spite_of_its_repeated_rows():
    segment = load_embedded("segment")
    for split in outer_splits(segment, "heldout", 10, seed=0):
        assert np.bincount(segment.labels[split.scored]).tolist() == [33] * 7


def test_a_rare_class_in_two_groups_reaches_every_training_part():
    dataset = toy([0] * 12 + [1, 1], [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 0, 1])
    for seed in range(10):
        splits = outer_splits(dataset, "heldout", 2, seed)
        assert all(1 in dataset.labels[split.train] for split in splits)


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_a_published_split_serves_both_protocols(protocol):
    (split,) = outer_splits(load_embedded("vowel"), protocol, 10, seed=0)
    assert (split.train.tolist(), split.scored.tolist()) == ([*range(528)], [*range(528, 990)])


def test_without_a_test_part_the_paper_protocol_scores_the_training_rows():
    (split,) = outer_splits(toy([0, 1, 0]), "paper", 10, seed=0)
    assert split.train.tolist() == split.scored.tolist() == [0, 1, 2]


def test_inner_folds_depend_on_the_seed_and_the_training_labels_only():
    dataset, train = toy([0, 1, 2] * 20), np.arange(15, 60)
    changed = replace(dataset, labels=np.where(np.arange(60) < 15, 0, dataset.labels))
    expected = scored_rows(inner_splits(dataset, train, 3, seed=4))
    assert sorted(np.concatenate(expected)) == train.tolist()
    assert scored_rows(inner_splits(changed, train, 3, seed=4)) == expected
    assert scored_rows(inner_splits(dataset, train, 3, seed=5)) != expected


def test_one_group_cannot_be_held_out_and_is_divided_for_inner_folds():
    dataset = toy([0, 1] * 3, [7] * 6)
    with pytest.raises(InputError, match="one group"):
        outer_splits(dataset, "heldout", 10, seed=0)
    with pytest.warns(InputWarning, match="one group"):
        assert len(inner_splits(dataset, np.arange(6), 3, seed=0)) == 3
