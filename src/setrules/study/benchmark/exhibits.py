"""The tables of the study's part of the page."""

import numpy as np
import pandas as pd

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import counted, number, p_value, percent, stated_percent, with_interval
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.study.benchmark.names import ALL_LEVELS, MARGIN, REFERENCE
from setrules.study.report.verdicts import Tables

_WORST_SHOWN = 8


def leaderboard(tables: Tables) -> dict[str, TextTable]:
    headings = ["Method", f"Size against {REFERENCE} (%)", "Mean rank", "Coverage (%)"]
    headings += ["Hard rows (%)", "Single (%)", "Empty (%)"]
    exhibits = {}
    for scope, own in tables["benchmark_leaderboard"].groupby("scope", sort=False):
        rows = [
            [
                row.method,
                _change(row),
                number(row.mean_rank, 1),
                percent(row.coverage, 2),
                *map(percent, (row.hard_coverage, row.single)),
                "never" if row.never_empty else percent(row.empty),
            ]
            for row in own.itertuples()
        ]
        caption = (
            f"The leaderboard {_at(scope)}, over {counted(own['datasets'].max(), 'dataset')}. Size "
            "is the change in mean set size, as a geometric mean with its 95% interval. In bold: "
            "the smallest sets that are never empty."
        )
        first = int(own["never_empty"].argmax())
        exhibits[scope] = TextTable(caption, headings, rows, bold=[(first, 1)])
    return exhibits


def tests(tables: Tables) -> dict[tuple[str, str], TextTable]:
    headings = ["Method", "Size (%)", "Datasets|smaller", "Datasets|larger", "Holm's p"]
    headings += [f"Probability|{name}" for name in ("smaller", "equivalent", "larger")]
    exhibits = {}
    for (scope, control), own in tables["benchmark_pairs"].groupby(["scope", "second"], sort=False):
        rows = [
            [
                row.first,
                _change(row),
                *map(str, (row.wins, row.losses)),
                p_value(row.p_wilcoxon_holm),
                *map(number, (row.p_first_smaller, row.p_equivalent, row.p_second_smaller)),
            ]
            for row in own.sort_values("size_ratio", kind="stable").itertuples()
        ]
        caption = (
            f"Each method's mean set size against that of {control}, {_at(scope)}. p is from "
            f"Wilcoxon's signed-rank test, corrected for these {len(rows)} comparisons. The "
            "probabilities are from the Bayesian signed-rank test, for which sizes within "
            f"{stated_percent(MARGIN)} are equivalent."
        )
        exhibits[scope, control] = TextTable(caption, headings, rows, grouped=True)
    return exhibits


def even_coverage(tables: Tables) -> dict[str, TextTable]:
    headings = ["Method", *(f"{x.title.capitalize()} (%)" for x in EVEN_COVERAGE.values())]
    return {
        scope: TextTable(
            f"Where the errors fall {_at(scope)}, as means over datasets.",
            headings,
            [[row["method"], *map(percent, row[list(EVEN_COVERAGE)])] for _, row in own.iterrows()],
        )
        for scope, own in tables["benchmark_leaderboard"].groupby("scope", sort=False)
    }


def recalibration(tables: Tables) -> TextTable:
    tasks = _measured(tables)
    levels = sorted(tasks["level"].unique())
    rows = []
    for source, own in [*tasks.groupby("source", sort=False), ("all", tasks)] if levels else []:
        ratios = own.pivot(index=["dataset", "classifier"], columns="level", values="ratio")
        means = np.expm1(np.log(ratios).mean()).reindex(levels)
        changes = [*means, own["ratio"].min() - 1, own["ratio"].max() - 1]
        rows.append([source, str(len(ratios)), *(percent(x, signed=True) for x in changes)])
    headings = ["Datasets", "Models", *map(stated_percent, levels), "Best task", "Worst task"]
    caption = (
        f"The change in the mean set size of {REFERENCE} when it is recalibrated, in percent: at "
        "each level the geometric mean over the models."
    )
    return TextTable(caption, headings, rows)


def losses(tables: Tables) -> TextTable:
    tasks = _measured(tables)
    rows = [
        [
            *(row.dataset, row.classifier, stated_percent(row.level), f"{row.given_rows:,}"),
            *map(number, (row.size, row.recalibrated_size)),
            *(percent(row.ratio - 1, signed=True), row.maps),
        ]
        for row in tasks[tasks["ratio"] > 1].nlargest(_WORST_SHOWN, "ratio").itertuples()
    ]
    headings = ["Dataset", "Model", "Level", "Rows given", "Size before", "Size after"]
    headings += ["Change (%)", "Maps chosen"]
    return TextTable("The tasks in which recalibration loses most.", headings, rows, labels=3)


def _measured(tables: Tables) -> pd.DataFrame:
    tasks = where(tables["benchmark_tasks"], measured=True)
    return tasks.assign(ratio=tasks["recalibrated_size"] / tasks["size"])


def _change(row: pd.Series) -> str:
    return with_interval(row.size_ratio - 1, row.size_ratio_low - 1, row.size_ratio_high - 1)


def _at(scope: str) -> str:
    return "averaged over the levels" if scope == ALL_LEVELS else f"at {scope} coverage"
