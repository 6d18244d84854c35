"""Rows and labels that do not line up. Each refusal's advice is followed to the right result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import fit_rule
from setrules.base.errors import InputError
from setrules.study.datasets.custom import read_custom_posteriors
from setrules.user_files.posteriors import read_posteriors

CASES = Path(__file__).parent / "cases" / "reported"
PREDICTIONS = CASES / "by-filename-predictions.csv"
LABELS = CASES / "by-filename-labels.csv"


def mean_size(path, **options):
    read = read_posteriors(path, **options)
    rule = fit_rule(read.probabilities, read.labels, rule="lac", coverage=0.9)
    return pytest.approx(rule.predict_set(read.probabilities).sum(axis=1).mean(), abs=0.0051)


def test_files_are_joined_on_a_shared_column_of_distinct_values():
    assert mean_size(PREDICTIONS, labels=LABELS) == 1.31


def test_a_join_passes_over_spare_labels_and_names_a_row_without_one(write):
    path = write("id,a,b\n7,.5,.5\n8,.1,.9\n")
    labels = write("ID,y\n9,a\n8.0,a\n7,b\n", "y")
    assert read_posteriors(path, labels=labels).labels.tolist() == [1, 0]
    with pytest.raises(InputError, match=r"row 3, column 'id': .*y has no label for '8'"):
        read_posteriors(path, labels=write("id,y\n7,a\n9,b\n", "y"))


def test_a_pandas_index_is_no_key_since_one_file_often_resets_it(write):
    path = write(",a,b\n0,.5,.5\n1,.1,.9\n")
    assert read_posteriors(path, labels=write(",y\n1,a\n0,b\n", "y")).labels.tolist() == [0, 1]


def test_repeating_ids_join_nothing_and_must_agree(write):
    path = write("id,a,b\n7,.5,.5\n7,.5,.5\n8,.1,.9\n")
    with pytest.raises(InputError, match=r"y, row 2, column 'id': '8' stands where .* has '7'"):
        read_posteriors(path, labels=write("id,y\n8,a\n7,b\n7,b\n", "y"))


def test_the_groups_may_stand_in_the_file_of_labels(write):
    path = write("id,a,b\n1,.5,.5\n2,.5,.5\n3,.1,.9\n")
    labels = write("id,patient_id,y\n3,q,a\n1,p,b\n2,p,b\n", "y")
    with pytest.raises(InputError, match="y, column 'patient_id': ids repeat"):
        read_posteriors(path, labels=labels)
    read = read_posteriors(path, labels=labels, keys={"groups": "patient_id"})
    assert read.keys == {"groups": ["p", "p", "q"]}


def test_rows_in_another_order_than_their_labels_are_refused(write):
    frame = pd.concat([pd.read_csv(PREDICTIONS).drop(columns="filename")] * 4)
    labels = pd.concat([pd.read_csv(LABELS).label] * 4).sample(frac=1, random_state=0)
    path = write(frame.to_csv(index=False))
    options = {"labels": write(labels.to_csv(index=False), "y")}
    with pytest.raises(InputError, match=r"say nothing about the labels.*joined.*--force"):
        read_posteriors(path, **options)
    assert len(read_posteriors(path, force=True, **options).labels) == 600


def test_a_header_in_the_wrong_order_is_refused_with_the_one_that_fits(write):
    path = CASES / "columns-rotated.csv"
    with pytest.raises(InputError, match=r"order 'oak', 'ash', 'elm'.*rename them"):
        read_posteriors(path)
    assert mean_size(write(path.read_text().replace("ash,elm,oak", "oak,ash,elm"))) == 1.31


def test_an_array_sorted_as_text_is_refused_with_the_classes_to_give():
    classes = sorted(map(str, range(12)))
    with pytest.raises(InputError, match=f"use --classes {','.join(classes)}"):
        read_posteriors(CASES / "string-order.npz")
    assert mean_size(CASES / "string-order.npz", classes=classes) == 1.65


def test_one_column_for_the_class_that_sorts_first_is_refused():
    path = CASES / "positive-sorts-first.csv"
    with pytest.raises(InputError, match=r"probability of 'fraud'.*--classes legit,fraud"):
        read_posteriors(path)
    assert mean_size(path, classes=["legit", "fraud"]) == 1.19


def test_numbered_labels_in_another_order_than_the_listed_classes_are_refused(write):
    frame = pd.read_csv(PREDICTIONS).merge(pd.read_csv(LABELS))
    frame["label"] = frame.label.map({"elm": 0, "oak": 1, "ash": 2})
    path = write(frame.to_csv(index=False))
    with pytest.raises(InputError, match="use --classes elm,oak,ash"):
        read_posteriors(path, classes=["ash", "elm", "oak"])
    assert mean_size(path, classes=["elm", "oak", "ash"]) == 1.31


def test_the_pipeline_refuses_as_the_commands_do():
    with pytest.raises(InputError, match="force: true"):
        read_custom_posteriors(CASES / "columns-rotated.csv")
    dataset, _ = read_custom_posteriors(CASES / "columns-rotated.csv", force=True, group="none")
    assert np.array_equal(dataset.groups, np.arange(150))
