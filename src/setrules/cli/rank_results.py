"""The result of `setrules rank`: as JSON, in the terminal and in files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from setrules.base.names import some_of
from setrules.base.tables import write_table
from setrules.base.text_table import TextTable
from setrules.base.wording import p_is, p_value
from setrules.cli.console import say, show
from setrules.compare.ranks.comparison import RankComparison
from setrules.user_files.scores import ScoreTable

Result = Mapping[str, Any]

_MOST_PAIRS_SHOWN = 28
_OF_THE_TEST = ("chi2", "f", "p", "cd", "significant", "posthoc", "exact")
_FRIEDMAN_COLUMNS = [
    *("chi2", "f", "p", "cd", "datasets", "alpha"),
    *("significant", "posthoc", "control", "note", "exact"),
]


def ranked(table: ScoreTable, control: str | None, lower_is_better: bool, alpha: float) -> Result:
    """What `--json` prints. Rows that share their data get ranks, and None for every test."""
    comparison = RankComparison(table.scores, control, lower_is_better, alpha)
    test = comparison.test
    result: dict[str, Any] = {
        "ranks": comparison.ranks.to_dict(),
        "chi2": test.chi2,
        "f": test.f,
        "p": test.p,
        "cd": comparison.cd,
        "datasets": test.n,
        "alpha": test.alpha,
        "significant": test.significant,
        "posthoc": comparison.posthoc,
        "control": comparison.control,
        "note": test.note,
        "exact": test.exact,
        "ranked": {
            "methods": sorted(table.scores.columns),
            "datasets": table.scores.index.tolist(),
            "description": _what_was_ranked(table, lower_is_better),
            "notes": table.notes,
        },
        "groups": comparison.groups,
        "pairs": comparison.pairs.to_dict("records"),
        "conclusion": comparison.conclusion(),
    }
    if table.dependence is None:
        return result
    why = f"No test is made, since the tests need independent datasets. {table.dependence}"
    p_values = [name for name in comparison.pairs if name.startswith("p_")]
    return {
        **result,
        **dict.fromkeys(_OF_THE_TEST),
        "note": why,
        "groups": [],
        "pairs": [pair | dict.fromkeys(p_values) for pair in result["pairs"]],
        "conclusion": [comparison.leaders(), why],
    }


def as_json(result: Result) -> Result:
    return {**result, "conclusion": " ".join(result["conclusion"])}


def _what_was_ranked(table: ScoreTable, lower_is_better: bool) -> str:
    datasets = table.scores.index
    methods = sorted(table.scores.columns)
    unit = "datasets" if table.dependence is None else "sets of scores"
    direction = "Lower" if lower_is_better else "Higher"
    # A name that was joined from two columns has a comma in it.
    separator = "; " if any(", " in name for name in methods) else ", "
    return (
        f"{len(methods)} methods ({some_of(methods, most=5, separator=separator)}) on "
        f"{len(datasets)} {unit} ({some_of(datasets, most=5, separator='; ')}). "
        f"{table.description} {direction} scores are better."
    )


def write(result: Result, folder: Path) -> None:
    from setrules.plots.ranks import critical_difference_figure
    from setrules.plots.style import save_figure

    ranks = pd.Series(result["ranks"])
    figure = critical_difference_figure(ranks, result["cd"], _title(result), result["control"])
    save_figure(figure, folder / "critical-difference.png")
    write_table(folder / "ranks.csv", ranks.rename_axis("method").reset_index(name="mean_rank"))
    write_table(folder / "friedman.csv", pd.DataFrame([result], columns=_FRIEDMAN_COLUMNS))
    write_table(folder / "pairs.csv", pd.DataFrame(result["pairs"]))


def _title(result: Result) -> str:
    methods = f"{len(result['ranks'])} methods"
    if result["p"] is None:
        return f"{methods} on {result['datasets']} sets of scores that may share their data"
    verdict = "significant" if result["significant"] else "not significant"
    return (
        f"{methods} on {result['datasets']} datasets: Friedman's {p_is(result['p'], 4)}, "
        f"{verdict} at {100 * result['alpha']:g}%"
    )


def print_result(result: Result) -> None:
    say(f"{result['ranked']['description']}\n")
    rows = [[name, f"{rank:.2f}"] for name, rank in result["ranks"].items()]
    show(TextTable(caption="", headings=["method", "mean rank"], rows=rows))
    if result["p"] is not None:
        _print_tests(result)
    say("\n" + "\n".join(result["conclusion"]))


def _print_tests(result: Result) -> None:
    source = "exact" if result["exact"] else "from F"
    say(
        f"\nFriedman's test: chi2 = {result['chi2']:.2f}, F = {result['f']:.2f}, "
        f"{p_is(result['p'], 4)} ({source})."
    )
    if result["note"]:
        say(result["note"])
    say(f"Critical difference in mean rank ({result['posthoc']}): {result['cd']:.2f}.\n")
    _print_pairs(result)
    groups = [group for group in result["groups"] if len(group) > 1]
    if groups and result["control"] is None:
        say("\nGroups that the Nemenyi test does not tell apart:")
        say("\n".join(f"  {', '.join(group)}" for group in groups))


def _print_pairs(result: Result) -> None:
    pairs = result["pairs"]
    has_control = result["control"] is not None
    if not has_control and len(pairs) > _MOST_PAIRS_SHOWN:
        best = next(iter(result["ranks"]))
        say(f"The pairs with {best}. --out and --json give all {len(pairs)} pairs.")
        pairs = [pair for pair in pairs if pair["first"] == best]
    posthoc = "p_bonferroni_dunn" if has_control else "p_nemenyi"
    rows = [
        [
            f"{pair['first']} vs {pair['second']}",
            f"{pair['rank_gap']:.2f}",
            str(pair["wins"]),
            str(pair["losses"]),
            p_value(pair[posthoc], 4),
            p_value(pair["p_wilcoxon_holm"], 4),
        ]
        for pair in pairs
    ]
    headings = ["pair", "rank gap", "wins", "losses", f"p {result['posthoc']}", "p Wilcoxon-Holm"]
    show(TextTable(caption="", headings=headings, rows=rows))
