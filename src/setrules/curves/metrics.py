"""The quality of one set per row."""

import numpy as np

from setrules.base.arrays import Bools, Ints
from setrules.rules import utility


def set_metrics(sizes: Ints, covered: Bools, labels: Ints, n_classes: int) -> dict[str, float]:
    """Summarise sets from their sizes and whether each holds its row's true class."""
    class_rows = np.bincount(labels, minlength=n_classes)
    class_covered = np.bincount(labels, weights=covered, minlength=n_classes)
    present = class_rows > 0
    return {
        "coverage": float(covered.mean()),
        "mean_size": float(sizes.mean()),
        "empty": float(np.mean(sizes == 0)),
        "single": float(np.mean(sizes == 1)),
        "u65": float(utility.u65(sizes[covered]).sum() / len(sizes)),
        "u80": float(utility.u80(sizes[covered]).sum() / len(sizes)),
        "worst_class_coverage": float(np.min(class_covered[present] / class_rows[present])),
    }
