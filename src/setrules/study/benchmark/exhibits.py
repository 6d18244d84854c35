"""The study's tables as text, for its part of the page and for LaTeX."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import counted, number, p_value, percent, stated_percent, with_interval
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.study.benchmark.names import (
    ALL_LEVELS,
    CROSS_FITTED,
    MARGIN,
    RECALIBRATED,
    REFERENCE,
)
from setrules.study.benchmark.standings import Standings
from setrules.study.report.verdicts import Tables

NO_PROOF = "Without a proof of coverage"
_WORST_SHOWN = 8


def leaderboard(tables: Tables, scope: str, in_full: bool = True) -> TextTable:
    """Unless it is `in_full`, it has only the columns that fit into a column of a paper."""
    standings = Standings(tables)
    board = standings.board(scope)
    control = standings.control
    p_values = where(tables["benchmark_pairs"], scope=scope, second=control).set_index("first")

    def cells(method: pd.Series) -> list[str]:
        if scope == ALL_LEVELS:
            coverage = percent(method["surplus"], 2, signed=True)
        else:
            coverage = percent(method["coverage"], 2)
        if method.name == control:
            first = ["control", "", coverage]
        else:
            first = [
                size_change(method),
                p_value(p_values["p_wilcoxon_holm"][method.name]),
                coverage,
            ]
        first.append("never" if method["never_empty"] else percent(method["empty"]))
        further = [
            number(method["mean_rank"], 1),
            f"{method['tasks_lost']} of {method['tasks']}",
            percent(method["hard_coverage"]),
            percent(method["single"]),
        ]
        return first + further if in_full else first

    headings = ["Size", "p", "Surplus" if scope == ALL_LEVELS else "Cov.", "Empty"]
    caption = (
        f"Mean set size against that of {control}, {_at(scope)}: the geometric mean over "
        f"{counted(standings.datasets, 'dataset')} with its 95% interval, and Wilcoxon's p with "
        "Holm's correction. Sizes and shares are in percent."
    )
    if scope == ALL_LEVELS:
        caption += " The surplus is the coverage less its level."
    if in_full:
        headings += ["Mean rank", "Tasks lost", "Hard rows", "Single"]
        caption += " A task is lost if the sets are larger beyond the noise of its splits."
    return _row_per_method(caption, headings, board, cells)


def tests(tables: Tables, scope: str, control: str) -> TextTable:
    pairs = where(tables["benchmark_pairs"], scope=scope, second=control).set_index("first")
    board = Standings(tables).board(scope)

    def cells(method: pd.Series) -> list[str]:
        pair = pairs.loc[method.name]
        chances = pair[["p_first_smaller", "p_equivalent", "p_second_smaller"]]
        counts = [str(pair["wins"]), str(pair["losses"])]
        return [size_change(pair), *counts, p_value(pair["p_wilcoxon_holm"]), *map(number, chances)]

    headings = ["Size (%)", "Datasets|smaller", "Datasets|larger", "Holm's p"]
    headings += [f"Probability|{name}" for name in ("smaller", "equivalent", "larger")]
    caption = (
        f"Each method's mean set size against that of {control}, {_at(scope)}. p is from "
        "Wilcoxon's signed-rank test. The probabilities are from the Bayesian signed-rank test, "
        f"for which sizes within {stated_percent(MARGIN)} are equivalent."
    )
    return _row_per_method(caption, headings, board[board.index.isin(pairs.index)], cells)


def even_coverage(tables: Tables, scope: str) -> TextTable:
    return _row_per_method(
        caption=f"Where the errors fall {_at(scope)}, in percent, as means over datasets.",
        headings=[metric.title.capitalize() for metric in EVEN_COVERAGE.values()],
        methods=Standings(tables).board(scope),
        cells=lambda method: [percent(method[name]) for name in EVEN_COVERAGE],
    )


def of_each_model(tables: Tables) -> Iterator[tuple[tuple[str, str], TextTable]]:
    """For each dataset and classifier, every method's size and coverage at every level."""
    facts = tables["benchmark_tasks"].groupby(["dataset", "classifier"]).first()
    for key, results in tables["benchmark"].groupby(["dataset", "classifier"], sort=False):
        yield key, _of_one_model(results, facts.loc[key])


def _of_one_model(results: pd.DataFrame, facts: pd.Series) -> TextTable:
    dataset, classifier = facts.name
    texts: dict[str, list[str]] = {}
    for row in results.sort_values("level", kind="stable").itertuples():
        texts.setdefault(row.method, []).append(_size(row.mean_size, row.mean_size_sd))
        texts[row.method].append(_coverage(row.coverage, row.coverage_sd))
    levels = map(stated_percent, sorted(results["level"].unique()))
    headings = [f"{level}|{name}" for level in levels for name in ("size", "coverage (%)")]
    order = np.log(results["mean_size"]).groupby(results["method"], sort=False).mean().round(9)
    methods = results.drop_duplicates("method").set_index("method")
    caption = (
        f"{dataset} with {classifier}: {facts['classes']} classes, accuracy "
        f"{percent(facts['accuracy'])}%, {facts['given_rows']:,} rows given and "
        f"{facts['judged_rows']:,} judged. Mean ± standard deviation over "
        f"{counted(facts['repeats'], 'split')}, from the smallest sets to the largest."
    )
    ordered = methods.loc[order.sort_values(kind="stable").index]
    return _row_per_method(caption, headings, ordered, lambda method: texts[str(method.name)])


