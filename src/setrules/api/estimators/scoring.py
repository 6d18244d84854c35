"""The score by which scikit-learn's searches compare estimators that answer with sets."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from setrules.base.arrays import Bools
from setrules.curves.metrics import u65_gain
from setrules.inputs.arguments import label_columns
from setrules.rules.rows import Classes


def mean_u65(sets: Bools, classes: Classes, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
    """The sets' mean u65. A label that is none of the classes is a miss."""
    columns = label_columns(column_or_1d(y), classes, len(sets), others=True)
    covered = sets[np.arange(len(sets)), columns] & (columns >= 0)
    gains = np.where(covered, u65_gain(np.maximum(sets.sum(axis=1), 1)), 0.0)
    if sample_weight is None:
        return float(gains.mean())
    return float(np.average(gains, weights=np.asarray(sample_weight, dtype=np.float64)))
