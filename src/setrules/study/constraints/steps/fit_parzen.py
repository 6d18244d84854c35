"""The second paper's own rule on one dataset's features, judged on held-out rows."""

import logging
from pathlib import Path

import numpy as np

from setrules.api.estimators.parzen import ParzenClassifier
from setrules.base.arrays import Ints
from setrules.base.intervals import clopper_pearson
from setrules.base.seeds import derive_seed
from setrules.base.storage import write_json
from setrules.parzen.problem import selective_costs
from setrules.study.datasets.dataset import Dataset, load_dataset
from setrules.study.datasets.folds import inner_splits, outer_splits

FORMAT_VERSION = 1
# A fit with seven classes takes seconds, so there are few folds and few drawn points.
FOLDS, INTEGRATION_POINTS = 3, 5000
SELECTION_FOLDS = 5


def main(*, dataset: str, prepared: Path, seed: int, result: Path) -> None:
    data, own_seed = load_dataset(prepared), derive_seed(seed, dataset, "parzen")
    splits = outer_splits(data, "heldout", FOLDS, own_seed)
    models, sets, top = [], [], []
    for fold, split in enumerate(splits, start=1):
        logging.getLogger(__name__).info("Split %d of %d", fold, len(splits))
        models.append(model := _fit(data, split.train, own_seed))
        sets.append(model.predict_set(data.features[split.scored]))
        top.append(model.predict(data.features[split.scored]))

    labels = np.concatenate([data.labels[split.scored] for split in splits])
    answers, n = np.concatenate(sets), len(labels)
    loss, error, indistinct = (costs[np.arange(n), labels] for costs in selective_costs(answers))
    row = {
        "dataset": dataset,
        "features": data.features.shape[1],
        "classes": len(data.classes),
        "rows": n,
        "sigma": np.mean([model.sigma_ for model in models]),
        "mu_error": np.mean([model.mu_[0] for model in models]),
        "top_error": np.mean(np.concatenate(top) != labels),
        "loss": loss.mean(),
        "mean_size": answers.sum(axis=1).mean(),
        "rejection": answers.all(axis=1).mean(),
    }
    for name, events, limit in (
        ("error", error, model.max_error),
        ("indistinct", indistinct, model.max_indistinct),
    ):
        low, high = clopper_pearson(events.sum(), n)
        row |= {
            name: events.mean(),
            f"{name}_low": low,
            f"{name}_high": high,
            f"{name}_limit": limit,
        }
    write_json(result, {"format_version": FORMAT_VERSION, "row": row})


def _fit(data: Dataset, train: Ints, seed: int) -> ParzenClassifier:
    """The folds that select sigma keep repeated rows together, as the outer ones do."""
    folds = [
        (np.searchsorted(train, fold.train), np.searchsorted(train, fold.scored))
        for fold in inner_splits(data, train, SELECTION_FOLDS, seed)
    ]
    # The table is there to show how far the paper's own rule breaks its limits.
    model = ParzenClassifier(
        calibration="plugin", cv=folds, integration_points=INTEGRATION_POINTS, random_state=seed
    )
    return model.fit(data.features[train], data.labels[train])
