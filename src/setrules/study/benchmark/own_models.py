"""Posteriors for the benchmark's own tables from a user's classifier."""

from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.study.benchmark.models import table_folds
from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import model_module
from setrules.study.datasets.catalogue import Entry
from setrules.study.datasets.folds import Split
from setrules.study.datasets.readers import read_raw


def scored_by_own_classifier(
    entry: Entry,
    raw: Path,
    fold_seed: int,
    *,
    model: str,
    settings: dict[str, Any],
    inner_folds: int,
    model_seed: int,
) -> tuple[Floats, Ints]:
    """Posteriors and labels in the two folds on which the benchmark's own models are scored."""
    dataset = read_raw(entry, raw)
    folds = table_folds(dataset, fold_seed)
    first = np.flatnonzero(folds == 0)
    second = np.flatnonzero(folds == 1)
    posteriors = protocol_posteriors(
        model_module(model).build(**settings),
        dataset,
        {"heldout": [Split(train=first, scored=second), Split(train=second, scored=first)]},
        inner_folds=inner_folds,
        fold_seed=fold_seed,
        model_seed=model_seed,
    )["heldout"]
    order = np.argsort(posteriors.rows)
    return posteriors.probabilities[order], posteriors.labels[order]
