"""The study of limits on real data: its settings, and what each figure and table shows."""

from setrules.study.constraints.settings import Constraints
from setrules.study.declaration import Caption, Study

TABLES = {
    "constraints": "How often each calibration breaks its limits, and its mean set size.",
    "constraints_cells": "Broken limits and set sizes for each dataset and classifier.",
}
FIGURES = {
    "figures/constraints/breaks.png": Caption(
        "How often each calibration breaks a limit when its rows are exchangeable with new rows. "
        "Bars count true rates, diamonds are what a held-out test would show, and the dashed line "
        "is the risk that a certificate allows.",
        "Three bar charts of the share of plug-in, empirical and certified rules that break a "
        "limit, for one error limit, limits per class and several limits.",
    ),
    "figures/constraints/sizes.png": Caption(
        "What keeping a limit costs. Each point is one dataset and classifier. Those below the "
        "dashed line keep the error limit on average.",
        "Three scatter plots of error relative to its limit, against mean set size relative to "
        "the empirical rule.",
    ),
    "figures/constraints/exchangeability.png": Caption(
        "The certified error limit, by the source of its calibration rows. Only resampled scored "
        "rows carry the guarantee. Left: the rules' errors. Right: the share whose excess on "
        "held-out rows is significant at 1%.",
        "For each dataset and source of calibration rows, the range of errors of certified rules "
        "and the share clearly above the limit.",
    ),
}

STUDY = Study(
    "constraints",
    settings={"constraints": Constraints},
    tables=TABLES,
    figures=FIGURES,
    exhibits=("limits",),
)
