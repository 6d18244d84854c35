"""The study of limits on real data: its settings, and what each figure and table shows."""

from setrules.study.constraints.settings import Constraints
from setrules.study.declaration import Caption, Study

TABLES = {
    "constraints": "How often each calibration breaks its limits, and its mean set size.",
    "constraints_cells": "Broken limits and set sizes for each dataset and classifier.",
    "constraints_split": "Broken limits and set sizes for uncalibrated and calibrated classifiers.",
    "constraints_parzen": "The second paper's own rule on held-out rows of real datasets.",
}
FIGURES = {
    "figures/constraints/breaks.png": Caption(
        "Above: how often each way of fitting breaks a limit on new rows that are like its "
        "calibration rows. The intervals count pairs of dataset and classifier, not trials. A "
        "certified rule may break a limit as often as the dotted line shows. Below: how often no "
        "rule was fitted, because the limits conflicted or the rows were too few.",
        "Bar charts of the share of rules that break a limit and of trials refused, for four ways "
        "of fitting, three kinds of limits, and uncalibrated and calibrated classifiers.",
    ),
    "figures/constraints/sizes.png": Caption(
        "What keeping a limit costs. Each point is the mean of one way of fitting on one dataset "
        "and classifier. Below the dashed line it keeps the error limit on average. Right of 1 its "
        "sets are larger than the empirical rule's. Both axes are logarithmic, and a tick marked ≤ "
        "also holds all smaller errors.",
        "Three scatter plots of the error against mean set size relative to the empirical rule.",
    ),
    "figures/constraints/exchangeability.png": Caption(
        "The certified error limit, by the source of its calibration rows. Only rows like the "
        "test rows carry the guarantee. Left: the rules' errors. Right: the share whose excess "
        "on held-out rows is significant at 1%.",
        "For each dataset and source of calibration rows, the range of errors of certified rules "
        "and the share clearly above the limit.",
    ),
}

STUDY = Study(
    "constraints",
    settings={"constraints": Constraints},
    tables=TABLES,
    figures=FIGURES,
    exhibits=("limits", "parzen"),
)
