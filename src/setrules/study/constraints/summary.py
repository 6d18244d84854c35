"""Tables from the records of `trials.run_trials`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from setrules.base.arrays import Floats
from setrules.base.intervals import TAIL, clopper_pearson
from setrules.study.constraints.trials import SOURCES, WAYS_OF_FITTING

LIMITS = ("error", "class_error", "several")
_CELL = ["dataset", "classifier"]
_DESIGN = ["source", "limits", "calibration"]
_VERDICTS = ["broken", "exceeded", "clearly_exceeded"]
_RATES = ["error", "worst_class_error", "mean_size", "rejection"]
_LIMIT_VALUES = ["error_limit", "class_error_limit", "mean_size_limit"]


def trial_frame(documents: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """One row per trial. `size_ratio` is its mean size over the empirical rule's on that sample."""
    frame = pd.DataFrame([trial for document in documents for trial in document["trials"]])
    for name in [*_VERDICTS, *_RATES, *_LIMIT_VALUES]:
        frame[name] = frame[name].astype(float) if name in frame else np.nan
    for outcome in ("fitted", "too_few_rows", "unmet"):
        frame[outcome] = frame["outcome"] == outcome
    empirical = frame["mean_size"].where(frame["calibration"] == "empirical")
    sample = [frame[name] for name in [*_CELL, "source", "limits", "repeat"]]
    frame["size_ratio"] = frame["mean_size"] / empirical.groupby(sample).transform("max")
    return frame


def by_cell(trials: pd.DataFrame) -> pd.DataFrame:
    """One row per dataset, classifier and design. Shares and rates are of the fitted rules."""
    return (
        trials.groupby([*_CELL, *_DESIGN], sort=False)
        .agg(
            **{name: (name, "first") for name in ["rows", *_LIMIT_VALUES, "binds"]},
            trials=("outcome", "size"),
            **{name: (name, "sum") for name in ["too_few_rows", "unmet", "fitted"]},
            **{name: (name, "mean") for name in [*_VERDICTS, *_RATES, "size_ratio"]},
            calibrated=("calibrated", "first"),
        )
        .reset_index()
    )


def overall(trials: pd.DataFrame) -> pd.DataFrame:
    """One row per design, over the cells in which the top class alone would break a limit.

    The other cells would flatter every calibration. Sizes and errors are medians over the cells.
    """
    binding = trials[trials["binds"]]
    cells = by_cell(binding).groupby(_DESIGN)
    groups = binding.groupby(_DESIGN)
    sources = [source for source in SOURCES if (trials["source"] == source).any()]
    every_design = pd.MultiIndex.from_product([sources, LIMITS, WAYS_OF_FITTING], names=_DESIGN)
    counts = pd.DataFrame({"cells": cells.size(), "trials": groups.size()})
    counts = counts.join(groups[["too_few_rows", "unmet", "fitted"]].sum())
    table = counts.reindex(every_design, fill_value=0).astype(int)
    broken = groups["broken"].sum().reindex(every_design)
    table["broken"] = broken / table["fitted"].replace(0, np.nan)
    per_cell = binding[binding["fitted"]].groupby([*_DESIGN, *_CELL])["broken"].agg(["sum", "size"])
    intervals = {
        design: interval_over_cells(own["sum"].to_numpy(), own["size"].to_numpy())
        for design, own in per_cell.groupby(_DESIGN)
    }
    table[["broken_low", "broken_high"]] = [
        intervals.get(design, (np.nan, np.nan)) for design in every_design
    ]
    table["broken_of_trials"] = broken / table["trials"]
    table = table.join(groups[["exceeded", "clearly_exceeded"]].mean())
    return table.join(cells[["size_ratio", "error", "worst_class_error"]].median()).reset_index()


def split(trials: pd.DataFrame) -> pd.DataFrame:
    """`overall`, apart for the classifiers that the pipeline has calibrated and for the others."""
    parts = [
        overall(own).assign(
            calibrated=calibrated, classifiers=", ".join(own["classifier"].unique())
        )
        for calibrated, own in trials.groupby("calibrated")
    ]
    return pd.concat(parts, ignore_index=True)


def interval_over_cells(hits: Floats, trials: Floats) -> tuple[float, float]:
    """A 95% interval for the pooled share of hits, with cells, not trials, as the sampled units.

    It is Clopper and Pearson's, for as many independent trials as would give the variance that the
    cells show. If all trials agree, or there is one cell, each cell counts as one trial.
    """
    cells, total = len(trials), float(trials.sum())
    share, effective = float(hits.sum()) / total, float(cells)
    if cells > 1 and 0 < share < 1:
        variance = cells / (cells - 1) * np.sum((hits - share * trials) ** 2) / total**2
        variance *= (stdtrit(cells - 1, TAIL) / ndtri(TAIL)) ** 2  # it is itself an estimate
        effective = share * (1 - share) / max(variance, share * (1 - share) / total)
    effective = max(effective, 1)
    return clopper_pearson(share * effective, effective)
