"""Find nearest training rows in scaled feature space, once for all classifiers of a dataset.

Neighbours are positions in the stacked training arrays of `Posteriors`. The files hold:

scored, scored_distances : (n, k) each scored row's nearest training rows.
mahalanobis : (n,) its nearest training row by the Mahalanobis distance.
training, training_distances : (m, k) under `heldout` only, each training row's nearest training
    rows outside its own inner fold.
"""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.seeds import derive_seed
from setrules.base.storage import write_arrays
from setrules.rules.neighbours import NEIGHBOURS, nearest, nearest_by_mahalanobis
from setrules.study.datasets.dataset import Dataset, load_dataset
from setrules.study.datasets.folds import Split, inner_splits, outer_splits

FORMAT_VERSION = 1

Arrays = dict[str, NDArray[Any]]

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
        as_in_paper = {name: array for name, array in held.items() if "training" not in name}
    else:
        as_in_paper = _search(data, outer_splits(data, "paper", folds, fold_seed), [[]], k)
    write_arrays(paper, {"format_version": FORMAT_VERSION, **as_in_paper})
    write_arrays(heldout, {"format_version": FORMAT_VERSION, **held})


def _search(data: Dataset, splits: list[Split], inner: list[list[Split]], k: int) -> Arrays:
    found, offset = [], 0
    for fold, (split, parts) in enumerate(zip(splits, inner, strict=True), start=1):
        logger.info("Split %d of %d: searching %d rows", fold, len(splits), len(split.train))
        found.append(_search_split(data, split, parts, k, offset))
        offset += len(split.train)
    return {name: np.concatenate([arrays[name] for arrays in found]) for name in found[0]}


def _search_split(data: Dataset, split: Split, inner: list[Split], k: int, offset: int) -> Arrays:
    scaler = data.scaler(split.train)
    train, scored = (scaler.transform(data.features[rows]) for rows in (split.train, split.scored))
    positions, distances = nearest(scored, train, k)
    arrays: Arrays = {
        "scored": positions + offset,
        "scored_distances": distances,
        "mahalanobis": nearest_by_mahalanobis(scored, train) + offset,
    }
    if not inner:
        return arrays
    positions, distances = np.empty((len(train), k), dtype=np.int32), np.empty((len(train), k))
    for fold, part in enumerate(inner, start=1):
        logger.info("Inner fold %d of %d", fold, len(inner))
        own, others = (np.searchsorted(split.train, rows) for rows in (part.scored, part.train))
        among_others, distances[own] = nearest(train[own], train[others], k)
        positions[own] = others[among_others] + offset
    return arrays | {"training": positions, "training_distances": distances}