def by_dataset(tables: Tables, scope: str, methods: list[str]) -> TextTable:
    """Dataset by method at one level. A dataset has a line of sizes and a line of coverages."""
    results = tables["benchmark"]
    results = results[results["level"].map(stated_percent) == scope]
    proven = set(where(results, proven=True)["method"]).intersection(methods)
    rows: list[list[str]] = []
    bold = []
    for dataset, of_dataset in results.groupby("dataset", sort=False):
        by_method = of_dataset.groupby("method")
        means = by_method[["mean_size", "coverage"]].mean()
        # Each model has splits of its own, so the variances add up.
        deviations = by_method[["mean_size_sd", "coverage_sd"]].agg(_deviation_of_mean)
        values = means.join(deviations).loc[methods]
        sizes = values["mean_size"].map(_size)
        least = _size(values["mean_size"][list(proven or methods)].min())
        for column, method in enumerate(methods, start=1):
            if sizes[method] == least and (method in proven or not proven):
                bold.append((len(rows), column))
        rows.append([dataset, *map(_size, values["mean_size"], values["mean_size_sd"])])
        rows.append(["", *map(_coverage, values["coverage"], values["coverage_sd"])])
    caption = (
        f"Mean set size, and below it the coverage in percent, at a level of {scope}. Each is the "
        "mean over a dataset's models, ± its standard deviation over the splits. In bold: the "
        "smallest size"
    )
    if proven and len(proven) < len(methods):
        caption += f" among methods with a proof of coverage, which {CROSS_FITTED} lacks"
    return TextTable(f"{caption}.", ["Dataset", *methods], rows, bold=bold)


def recalibration(tables: Tables) -> TextTable:
    tasks = where(tables["benchmark_tasks"], measured=True)
    levels = sorted(tasks["level"].unique())
    groups = [*tasks.groupby("source", sort=False), ("all", tasks)] if levels else []
    rows = []
    for source, of_source in groups:
        row = [source, str(of_source.groupby(["dataset", "classifier"]).ngroups)]
        for size in ("recalibrated_size", "cross_fitted_size"):
            logs = np.log(of_source[size] / of_source["size"])
            means = logs.groupby(of_source["level"]).mean().reindex(levels)
            row += [percent(change, signed=True) for change in np.expm1([*means, logs.max()])]
        rows.append(row)
    names = [*map(stated_percent, levels), "worst"]
    forms = (REFERENCE + RECALIBRATED, REFERENCE + CROSS_FITTED)
    headings = ["Datasets", "Models", *(f"{form}|{name}" for form in forms for name in names)]
    caption = (
        f"The change in mean set size against that of {REFERENCE}, in percent: at each level the "
        "geometric mean over the models, and then the worst task."
    )
    return TextTable(caption, headings, rows, grouped=True)


def losses(tables: Tables) -> TextTable:
    tasks = where(tables["benchmark_tasks"], measured=True)
    larger = tasks[tasks["size_ratio"] > 1].sort_values("size_ratio", ascending=False)
    rows = [
        [
            f"{task['dataset']}, {task['classifier']}",
            stated_percent(task["level"]),
            f"{task['given_rows']:,}",
            number(task["size"]),
            number(task["recalibrated_size"]),
            size_change(task),
            task["maps"],
        ]
        for _, task in larger.head(_WORST_SHOWN).iterrows()
    ]
    headings = ["Model", "Level", "Rows", "Before", "After", "Change (%)", "Maps chosen"]
    caption = (
        f"The tasks in which the mean set size of {REFERENCE}{RECALIBRATED} exceeds that of "
        f"{REFERENCE} most, with the 95% interval over the splits."
    )
    return TextTable(caption, headings, rows)


def _row_per_method(
    caption: str,
    headings: list[str],
    methods: pd.DataFrame,
    cells: Callable[[pd.Series], list[str]],
) -> TextTable:
    """Those without a proof come last, under a line of their own. The user's are in bold."""
    rows: list[list[str]] = []
    bold = []
    for proven in (True, False):
        section = where(methods, proven=proven)
        if len(section) and not proven:
            rows.append([NO_PROOF, *[""] * len(headings)])
        for name, method in section.iterrows():
            if method["own"]:
                bold.append((len(rows), 0))
            rows.append([name, *cells(method)])
    grouped = any("|" in heading for heading in headings)
    return TextTable(caption, ["Method", *headings], rows, bold=bold, grouped=grouped)


def _deviation_of_mean(deviations: pd.Series) -> float:
    return np.linalg.norm(deviations) / len(deviations)


def _size(mean: float, deviation: float = np.nan) -> str:
    return _with_deviation(mean, deviation, decimals=2 if mean < 10 else 1)


def _coverage(mean: float, deviation: float) -> str:
    return _with_deviation(100 * mean, 100 * deviation, decimals=1)


def _with_deviation(mean: float, deviation: float, decimals: int) -> str:
    """One split gives no deviation."""
    if np.isnan(deviation):
        return number(mean, decimals)
    return f"{number(mean, decimals)}±{number(deviation, decimals)}"


def size_change(row: pd.Series) -> str:
    """A row's `size_ratio` as a change in percent, with its interval."""
    ratios = row[["size_ratio", "size_ratio_low", "size_ratio_high"]]
    return with_interval(*(ratio - 1 for ratio in ratios))


def _at(scope: str) -> str:
    return "averaged over the levels" if scope == ALL_LEVELS else f"at {scope} coverage"
