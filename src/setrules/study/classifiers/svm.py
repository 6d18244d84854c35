"""One-against-all support vector machines with a Gaussian kernel, exact at any size."""

import logging
from functools import partial

import numpy as np

from setrules.base.arrays import Floats
from setrules.study.classifiers.classifier import CalibratedModel, Classifier
from setrules.study.classifiers.kernel import Kernel
from setrules.study.classifiers.outputs import Outputs, Problem
from setrules.study.classifiers.working_sets import solve_machines

logger = logging.getLogger(__name__)


def build(
    *, cost: float = 10.0, gamma: float | None = None, calibration: str = "pairwise"
) -> Classifier:
    fit = partial(decision_values, cost=cost, gamma=gamma)
    return CalibratedModel(fit, "decision values", calibration)


def decision_values(problem: Problem, cost: float, gamma: float | None) -> Outputs:
    """Fit on all training rows and without each inner fold, all on one kernel.

    `gamma` defaults to 1/(d var X). The full fit only suggests where the inner ones start, and
    the optimum does not depend on the start, so no label reaches its own out-of-fold value.
    """
    features, labels = problem.sample.features, problem.sample.labels
    n_classes = len(problem.sample.classes)
    kernel = Kernel(features, gamma or float(1 / (features.shape[1] * features.var())))
    # With two classes, one machine is the other's negative.
    machine_classes = np.arange(n_classes) if n_classes > 2 else np.array([1])
    positive = labels == machine_classes[:, None]

    def by_class(values: Floats) -> Floats:
        return np.ascontiguousarray((values if n_classes > 2 else np.vstack([-values, values])).T)

    full = solve_machines(kernel, positive, np.arange(len(labels)), cost)
    out_of_fold = np.zeros(positive.shape)
    seen = np.zeros((len(labels), n_classes), dtype=bool)
    for number, split in enumerate(problem.inner, start=1):
        logger.info("Inner fold %d of %d", number, len(problem.inner))
        present = np.unique(labels[split.train])
        seen[np.ix_(split.scored, present)] = True
        if len(present) > 1:
            own = np.isin(machine_classes, present)
            inner = solve_machines(kernel, positive[own], split.train, cost, full.values[own])
            out_of_fold[np.ix_(own, split.scored)] = inner.values[:, split.scored]
    return Outputs(
        scored=by_class(kernel.on_new_rows(full.weights, problem.scored) + full.offsets),
        in_sample=by_class(full.values),
        out_of_fold=np.where(seen, by_class(out_of_fold), np.nan),
    )
