"""One-against-all SVMs on MNIST: fit ten machines, then score the 10,000 test rows."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from benchmarks.measure import peak_mb, timed
from setrules.study.classifiers.builtin.svm import decision_values
from setrules.study.classifiers.outputs import Task, TrainingRows
from setrules.study.datasets.dataset import load_dataset

COST = 10.0
# The peers stop within 1e-3 of the optimality conditions, and ours within 1e-9.
LARGEST_GAP = 1e-2


def run(mnist: Path) -> list[dict]:
    """`mnist` is the pipeline's data/prepared/mnist.npz."""
    rows = [compare(mnist_task(mnist, 20_000), "scikit-learn SVC", SVC, "12x")]
    try:
        from sklearnex.svm import SVC as IntelSVC
    except ImportError:
        print(
            "Skipping the 60,000-row SVM: scikit-learn-intelex is not installed.", file=sys.stderr
        )
        return rows
    one_thread = partial(IntelSVC, n_jobs=1)
    return [
        *rows,
        compare(mnist_task(mnist, 60_000), "scikit-learn-intelex", one_thread, "1.5x"),
    ]


def mnist_task(path: Path, n_rows: int) -> Task:
    dataset = load_dataset(path)
    train = np.flatnonzero(~dataset.is_test)[:n_rows]
    scaler = dataset.scaler(train)
    features = scaler.transform(dataset.features[train])
    sample = TrainingRows(features, dataset.labels[train], dataset.classes)
    return Task(sample, [], scaler.transform(dataset.features[dataset.is_test]))


def our_values(task: Task) -> np.ndarray:
    return decision_values(task, COST, gamma=None).scored


def peer_values(task: Task, make_machine) -> np.ndarray:
    sample = task.sample
    columns = []
    for label in range(len(sample.classes)):
        machine = make_machine(C=COST).fit(sample.features, (sample.labels == label).astype(int))
        columns.append(machine.decision_function(task.scored))
    return np.column_stack(columns)


def compare(task: Task, peer: str, make_machine, target: str) -> dict:
    ours, ours_seconds = timed(lambda: our_values(task))
    theirs, peer_seconds = timed(lambda: peer_values(task, make_machine))
    gap = np.abs(ours - theirs).max()
    if gap > LARGEST_GAP:
        raise AssertionError(f"The decision values differ from those of {peer} by {gap:g}.")
    return {
        "case": f"one-against-all SVM, fit and score, {len(task.sample.labels):,} MNIST rows",
        "peer": peer,
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "ratio": peer_seconds / ours_seconds,
        "target": target,
        "peak_mb": peak_mb(lambda: our_values(task)),
        "agreement": f"decision values within {gap:.0e}",
    }
