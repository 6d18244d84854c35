"""Find nearest training rows in scaled feature space, once for all classifiers of a dataset.

Neighbours are positions in the stacked training arrays of `Posteriors`. The files hold:

scored, scored_distances : (n, k) each scored row's nearest training rows.
mahalanobis : (n,) its nearest training row by the Mahalanobis distance.
training, training_distances : (m, k) each training row's nearest training rows outside its own
    inner fold. Under `paper` no rule needs them, and k is 0.

Under `paper` only PE* takes part, so rows that are scored in training get one neighbour.
"""

import logging
from collections import defaultdict
from pathlib import Path

import numpy as np

from setrules.base.seeds import derive_seed
from setrules.base.storage import write_arrays
from setrules.rules.neighbour_index import NEIGHBOURS, NeighbourIndex, Neighbours
from setrules.study.datasets.dataset import Dataset, load_dataset
from setrules.study.datasets.folds import Split, inner_splits, outer_splits

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


def main(
    *,
    dataset: str,
    prepared: Path,
    seed: int,
    folds: int,
    inner_folds: int,
    paper: Path,
    heldout: Path,
) -> None:
    data = load_dataset(prepared)
    fold_seed = derive_seed(seed, dataset, "folds")
    splits = outer_splits(data, "heldout", folds, fold_seed)
    inner = [inner_splits(data, split.train, inner_folds, fold_seed) for split in splits]
    k = min(NEIGHBOURS, *(len(part.train) for parts in inner for part in parts))
    held = _search(data, splits, inner, k)
    # A published split serves both protocols.
    if data.is_test.any():
        as_in_paper = {name: x[:, :0] if "training" in name else x for name, x in held.items()}
    else:
        as_in_paper = _search(data, outer_splits(data, "paper", folds, fold_seed), [[]], 1)
    write_arrays(paper, {"format_version": FORMAT_VERSION, **as_in_paper})
    write_arrays(heldout, {"format_version": FORMAT_VERSION, **held})


def _search(
    data: Dataset, splits: list[Split], inner: list[list[Split]], k: int
) -> dict[str, np.ndarray]:
    found: dict[str, list[np.ndarray]] = defaultdict(list)
    offset = 0
    for number, (split, parts) in enumerate(zip(splits, inner, strict=True), start=1):
        logger.info("Split %d of %d: searching %d rows", number, len(splits), len(split.train))
        index = NeighbourIndex(data.features[split.train], k, data.scaler(split.train))
        scored = index.around(data.features[split.scored])
        assert scored.by_mahalanobis
        folds = np.empty(len(split.train), dtype=np.intp)
        for fold, part in enumerate(parts):
            folds[np.searchsorted(split.train, part.scored)] = fold
        none = np.empty((len(folds), 0), dtype=np.int32)
        training = index.out_of_fold(folds) if parts else Neighbours(none, none.astype(float))
        for name, neighbours in (("scored", scored), ("training", training)):
            found[name].append(neighbours.positions + offset)
            found[f"{name}_distances"].append(neighbours.distances)
        found["mahalanobis"].append(scored.by_mahalanobis() + offset)
        offset += len(split.train)
    return {name: np.concatenate(arrays) for name, arrays in found.items()}
