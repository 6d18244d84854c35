"""The evaluator of cached posteriors, whose rules learn from the classifier's training rows."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.posteriors import Posteriors
from setrules.compare.evaluator import Evaluator
from setrules.curves.exact import threshold_grid
from setrules.curves.points import REFINED_THRESHOLDS
from setrules.rules.neighbour_index import Neighbours
from setrules.rules.rows import Fold, LabelledRows, Rows
from setrules.rules.rule import Rule

logger = logging.getLogger(__name__)

# A rule that only tunes a number gets no more training rows than this, or than it asks for.
_TUNING_CELLS = 1_000_000


def cached_evaluator(
    cached: Posteriors,
    thresholds: int,
    neighbours: Mapping[str, NDArray[Any]] | None = None,
    features: NDArray[Any] | None = None,
) -> Evaluator:
    """`neighbours` are the arrays of the step of that name, and `features` the whole dataset's."""
    rows = LabelledRows(
        cached.probabilities, cached.rows, labels=cached.labels, classes=cached.classes
    )

    def folds(rule: Rule) -> Iterator[Fold]:
        c = len(cached.classes)
        most = max(rule.enough_rows(c), _TUNING_CELLS // c)
        for scored, mask in cached.by_fold():
            training = np.flatnonzero(mask)
            if len(training) > most:
                logger.info("Tuning %s on %d of %d training rows", rule.name, most, len(training))
                rng = np.random.default_rng(rule.draws.seed)
                training = np.sort(rng.choice(training, most, replace=False))
            ids = cached.training_rows[training], cached.rows[scored]
            own: list[Any] = [None, None]
            if features is not None and "features" in rule.needs:
                own = [features[part].astype(np.float64) for part in ids]
            near = (
                _in_fold(neighbours, training, scored)
                if neighbours and "neighbours" in rule.needs
                else (None, None)
            )
            learning = LabelledRows(
                *(cached.training_probabilities[training], ids[0], own[0], near[0]),
                labels=cached.training_labels[training],
                classes=cached.classes,
            )
            yield Fold(
                learning, Rows(cached.probabilities[scored], ids[1], own[1], near[1]), scored
            )

    return Evaluator(rows, folds, np.union1d(REFINED_THRESHOLDS, threshold_grid(thresholds)))


def _in_fold(
    arrays: Mapping[str, NDArray[Any]], training: NDArray[Any], scored: NDArray[Any]
) -> tuple[Neighbours, Neighbours]:
    """The neighbours of a fold's training rows and scored rows, among its own training rows."""
    first = training[0]
    return (
        Neighbours(arrays["training"][training] - first, arrays["training_distances"][training]),
        Neighbours(
            arrays["scored"][scored] - first,
            arrays["scored_distances"][scored],
            lambda: arrays["mahalanobis"][scored] - first,
        ),
    )
