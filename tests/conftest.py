import os
from pathlib import Path

# One BLAS thread, as in the pipeline's jobs. This must precede the first import of NumPy.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
MIRROR = os.environ.pop("SETRULES_MIRROR", None)  # only the fixture `published` may use it

import numpy as np  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def _simulate(rows, classes, kind="smooth", seed=0):
    """Posteriors and labels. The labels always follow the smooth posteriors."""
    rng = np.random.default_rng(seed)
    true = rng.dirichlet(np.full(classes, 1 / classes), rows)
    labels = (true.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1).clip(max=classes - 1)
    if kind == "votes":  # a forest of five trees: ties and exact zeros
        return rng.multinomial(5, true) / 5, labels
    if kind == "overconfident":  # naive Bayes: tiny values, some of which underflow to zero
        sharp = (true / true.max(axis=1, keepdims=True)) ** 200
        return sharp / sharp.sum(axis=1, keepdims=True), labels
    return true, labels


@pytest.fixture(scope="session")
def published():
    """A function from a dataset's name to the folder of its files, which skips if there is none."""

    def folder(name):
        if not MIRROR or not Path(MIRROR, name).is_dir():
            pytest.skip(f"SETRULES_MIRROR names no folder that holds {name}")
        return Path(MIRROR, name)

    return folder


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def sample():
    """A function that draws true posteriors and labels from them."""

    def draw(n, c=4, seed=0, concentration=0.5):
        rng = np.random.default_rng(seed)
        p = rng.dirichlet(np.full(c, concentration), n)
        return p, rng.multinomial(1, p).argmax(axis=1)

    return draw
