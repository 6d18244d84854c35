import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from setrules.base.posteriors import load_posteriors
from setrules.study.classifiers.steps import train
from setrules.study.datasets.dataset import save_dataset


@pytest.mark.parametrize(("name", "settings"), [("mlp", {"max_epochs": 5}), ("svm", {})])
def test_the_same_seed_gives_the_same_bytes(blobs, tmp_path, name, settings):
    save_dataset(tmp_path / "blobs.npz", blobs())

    def run(folder, seed):
        paths = {key: tmp_path / folder / f"{key}.npz" for key in ("paper", "heldout")}
        train.main(
            dataset="blobs",
            classifier=name,
            prepared=tmp_path / "blobs.npz",
            seed=seed,
            folds=4,
            inner_folds=2,
            settings=settings,
            **paths,
        )
        return [path.read_bytes() for path in paths.values()]

    assert run("first", 0) == run("again", 0) != run("other", 1)
    assert load_posteriors(tmp_path / "first/heldout.npz").folds.max() == 3
    assert load_posteriors(tmp_path / "first/paper.npz").folds.max() == 0


def test_posteriors_from_elsewhere_are_stored_once_and_open_whole(blobs, tmp_path):
    given = np.random.default_rng(0).dirichlet([1] * 3, size=90).astype(np.float32)
    save_dataset(tmp_path / "given.npz", replace(blobs(n_features=3), features=given))
    paths = {key: tmp_path / f"{key}.npz" for key in ("paper", "heldout")}
    splitting = {"seed": 0, "folds": 4, "inner_folds": 2, "prepared": tmp_path / "given.npz"}
    train.main(dataset="given", classifier="external", settings={}, **splitting, **paths)
    for path, training_rows in zip(paths.values(), (90, 270), strict=True):
        with np.load(path) as arrays:
            assert sum(x.nbytes for x in arrays.values() if x.ndim == 2) == given.nbytes
        cached = load_posteriors(path)
        assert len(cached.training_rows) == training_rows
        for values, rows in (
            (cached.probabilities, cached.rows),
            (cached.uncalibrated, cached.rows),
            (cached.training_probabilities, cached.training_rows),
        ):
            np.testing.assert_array_equal(values, given[rows].astype(float), strict=True)


def test_bayes_jobs_import_neither_scikit_learn_nor_pydantic():
    code = (
        "import sys, setrules.study.classifiers.steps.train as step\n"
        "for name in ('lb', 'nb', 'qb'): step.model_module(name).build()\n"
        "print(sorted({'sklearn', 'pydantic', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
