"""Tables from the records of `trials.run_trials`. A task is a dataset, a classifier and a level."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.compare.ranks.friedman import float_noise, mean_ranks
from setrules.compare.ranks.wilcoxon import holm, signed_rank_p
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.study.benchmark.equivalence import below_within_above
from setrules.study.benchmark.names import ALL_LEVELS, CONTROLS, MARGIN, REFERENCE, SCOPES

TASK = ["dataset", "classifier", "level"]
_TRAITS = ["never_empty", "recalibrated"]
_FIRST = ["coverage", "mean_size", "hard_coverage", "macro_coverage"]
_MEASURES = list(dict.fromkeys([*_FIRST, "empty", "single", *EVEN_COVERAGE]))
_WITH_ENDS = ["size_ratio", "size_ratio_low", "size_ratio_high"]
_WITH_ENDS += ["surplus", "surplus_low", "surplus_high"]
_CHANCES = ["p_first_smaller", "p_equivalent", "p_second_smaller"]

Tasks = Sequence[Mapping[str, Any]]


def all_tables(tasks: Tasks) -> dict[str, pd.DataFrame]:
    means = over_repeats(tasks)
    return {
        "benchmark": means,
        "benchmark_tasks": task_table(tasks, means),
        "benchmark_leaderboard": leaderboard(means),
        "benchmark_pairs": pairs(means),
    }


def over_repeats(tasks: Tasks) -> pd.DataFrame:
    keys = ["dataset", "classifier", "method", "level"]
    trials = [{**task, **trial} for task in tasks for trial in task["trials"]]
    frame = pd.DataFrame(trials, columns=[*keys, *_MEASURES, *_TRAITS])
    groups = frame.astype(dict.fromkeys(_MEASURES, float)).groupby(keys, sort=False)
    return groups[_MEASURES].mean().join(groups[_TRAITS].first()).reset_index()


def task_table(tasks: Tasks, means: pd.DataFrame) -> pd.DataFrame:
    """With the reference's size before and after recalibration, and the maps that were chosen."""
    sizes = means.set_index([*TASK, "method"])["mean_size"].to_dict()
    rows = []
    for task in tasks:
        maps = Counter(x["map"] for x in task["trials"] if x["method"] == CONTROLS[1])
        before, after = (sizes.get((*map(task.get, TASK), name), np.nan) for name in CONTROLS)
        rows.append(
            {**task, "measured": bool(task["trials"]), "size": before, "recalibrated_size": after}
            | {"maps": "; ".join(f"{name}: {count}" for name, count in maps.most_common())}
        )
    columns = ["source", "classes", "given_rows", "judged_rows", "accuracy", "measured", "size"]
    return pd.DataFrame(rows, columns=[*TASK, *columns, "recalibrated_size", "maps"])


def scopes(means: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each level that has results, and then all levels together."""
    levels = {**SCOPES, ALL_LEVELS: tuple(SCOPES.values())}
    parts = ((scope, where(means, level=level)) for scope, level in levels.items())
    return ((scope, own) for scope, own in parts if len(own))


def by_dataset(means: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """A row for each dataset and a column for each method: a dataset counts once in a test."""
    grouped = values.groupby([means["dataset"], means["method"]]).mean()
    return grouped.unstack()[means["method"].unique()]


def log_sizes(means: pd.DataFrame) -> pd.DataFrame:
    """Logarithms make a tenth count the same on 3 classes as on 150."""
    return by_dataset(means, np.log(means["mean_size"]))


def leaderboard(means: pd.DataFrame) -> pd.DataFrame:
    """`size_ratio` is against the reference, and `surplus` is the coverage less its level."""
    rows = []
    for scope, own in scopes(means):
        sizes, surplus = log_sizes(own), by_dataset(own, own["coverage"] - own["level"])
        ranks, traits = mean_ranks(-sizes), own.groupby("method")[_TRAITS].first()
        measures = own.groupby(["method", "dataset"])[_MEASURES].mean().groupby("method").mean()
        for method in sizes.mean().sort_values(kind="stable").index:
            ratio = np.exp(mean_interval(sizes[method] - sizes[REFERENCE]))
            figures = [len(sizes), ranks[method], *ratio, *mean_interval(surplus[method])]
            rows.append([scope, method, *figures, *measures.loc[method], *traits.loc[method]])
    columns = ["scope", "method", "datasets", "mean_rank", *_WITH_ENDS, *_MEASURES, *_TRAITS]
    return pd.DataFrame(rows, columns=columns)


def pairs(means: pd.DataFrame) -> pd.DataFrame:
    """Each method, as `first`, against each control. Holm's family is one scope and control."""
    rows = []
    for scope, own in scopes(means):
        sizes = log_sizes(own)
        noise = np.full(len(sizes), float_noise(sizes.to_numpy()).max())
        for control in CONTROLS:
            gaps = sizes.drop(columns=control).sub(sizes[control], axis=0)
            p = np.array([signed_rank_p(gap, noise) for gap in gaps.to_numpy().T])
            for method, *tests in zip(gaps, p, holm(p), strict=True):
                gap = gaps[method].to_numpy()
                counts = np.sum(gap < -noise), np.sum(gap > noise)
                chances = below_within_above(gap, np.log1p(MARGIN))
                ratio = np.exp(mean_interval(gap))
                rows.append([scope, method, control, *ratio, *counts, *tests, *chances])
    tested = ["wins", "losses", "p_wilcoxon", "p_wilcoxon_holm", *_CHANCES]
    return pd.DataFrame(rows, columns=["scope", "first", "second", *_WITH_ENDS[:3], *tested])
