"""Differences between rules in each cell, judged with one value for each dataset.

Cells that share a dataset are not independent, but the datasets' means are.
"""

import numpy as np
import pandas as pd

from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.base.wording import p_is, percent
from setrules.compare.ranks.friedman import FLOAT_NOISE
from setrules.compare.ranks.wilcoxon import signed_rank_p
from setrules.study.report.verdicts import Holds, Tables
from setrules.study.selection.views import by_cell

ALPHA = 0.05
FEWEST_DATASETS = 6  # with fewer, a signed-rank test cannot reach 5%


def over_datasets(values: pd.Series) -> tuple[float, float, float]:
    """The mean, and the ends of Student's 95% interval."""
    return mean_interval(values.groupby("dataset").mean())


def is_lead(differences: pd.Series) -> Holds:
    """Whether the signed-rank test puts the differences above 0, or below. If neither, None."""
    means = differences.groupby("dataset").mean()
    signed_ranks = np.sign(means) * means.abs().rank()
    return bool(signed_ranks.sum() > 0) if _p(means) < ALPHA else None


def tested_lead(differences: pd.Series) -> str:
    """The mean in points, with that test's p-value if there are enough datasets for one."""
    means = differences.groupby("dataset").mean()
    lead = percent(means.mean(), 2, signed=True)
    return f"{lead} ({p_is(_p(means))})" if len(means) >= FEWEST_DATASETS else lead


def _p(means: pd.Series) -> float:
    return signed_rank_p(means.to_numpy(), noise=np.full(len(means), FLOAT_NOISE))


def pe_star_leads(tables: Tables) -> pd.DataFrame:
    """PE*'s held-out area minus that of `ha`, with a row per cell and a column per reading."""
    readings = tables["pe_star_readings"].rename(columns={"infeasible": "rule"})
    ha = where(tables["nauc"], protocol="heldout", rule="ha").set_index(["dataset", "classifier"])
    areas = by_cell(readings, "nauc", readings["rule"].unique())
    return areas.sub(ha["nauc"].reindex(areas.index), axis=0).dropna()
