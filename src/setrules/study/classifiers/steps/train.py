"""Train one classifier on one dataset and cache its posteriors under both protocols."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.posteriors import save_posteriors
from setrules.base.seeds import derive_seed
from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import model_module
from setrules.study.datasets.dataset import load_dataset
from setrules.study.datasets.folds import PROTOCOLS, outer_splits

logger = logging.getLogger(__name__)


def main(
    *,
    dataset: str,
    classifier: str,
    prepared: Path,
    seed: int,
    folds: int,
    inner_folds: int,
    settings: dict[str, Any],
    paper: Path,
    heldout: Path,
    model: str | None = None,
    seed_name: str | None = None,
) -> None:
    """An entry of `custom_classifiers` names its `model`, and the name that its seed comes from."""
    data = load_dataset(prepared)
    fold_seed = derive_seed(seed, dataset, "folds")
    results = protocol_posteriors(
        model_module(model or classifier).build(**settings),
        data,
        {protocol: outer_splits(data, protocol, folds, fold_seed) for protocol in PROTOCOLS},
        inner_folds=inner_folds,
        fold_seed=fold_seed,
        model_seed=derive_seed(seed, dataset, seed_name or classifier),
    )
    for protocol, path in (("paper", paper), ("heldout", heldout)):
        result = results[protocol]
        accuracy = np.mean(result.probabilities.argmax(axis=1) == result.labels)
        logger.info("Protocol %s: accuracy %.4f on %d rows", protocol, accuracy, len(result.rows))
        for note in result.notes:
            logger.info("%s", note)
        save_posteriors(path, result)
