"""From a classifier and splits to the posteriors of the `paper` and `heldout` protocols."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from setrules.base.posteriors import Posteriors, RowsOf
from setrules.base.seeds import derive_seed
from setrules.study.classifiers.classifier import Classifier, SplitPosteriors
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import Split, inner_splits

logger = logging.getLogger(__name__)


def protocol_posteriors(
    classifier: Classifier,
    dataset: Dataset,
    splits: Mapping[str, list[Split]],
    *,
    inner_folds: int,
    fold_seed: int,
    model_seed: int,
) -> dict[str, Posteriors]:
    """Posteriors for each protocol in `splits`. A split that protocols share is fitted once."""
    fits: dict[tuple[bytes, bytes], SplitPosteriors] = {}
    results = {}
    for protocol, own in splits.items():
        keys = [(split.train.tobytes(), split.scored.tobytes()) for split in own]
        for fold, (key, split) in enumerate(zip(keys, own, strict=True)):
            if key not in fits:
                progress = protocol, fold + 1, len(own), len(split.train)
                logger.info("Protocol %s, split %d of %d: fitting on %d rows", *progress)
                inner = inner_splits(dataset, split.train, inner_folds, fold_seed)
                fits[key] = classifier(dataset, split, inner, derive_seed(model_seed, fold))
        results[protocol] = _pool(dataset, protocol, own, [fits[key] for key in keys])
    return results


def _pool(
    dataset: Dataset, protocol: str, splits: list[Split], fits: list[SplitPosteriors]
) -> Posteriors:
    rows = np.concatenate([split.scored for split in splits])
    training_rows = np.concatenate([split.train for split in splits])
    folds = np.arange(len(splits))
    parts: Any = [fit.in_sample if protocol == "paper" else fit.out_of_fold for fit in fits]
    is_given = isinstance(parts[0], RowsOf)
    training: Any = RowsOf(dataset.features, training_rows) if is_given else np.concatenate(parts)
    return Posteriors(
        classes=dataset.classes,
        probabilities=np.concatenate([fit.scored for fit in fits]),
        uncalibrated=np.concatenate([fit.uncalibrated for fit in fits]),
        labels=dataset.labels[rows],
        rows=rows,
        folds=np.repeat(folds, [len(split.scored) for split in splits]),
        training_probabilities=training,
        training_labels=dataset.labels[training_rows],
        training_rows=training_rows,
        training_folds=np.repeat(folds, [len(split.train) for split in splits]),
        notes=tuple(dict.fromkeys(note for fit in fits for note in fit.notes)),
    )
