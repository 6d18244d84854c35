"""Tables from the records of `trials.run_trials`. A task is a dataset, a classifier and a level."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.base.wording import stated_percent
from setrules.compare.ranks.friedman import float_noise, mean_ranks
from setrules.compare.ranks.wilcoxon import holm, signed_rank_p
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.study.benchmark.equivalence import below_within_above
from setrules.study.benchmark.lineup import Lineup
from setrules.study.benchmark.names import ALL_LEVELS, FORMS, MARGIN, RECALIBRATED, REFERENCE

TASK = ["dataset", "classifier", "level"]
_FIRST = ["coverage", "mean_size", "hard_coverage", "macro_coverage"]
_MEASURES = list(dict.fromkeys([*_FIRST, "empty", "single", *EVEN_COVERAGE]))
_TRAITS = ["never_empty", "recalibrated", "proven", "own", "rule"]
_SPREAD = ["repeats", "mean_size_sd", "coverage_sd", "exact_cuts"]
_RATIO = ["size_ratio", "size_ratio_low", "size_ratio_high"]
_SURPLUS = ["surplus", "surplus_low", "surplus_high"]
_LOSSES = ["tasks", "tasks_larger", "tasks_lost", "worst_ratio"]
_CHANCES = ["p_first_smaller", "p_equivalent", "p_second_smaller"]
_ROUNDING = 1e-9  # two means of equal sizes can differ by so much

Task = Mapping[str, Any]


def all_tables(tasks: Sequence[Task], lineup: Lineup) -> dict[str, pd.DataFrame]:
    tasks = [task for task in tasks if task["level"] in lineup.levels]
    results = _results([task for task in tasks if _is_complete(task, lineup)], lineup)
    columns = ["dataset", "classifier", "method", "level", *_MEASURES, *_TRAITS, *_SPREAD]
    return {
        "benchmark": results[columns],
        "benchmark_tasks": _task_table(tasks, lineup),
        "benchmark_leaderboard": _leaderboard(results, lineup),
        "benchmark_pairs": _pairs(results, lineup),
    }


def scopes(results: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each level, and then those of all levels."""
    for level, rows in results.groupby("level"):
        yield stated_percent(level), rows
    if len(results):
        yield ALL_LEVELS, results


def log_sizes(results: pd.DataFrame) -> pd.DataFrame:
    """By dataset and method. Logarithms make a tenth count the same on 3 classes as on 150."""
    return _by_dataset(results, np.log(results["mean_size"]))


