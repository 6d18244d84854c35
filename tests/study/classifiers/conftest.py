import numpy as np
import pytest

from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import model_module
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import PROTOCOLS, outer_splits


@pytest.fixture
def blobs():
    """Make overlapping Gaussian classes of the given sizes, in shuffled order."""

    def make(sizes=(40, 30, 20), n_features=4, spread=1.5, n_test=0):
        random = np.random.default_rng(0)
        labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        centres = random.normal(scale=spread, size=(len(sizes), n_features))
        rows = np.arange(len(labels))
        return Dataset(
            classes=tuple("abcdefgh"[: len(sizes)]),
            features=centres[labels] + random.normal(size=(len(labels), n_features)),
            labels=labels,
            is_test=rows >= len(labels) - n_test,
            groups=rows,
            categorical=np.zeros(n_features, dtype=bool),
        )

    return make


@pytest.fixture
def train():
    """Posteriors by protocol, on three folds unless `splits` are given."""

    def run(name, dataset, splits=None, seed=0, **settings):
        if name == "mlp":
            settings.setdefault("max_epochs", 30)
        splits = splits or {key: outer_splits(dataset, key, 3, seed=0) for key in PROTOCOLS}
        classifier = model_module(name).build(**settings)
        return protocol_posteriors(
            classifier, dataset, splits, inner_folds=3, fold_seed=0, model_seed=seed
        )

    return run
