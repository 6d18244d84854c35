"""The benchmark's figures in README.md and docs/benchmark.md."""

import numpy as np

from scripts.manual.markdown import table
from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.base.wording import listed, number, p_value, percent, with_interval
from setrules.study.benchmark import exhibits
from setrules.study.benchmark.advice import against, options_of
from setrules.study.benchmark.names import ALL_LEVELS
from setrules.study.benchmark.standings import Standings
from setrules.study.benchmark.summary import log_sizes
from setrules.study.report.verdicts import Tables

_NAMED_IN_THE_TEXT = ["aps_random+auto", "prevalence+auto", "lac+auto"]
_DESIGNED_ON = [
    *("agnews", "cifar10", "cifar100", "iemocap", "pathmnist"),
    *("krkopt", "mfeat-fourier", "optdigits", "pendigits", "wine-quality-white", "yeast"),
]


def values(tables: Tables) -> dict[str, str]:
    standings = Standings(tables)
    recalibration = exhibits.recalibration(tables)
    headings = [heading.replace("|", " ") for heading in recalibration.headings]
    repvgg = where(tables["benchmark_tasks"], dataset="cifar100", classifier="repvgg_a2")
    before, after = where(repvgg, level=0.99).iloc[0][["size", "recalibrated_size"]]
    hard_rows = standings.board("95%")["hard_coverage"]
    return {
        **_recommended(standings, "proven", proven=True),
        **_recommended(standings, "unproven", proven=False),
        **_coverages(standings),
        "recommendations": _recommendations(standings),
        "leaderboard": _leaderboard(standings),
        "cross_fitted": _cross_fitted(standings),
        "recalibration": table(headings, recalibration.rows),
        "method_count": str(len(standings.board())),
        "repvgg_sizes": f"{number(before, 1)} to {number(after, 1)}",
        "unseen_gain": _gain_on_unseen_datasets(tables),
        "hard_coverage": percent(hard_rows[standings.recommended(proven=True)], 0),
    }


def _recommended(standings: Standings, prefix: str, proven: bool) -> dict[str, str]:
    method = standings.recommended(proven)
    row = standings.board().loc[method]
    options = ["--rule", row["rule"], *options_of(row)]
    return {
        f"{prefix}_options": f"`{' '.join(options)}`",
        f"{prefix}_gain": against(row["size_ratio"]),
    }


def _recommendations(standings: Standings) -> str:
    rows = []
    for proven in (True, False):
        method = standings.recommended(proven)
        row = standings.board().loc[method]
        pair = standings.pair(method, standings.control)
        rows.append(
            [
                f"`{method}`",
                "yes" if proven else "no",
                exhibits.size_change(row),
                f"{pair['wins']} of {row['datasets']}",
                listed(percent(standings.board(x)["coverage"][method]) for x in standings.levels),
                f"{row['tasks_larger']} of {row['tasks']}",
                row["tasks_lost"],
                percent(row["worst_ratio"] - 1, signed=True),
            ]
        )
    headings = ["method", "proof", "size (%), 95% interval", "datasets smaller"]
    headings += [f"coverage (%) for {listed(standings.levels)}", "tasks larger"]
    return table([*headings, "beyond noise", "worst (%)"], rows)


def _leaderboard(standings: Standings) -> str:
    board = where(standings.board(), proven=True)
    middle = standings.board("95%")
    rows = []
    for method in board.index[board["featured"] | board.index.isin(_NAMED_IN_THE_TEXT)]:
        if method == standings.control:
            tested = [*["0"] * len(standings.levels), ""]
        else:
            tested = [
                exhibits.size_change(standings.board(scope).loc[method])
                for scope in standings.levels
            ]
            tested.append(p_value(standings.pair(method, standings.control)["p_wilcoxon_holm"]))
        row = middle.loc[method]
        coverages = map(percent, row[["coverage", "hard_coverage", "macro_coverage"]])
        empty = "never" if row["never_empty"] else percent(row["empty"])
        rows.append([f"`{method}`", *tested, *coverages, empty])
    headings = ["method", *(f"size at {scope} (%)" for scope in standings.levels), "Holm's p"]
    headings += ["coverage (%)", "hard rows (%)", "mean of classes (%)", "empty (%)"]
    return table(headings, rows)


def _cross_fitted(standings: Standings) -> str:
    """Each rule's cross-fitted form, leaving out those to which the top class is added."""
    rows = []
    for method, row in where(standings.board(ALL_LEVELS), proven=False).iterrows():
        if method == f"{row['rule']}+cross":
            boards = map(standings.board, standings.levels)
            coverages = [percent(board["coverage"][method], 2) for board in boards]
            empty = "never" if row["never_empty"] else percent(row["empty"])
            rows.append([f"`{method}`", exhibits.size_change(row), *coverages, empty])
    headings = ["method", "size over all levels (%)"]
    headings += [f"coverage for {scope}" for scope in standings.levels]
    return table([*headings, "empty (%)"], rows)


def _coverages(standings: Standings) -> dict[str, str]:
    board = where(standings.tables["benchmark_leaderboard"], scope=tuple(standings.levels))
    worst = board.loc[board["surplus"].idxmin()]
    level = worst["coverage"] - worst["surplus"]
    ends = level + worst[["surplus_low", "surplus_high"]]
    coverage = with_interval(worst["coverage"], *ends, decimals=2)
    return {
        "coverage_count": str(len(board)),
        "below_count": str((board["surplus"] < 0).sum()),
        "short_count": str(len(standings.short_of_level())),
        "furthest_below": f"`{worst['method']}` at {worst['scope']}: {coverage}",
    }


def _gain_on_unseen_datasets(tables: Tables) -> str:
    sizes = log_sizes(tables["benchmark"]).drop(_DESIGNED_ON)
    ratio, low, high = np.exp(mean_interval(sizes["ha+auto"] - sizes["ha"]))
    ends = (percent(end - 1, signed=True) for end in (low, high))
    return f"{against(ratio)} than `ha`'s (95% interval {' to '.join(ends)}%)"
