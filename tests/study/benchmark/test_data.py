"""The benchmark's datasets and models. Tests of the published files need SETRULES_MIRROR."""

import gzip
import io
import json
import warnings
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from setrules.base.errors import InputError, InputWarning
from setrules.study.benchmark import models
from setrules.study.benchmark.models import scored_rows
from setrules.study.benchmark.own_models import scored_by_own_classifier
from setrules.study.benchmark.settings import chosen_datasets, models_of, source_of
from setrules.study.datasets.catalogue import BENCHMARK_ONLY, CATALOGUE, PAPER_DATASETS
from setrules.study.settings import parse_settings


# The authors' notebook for Table 2 of Ferrer and Ramos (TMLR 2025).
@pytest.mark.parametrize(
    ("dataset", "model", "error", "chow"),
    [
        ("pathmnist", "resnet50", 0.114, 0.684),
        ("iemocap", "wav2vec_pt", 0.504, 1.056),
        ("agnews", "gpt2", 0.780, 1.009),
        ("cifar10", "resnet-20", 0.082, 0.406),
        ("cifar10", "vgg19_bn", 0.068, 0.486),
        ("cifar10", "repvgg_a2", 0.053, 0.309),
        ("cifar100", "resnet-20", 0.315, 0.918),
        ("cifar100", "vgg19_bn", 0.264, 1.583),
        ("cifar100", "repvgg_a2", 0.227, 0.728),
    ],
)
def test_stored_posteriors_give_the_published_costs(published, dataset, model, error, chow):
    p, labels = scored_rows(CATALOGUE[dataset], published(dataset), model, seed=0)
    wrong, rejected = p.argmax(axis=1) != labels, p.max(axis=1) < 0.9
    largest_prior = np.bincount(labels).max() / len(labels)
    assert wrong.mean() / (1 - largest_prior) == pytest.approx(error, abs=5e-4)
    assert np.where(rejected, 0.1, wrong).mean() / 0.1 == pytest.approx(chow, abs=5.1e-4)


@pytest.mark.parametrize("name", BENCHMARK_ONLY)
def test_the_catalogue_holds_the_checksums_of_the_published_files(published, name):
    entry = CATALOGUE[name]
    assert all(entry.is_published(published(name) / file, file) for file in entry.checksums)


def test_prompts_are_averaged_and_each_subject_keeps_its_labels(tmp_path):
    arrays = {
        "b_targets": [0],
        "a_scores": [[[0.2, 0.8], [0.0, 1.0]], [[0.4, 0.6], [0.2, 0.8]]],
        "b_scores": [[[1.0, 0.0]], [[0.5, 0.5]]],
        "a_targets": [1, 1],
    }
    with zipfile.ZipFile(tmp_path / "llm_probs_gpt.zip", "w") as archive:
        archive.writestr("folder/.DS_Store", "")
        for name, array in arrays.items():
            np.save(content := io.BytesIO(), array)
            archive.writestr(f"folder/{name}.npy", content.getvalue())
    p, labels = scored_rows(CATALOGUE["mmlu"], tmp_path, "llama", seed=0)
    assert p == pytest.approx(np.array([[0.3, 0.7], [0.1, 0.9], [0.75, 0.25]]))
    assert labels.tolist() == [1, 1, 0]


def test_texts_are_scored_by_a_model_of_the_training_part(tmp_path):
    train = [["my card, lost", "lost"], ["the rate\ntoday", "fees"]] * 3
    scored = [["lost card", "lost"], ["what rate", "fees"]]
    parts = {"train": train, "val": scored[:1], "test": scored[1:], "oos_test": [["hi", "oos"]]}
    (tmp_path / "data_full.json").write_text(json.dumps(parts))
    for name, pairs in (("train.csv", train), ("test.csv", scored)):
        (tmp_path / name).write_text("text,category\n" + "".join(f'"{a}",{b}\n' for a, b in pairs))
    for name in ("banking77", "clinc150"):
        p, labels = scored_rows(CATALOGUE[name], tmp_path, "tfidf", seed=0)
        assert p.shape == (2, 2)
        assert p.argmax(axis=1).tolist() == labels.tolist() == [1, 0]


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_a_table_is_scored_out_of_fold_and_may_have_a_class_of_one(tmp_path, monkeypatch, model):
    """The labels are noise, so a model could only get them right by having seen the rows."""
    rng = np.random.default_rng(0)
    table = np.c_[rng.normal(size=(300, 60)), rng.integers(3, size=300), rng.integers(2, size=300)]
    table[0, -1] = 2
    np.savetxt(text := io.BytesIO(), table, delimiter="\t", header="names", comments="")
    (tmp_path / "t.tsv.gz").write_bytes(gzip.compress(text.getvalue()))
    entry = replace(CATALOGUE["yeast"], files={"t.tsv.gz": ""})
    p, labels = scored_rows(entry, tmp_path, model, seed=0)
    assert p.shape == (300, 3)
    assert p.sum(axis=1) == pytest.approx(1)
    assert np.mean(p.argmax(axis=1) == labels) < 0.6
    monkeypatch.setattr(models, "MOST_TRAINING_ROWS", 50)
    labels = scored_rows(entry, tmp_path, model, seed=0)[1]
    assert len(labels) == 100
    nearest = {"estimator": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 1}}
    options = {"model": nearest["estimator"], "settings": nearest, "inner_folds": 2}
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # of the class of one
        p, own_labels = scored_by_own_classifier(entry, tmp_path, 0, **options, model_seed=0)
    assert own_labels.tolist() == labels.tolist()
    assert np.mean(p.argmax(axis=1) == labels) < 0.7


def test_the_default_run_has_31_datasets_and_the_papers_tables_nine():
    settings = parse_settings({})
    assert len(chosen_datasets(settings)) == len(settings.datasets_of_run) == 31
    assert settings.all_datasets == PAPER_DATASETS
    assert sum(len(models_of(settings, name)) for name in chosen_datasets(settings)) == 85


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"datasets": ["vowel", "dna"]}, ["vowel", "dna"]),
        ({"studies": ["selection", "constraints"]}, PAPER_DATASETS),
        ({"studies": ["simulation"]}, []),
        ({"studies": ["benchmark"], "benchmark": {"datasets": "mmlu"}}, ["mmlu"]),
        ({"datasets": "dna", "benchmark": {"datasets": ["cmc", "usps"]}}, ["dna", "cmc", "usps"]),
    ],
)
def test_a_config_that_narrows_the_run_gets_no_further_datasets(config, expected):
    assert parse_settings(config).datasets_of_run == expected


@pytest.mark.parametrize("name", ["banking77", "Banking77"])
def test_a_users_file_takes_the_place_of_a_benchmark_dataset_of_its_name(name):
    settings = parse_settings({"custom_posteriors": {name: {"path": __file__}}})
    chosen = chosen_datasets(settings)
    assert (len(chosen), chosen[-1]) == (31, name)
    assert (models_of(settings, name), source_of(settings, name)) == (["external"], "your own data")
    assert not settings.has_test_part(name)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"datasets": ["cifar10"]}, "Only the benchmark uses cifar10"),
        ({"benchmark": {"datasets": ["cifar1000"]}}, r"benchmark\.datasets: .*'cifar100'"),
        ({"benchmark": {"more_rules": ["raps_tune"]}}, r"benchmark\.more_rules: .*'raps_tuned'"),
        ({"benchmark": {"repeats": 0}}, r"benchmark\.repeats"),
    ],
)
def test_bad_settings_are_named(config, message):
    with pytest.raises(InputError, match=message):
        parse_settings(config)
