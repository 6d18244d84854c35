"""A prepared dataset, the same whichever source it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Ints
from setrules.base.scaling import Scaler, fit_scaler
from setrules.base.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class Dataset:
    """n rows of d unscaled features.

    Attributes
    ----------
    features : (n, d) numbers. NaN is a missing value.
    labels : (n,) index into `classes`.
    is_test : (n,) the published test part; all False where there is none.
    groups : (n,) rows with the same number stay in one fold.
    categorical : (d,) columns that hold codes of text values.
    is_image : the features are pixels, which share one scale.
    components : principal components for `nb` and `qb`; 0 keeps the features.
    """

    classes: tuple[str, ...]
    features: NDArray[Any]
    labels: Ints
    is_test: Bools
    groups: Ints
    categorical: Bools
    is_image: bool = False
    components: int = 0

    def scaler(self, train_rows: Ints) -> Scaler:
        return fit_scaler(self.features[train_rows], self.categorical, self.is_image)


def save_dataset(path: Path, dataset: Dataset) -> None:
    write_arrays(path, {**vars(dataset), "classes": np.array(dataset.classes, dtype=str)})


def load_dataset(path: Path) -> Dataset:
    arrays = read_arrays(path)
    return Dataset(
        classes=tuple(arrays.pop("classes").tolist()),
        is_image=bool(arrays.pop("is_image")),
        components=int(arrays.pop("components")),
        **arrays,
    )
