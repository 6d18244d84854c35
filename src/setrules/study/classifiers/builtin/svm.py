"""One-against-all support vector machines with a Gaussian kernel, exact at any size."""

import logging
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Interval

from setrules.base.arrays import Floats
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.kernel import STORE_BYTES, Kernel
from setrules.study.classifiers.outputs import Outputs, Task

logger = logging.getLogger(__name__)

# It holds a part of its kernel matrix.
PROFILE = Profile(
    "a one-against-all support vector machine",
    length=12,
    memory_mb=lambda rows: 1000 + min(4 * rows**2, STORE_BYTES) / 1e6,
)


def build(
    *,
    cost: Annotated[float, Interval(ge=1e-12, le=1e12)] = 10.0,
    gamma: Annotated[float | None, Interval(ge=1e-12, le=1e12)] = None,
    calibration: str = "pairwise",
) -> Classifier:
    fit = partial(decision_values, cost=cost, gamma=gamma)
    return CalibratedModel(fit, "decision values", calibration)


def decision_values(task: Task, cost: float, gamma: float | None) -> Outputs:
    """Fit on all training rows and without each inner fold, all on one kernel.

    `gamma` defaults to 1/(d var X). The full fit only suggests where the inner ones start, and
    the optimum does not depend on the start, so no label reaches its own out-of-fold value.
    """
    from setrules.study.classifiers.working_sets import solve_machines  # imports scikit-learn

    features, labels = task.sample.features, task.sample.labels
    n_classes = len(task.sample.classes)
    kernel = Kernel(features, gamma or float(1 / (features.shape[1] * features.var())))
    # With two classes, one machine is the other's negative.
    machine_classes = np.arange(n_classes) if n_classes > 2 else np.array([1])
    positive = labels == machine_classes[:, None]

    def by_class(values: Floats) -> Floats:
        return np.ascontiguousarray((values if n_classes > 2 else np.vstack([-values, values])).T)

    full = solve_machines(kernel, positive, np.arange(len(labels)), cost)
    out_of_fold = np.zeros(positive.shape)
    seen = np.zeros((len(labels), n_classes), dtype=bool)
    for number, split in enumerate(task.inner, start=1):
        logger.info("Inner fold %d of %d", number, len(task.inner))
        present = np.unique(labels[split.train])
        seen[np.ix_(split.scored, present)] = True
        if len(present) > 1:
            own = np.isin(machine_classes, present)
            inner = solve_machines(kernel, positive[own], split.train, cost, full.values[own])
            out_of_fold[np.ix_(own, split.scored)] = inner.values[:, split.scored]
    return Outputs(
        scored=by_class(kernel.on_new_rows(full.weights, task.scored) + full.offsets),
        in_sample=by_class(full.values),
        out_of_fold=np.where(seen, by_class(out_of_fold), np.nan),
    )
