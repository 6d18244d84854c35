import subprocess
import sys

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


def test_bayes_jobs_import_neither_scikit_learn_nor_pydantic():
    code = (
        "import sys, setrules.study.classifiers.steps.train as step\n"
        "for name in ('lb', 'nb', 'qb'): step.model_module(name).build()\n"
        "print(sorted({'sklearn', 'pydantic', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
