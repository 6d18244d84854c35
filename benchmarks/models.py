"""The perceptron, naive Bayes and the neighbour search beside scikit-learn, on the study's data."""

import resource
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier

from benchmarks.measure import peak_mb, timed
from setrules.rules.neighbour_index import NEIGHBOURS
from setrules.rules.neighbours import nearest
from setrules.study.classifiers.builtin.mlp import fit_perceptron
from setrules.study.classifiers.outputs import TrainingRows
from setrules.study.datasets.dataset import Dataset, load_dataset
from setrules.study.datasets.readers import load_embedded

EPOCHS = {"dna": 100, "letter": 50, "shuttle": 20, "mnist": 10}
QUERIES = 2000
# A job of its own, as in the pipeline, since the import is most of the cost.
BAYES_JOB = """
import sys
from setrules.study.datasets.readers import load_embedded
data = load_embedded("{name}")
X, y = data.features, data.labels
{fit}
sys.stdout.buffer.write(values.tobytes())
"""
OUR_BAYES = """
from setrules.study.classifiers.builtin.nb import TrainingRows, fit_naive_bayes
values = fit_naive_bayes(TrainingRows(X, y, data.classes)).predict(X)
"""
PEER_BAYES = """
from sklearn.naive_bayes import GaussianNB
values = GaussianNB().fit(X, y).predict_log_proba(X)
"""


def run(mnist: Path) -> list[dict]:
    """`mnist` is the pipeline's data/prepared/mnist.npz."""
    rows = [naive_bayes(name) for name in ("dna", "shuttle")]
    for name in EPOCHS:
        sample, queries = scaled(load_dataset(mnist) if name == "mnist" else load_embedded(name))
        rows += [perceptron(name, sample, queries), neighbours(name, sample.features, queries)]
    rows.sort(key=lambda row: row["peer"])
    return [row | {"ratio": row["peer_seconds"] / row["ours_seconds"]} for row in rows]


def scaled(data: Dataset) -> tuple[TrainingRows, np.ndarray]:
    train = np.flatnonzero(~data.is_test)
    features = data.scaler(train).transform(data.features)
    sample = TrainingRows(features[train], data.labels[train], data.classes)
    return sample, features[data.is_test][:QUERIES]


def job(code: str) -> tuple[np.ndarray, float]:
    """What a new process writes, and its CPU time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    values = np.frombuffer(subprocess.check_output([sys.executable, "-c", code]))
    return values, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def naive_bayes(name: str) -> dict:
    ours, ours_seconds = job(BAYES_JOB.format(name=name, fit=OUR_BAYES))
    theirs, peer_seconds = job(BAYES_JOB.format(name=name, fit=PEER_BAYES))
    np.testing.assert_allclose(np.exp(ours), np.exp(theirs), atol=1e-9)
    return {
        "case": f"naive Bayes with its imports, {name}",
        "peer": "GaussianNB",
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "agreement": f"posteriors within {np.abs(np.exp(ours) - np.exp(theirs)).max():.0e}",
    }


def perceptron(name: str, sample: TrainingRows, queries: np.ndarray) -> dict:
    """Both train in float64, from the same start."""
    peer = MLPClassifier((20,), max_iter=EPOCHS[name], random_state=0)
    ours, ours_seconds = timed(lambda: fit_perceptron(sample, 20, EPOCHS[name]), 2)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, peer_seconds = timed(lambda: peer.fit(sample.features, sample.labels), 2)
    same = np.mean(ours.predict(queries).argmax(axis=1) == peer.predict(queries))
    if same < 0.97:
        raise AssertionError(f"The perceptrons agree on only {same:.1%} of {name}'s rows.")
    return {
        "case": f"perceptron, {EPOCHS[name]} epochs, {name}",
        "peer": "MLPClassifier",
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "agreement": f"the same class on {same:.1%} of rows",
    }


def neighbours(name: str, references: np.ndarray, queries: np.ndarray) -> dict:
    def peer(queries: np.ndarray, references: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return NearestNeighbors(n_neighbors=k).fit(references).kneighbors(queries)[::-1]

    def moved(search, found: np.ndarray) -> float:
        """The share of rows whose neighbours change with the features' unit, by rounding alone."""
        again = search(3 * queries, 3 * references, NEIGHBOURS)[0]
        return (np.sort(again) != np.sort(found)).any(axis=1).mean()

    ours, ours_seconds = timed(lambda: nearest(queries, references, NEIGHBOURS), 2)
    theirs, peer_seconds = timed(lambda: peer(queries, references, NEIGHBOURS), 2)
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-6)
    return {
        "case": f"{NEIGHBOURS} neighbours of {len(queries):,} rows, {name}",
        "peer": "NearestNeighbors",
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "peak_mb": peak_mb(lambda: nearest(queries, references, NEIGHBOURS)),
        "agreement": f"equal distances; rounding moves {moved(nearest, ours[0]):.1%} of our rows, "
        f"and {moved(peer, theirs[0]):.1%} of the peer's",
    }