def _by_dataset(results: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """A row for each dataset and a column for each method: a dataset counts once in a test."""
    grouped = values.groupby([results["dataset"], results["method"]]).mean()
    return grouped.unstack()[results["method"].unique()]


def _is_complete(task: Task, lineup: Lineup) -> bool:
    """If one method has too few rows the task is left out, so that all face the same tasks."""
    return all(method.name in task["trials"] for method in lineup.methods)


def _results(tasks: Sequence[Task], lineup: Lineup) -> pd.DataFrame:
    """A row for each task and method, with its size against the control's in that task."""
    rows = []
    for task in tasks:
        control = task["trials"][lineup.controls[0]]
        for method in lineup.methods:
            trial = task["trials"][method.name]
            ratio = dict(zip(_RATIO, _paired_ratio(trial, control), strict=True))
            rows.append({**task, "method": method.name, **trial, **method.traits, **ratio})
    results = pd.DataFrame(rows, columns=[*TASK, "method", *_MEASURES, *_TRAITS, *_SPREAD, *_RATIO])
    return results.astype(dict.fromkeys([*_MEASURES, "mean_size_sd", "coverage_sd"], float))


def _paired_ratio(trial: Mapping[str, Any], control: Mapping[str, Any]) -> list[float]:
    """One mean size over another, with a 95% interval from their differences in each split."""
    changes = np.subtract(trial["sizes"], control["sizes"]) / control["mean_size"]
    return [1 + change for change in mean_interval(changes)]


def _task_table(tasks: Sequence[Task], lineup: Lineup) -> pd.DataFrame:
    """With the reference's size in each form, and the maps that were chosen."""
    sizes = ["size", "recalibrated_size", "cross_fitted_size"]
    rows = []
    for task in tasks:
        row = {**task, "measured": _is_complete(task, lineup)}
        if row["measured"]:
            trials = [task["trials"][REFERENCE + form] for form in FORMS]
            recalibrated = task["trials"][REFERENCE + RECALIBRATED]
            row |= zip(sizes, (trial["mean_size"] for trial in trials), strict=True)
            row |= zip(_RATIO, _paired_ratio(recalibrated, trials[0]), strict=True)
            row["maps"] = "; ".join(f"{name}: {n}" for name, n in recalibrated["maps"].items())
        rows.append(row)
    facts = ["source", "classes", "given_rows", "judged_rows", "repeats", "accuracy", "measured"]
    return pd.DataFrame(rows, columns=[*TASK, *facts, *sizes, *_RATIO, "maps"])


def _leaderboard(results: pd.DataFrame, lineup: Lineup) -> pd.DataFrame:
    """`size_ratio` is against the control, and `surplus` is the coverage less its level."""
    traits = {method.name: method.traits for method in lineup.methods}
    control = lineup.controls[0]
    rows = []
    for scope, of_scope in scopes(results):
        sizes = log_sizes(of_scope)
        surplus = _by_dataset(of_scope, of_scope["coverage"] - of_scope["level"])
        ranks = mean_ranks(-sizes)
        by_dataset = of_scope.groupby(["method", "dataset"])[_MEASURES].mean()
        measures = by_dataset.groupby("method").mean()
        by_method = of_scope.groupby("method")
        for method in sizes.mean().round(9).sort_values(kind="stable").index:
            ratio = np.exp(mean_interval(sizes[method] - sizes[control]))
            row = {"scope": scope, "method": method, "control": control}
            row |= {"datasets": len(sizes), "mean_rank": ranks[method]}
            row |= zip(_RATIO, ratio, strict=True)
            row |= zip(_SURPLUS, mean_interval(surplus[method]), strict=True)
            row |= measures.loc[method].to_dict()
            rows.append(row | traits[method] | _losses(by_method.get_group(method)))
    columns = ["scope", "method", "datasets", "mean_rank", *_RATIO, *_SURPLUS, *_MEASURES]
    board = pd.DataFrame(rows, columns=[*columns, *_TRAITS, *_LOSSES, "control"])
    return board.assign(featured=board["method"].isin(_featured(board, lineup)))


def _losses(results: pd.DataFrame) -> dict[str, float]:
    """In how many tasks a method's sets are larger than the control's, and larger beyond noise."""
    return {
        "tasks": len(results),
        "tasks_larger": (results["size_ratio"] > 1 + _ROUNDING).sum(),
        "tasks_lost": (results["size_ratio_low"] > 1 + _ROUNDING).sum(),
        "worst_ratio": results["size_ratio"].max(),
    }


def _featured(board: pd.DataFrame, lineup: Lineup) -> list[str]:
    """The methods of the figures: those chosen, or else each rule's best form with a proof.

    To these come the controls, and the leaders with and without a proof that are never empty.
    """
    overall = where(board, scope=ALL_LEVELS)
    if lineup.chosen:
        return list(overall["method"])
    best_forms = where(overall, proven=True).drop_duplicates("rule")
    leaders = where(overall, never_empty=True).drop_duplicates("proven")
    own_without_proof = where(overall, own=True, proven=False).drop_duplicates("rule")
    return [*lineup.controls, *pd.concat([best_forms, leaders, own_without_proof])["method"]]


def _pairs(results: pd.DataFrame, lineup: Lineup) -> pd.DataFrame:
    """Each method, as `first`, against each control.

    Holm's family is one scope and control, and the methods with a proof or those without.
    """
    proven = [method.name for method in lineup.methods if method.traits["proven"]]
    unproven = [method.name for method in lineup.methods if not method.traits["proven"]]
    rows = []
    for scope, of_scope in scopes(results):
        sizes = log_sizes(of_scope)
        for control in lineup.controls:
            only_unproven = control in unproven and control != lineup.controls[0]
            for family in [unproven] if only_unproven else [proven, unproven]:
                rivals = [name for name in family if name != control]
                rows += [[scope, *row] for row in _tests(sizes, rivals, control)]
    tested = ["wins", "losses", "p_wilcoxon", "p_wilcoxon_holm", *_CHANCES]
    return pd.DataFrame(rows, columns=["scope", "first", "second", *_RATIO, *tested])


def _tests(sizes: pd.DataFrame, rivals: list[str], control: str) -> Iterator[list[Any]]:
    noise = np.full(len(sizes), float_noise(sizes.to_numpy()).max())
    gaps = [(sizes[rival] - sizes[control]).to_numpy() for rival in rivals]
    p_values = np.array([signed_rank_p(gap, noise) for gap in gaps])
    for rival, gap, p, corrected in zip(rivals, gaps, p_values, holm(p_values), strict=True):
        ratio = np.exp(mean_interval(gap))
        wins = np.sum(gap < -noise)
        losses = np.sum(gap > noise)
        chances = below_within_above(gap, np.log1p(MARGIN))
        yield [rival, control, *ratio, wins, losses, p, corrected, *chances]
