"""`setrules rank`: Friedman's test, post-hoc tests and their figure for any table of scores."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from setrules.base.errors import InputError
from setrules.base.names import some_of, unknown_name
from setrules.base.wording import p_is, p_value
from setrules.cli import reading
from setrules.cli.console import check_outputs, note, print_json, print_table, say
from setrules.cli.options import AsJson, flag, option, parse_names

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    import pandas as pd

    from setrules.compare.ranks.comparison import RankComparison
    from setrules.user_files.scores import ScoreTable

FIGURE = "critical-difference.png"
OUTPUTS = (FIGURE, "critical-difference.pdf", "ranks.csv", "friedman.csv", "pairs.csv")
MOST_PAIRS_SHOWN = 28
MOST_METHODS = 200  # 19,900 pairs

_SCORES = "A table with a row per dataset and a column per method, or a row per score."
_CONTROL = (
    "Compare this method, chosen beforehand, with each other one (Bonferroni-Dunn). "
    "Without it, all pairs are compared (Nemenyi)."
)


def rank(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help=_SCORES)],
    score: Annotated[str | None, option("COL", "The column of scores in a long table.")] = None,
    methods: Annotated[str | None, option("A,B", "The methods to rank. By default, all.")] = None,
    control: Annotated[str | None, option("NAME", _CONTROL)] = None,
    lower_is_better: Annotated[bool, flag("--lower-is-better", "The scores are losses.")] = False,
    alpha: Annotated[float, option("LEVEL", "The level of the tests.")] = 0.05,
    out: Annotated[Path | None, option("DIR", "Write the figure and the tables here.")] = None,
    encoding: reading.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Rank methods over several datasets, and test which of them differ."""
    from setrules.user_files.scores import read_scores

    if out is not None:
        check_outputs([out / name for name in OUTPUTS], [scores])
    logger.info("Reading %s", scores)
    table = read_scores(scores, encoding, score=score, methods=parse_names(methods))
    for text in table.notes:
        note(f"Note: {text}")
    logger.info("Ranking %d methods", table.scores.shape[1])
    comparison = _compare(scores, table.scores, control, lower_is_better, alpha)
    ranked = _what_was_ranked(table, lower_is_better)
    if out is not None:
        logger.info("Writing to %s", out)
        _write(comparison, out)
        note(f"Wrote {', '.join(OUTPUTS)} to {out}.")
    if not as_json:
        say(f"{ranked}\n")
        _show(comparison)
        return
    if comparison.test.note:
        note(comparison.test.note)
    print_json(
        {
            "ranks": comparison.ranks.to_dict(),
            **_statistics(comparison),
            "ranked": {
                "methods": sorted(table.scores.columns),
                "datasets": table.scores.index.tolist(),
                "description": ranked,
                "notes": table.notes,
            },
            "groups": comparison.groups,
            "pairs": comparison.pairs.to_dict("records"),
            "conclusion": " ".join(comparison.conclusion()),
        }
    )


def _compare(
    path: Path, scores: "pd.DataFrame", control: str | None, lower_is_better: bool, alpha: float
) -> "RankComparison":
    from setrules.compare.ranks.comparison import RankComparison

    datasets, methods = scores.shape
    if datasets < 2:
        raise InputError(f"{path} has scores on one dataset. The tests need at least 2 datasets.")
    if methods > MOST_METHODS:
        raise InputError(
            f"{path} has {methods} methods, and the limit is {MOST_METHODS}. "
            "Choose some with --methods."
        )
    if control is not None and control not in scores.columns:
        raise InputError(f"{path}: {unknown_name('control method', control, scores.columns)}")
    return RankComparison(scores, control, lower_is_better, alpha)


def _what_was_ranked(table: "ScoreTable", lower_is_better: bool) -> str:
    datasets, methods = table.scores.index, sorted(table.scores.columns)
    return (
        f"{len(methods)} methods ({some_of(methods, most=5)}) on {len(datasets)} datasets "
        f"({some_of(datasets, most=5, separator='; ')}). {table.description} "
        f"{'Lower' if lower_is_better else 'Higher'} scores are better."
    )


def _statistics(comparison: "RankComparison") -> dict[str, Any]:
    test = comparison.test
    return {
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
    }


def _write(comparison: "RankComparison", folder: Path) -> None:
    import pandas as pd

    from setrules.base.tables import write_table
    from setrules.plots.ranks import critical_difference_figure
    from setrules.plots.style import save_figure

    test, ranks = comparison.test, comparison.ranks
    title = f"{len(ranks)} methods on {test.n} datasets: Friedman's {p_is(test.p, 4)}"
    title += f", {'' if test.significant else 'not '}significant at {100 * test.alpha:g}%"
    figure = critical_difference_figure(ranks, comparison.cd, title, comparison.control)
    save_figure(figure, folder / FIGURE)
    write_table(folder / "ranks.csv", ranks.rename_axis("method").reset_index(name="mean_rank"))
    write_table(folder / "friedman.csv", pd.DataFrame([_statistics(comparison)]))
    write_table(folder / "pairs.csv", comparison.pairs)


def _show(comparison: "RankComparison") -> None:
    test, ranks = comparison.test, comparison.ranks
    print_table(("method", "mean rank"), [(name, f"{mean:.2f}") for name, mean in ranks.items()])
    p = f"{p_is(test.p, 4)} ({'exact' if test.exact else 'from F'})"
    say(f"\nFriedman's test: chi2 = {test.chi2:.2f}, F = {test.f:.2f}, {p}.")
    if test.note:
        say(test.note)
    say(f"Critical difference in mean rank ({comparison.posthoc}): {comparison.cd:.2f}.\n")
    _show_pairs(comparison)
    groups = [group for group in comparison.groups if len(group) > 1]
    if groups and comparison.control is None:
        say("\nGroups that the Nemenyi test does not tell apart:")
        say("\n".join(f"  {', '.join(group)}" for group in groups))
    say("\n" + "\n".join(comparison.conclusion()))


def _show_pairs(comparison: "RankComparison") -> None:
    pairs, control, best = comparison.pairs, comparison.control, comparison.ranks.index[0]
    if control is None and len(pairs) > MOST_PAIRS_SHOWN:
        say(f"The pairs with {best}. --out and --json give all {len(pairs)} pairs.")
        pairs = pairs[pairs["first"] == best]
    posthoc = pairs["p_nemenyi" if control is None else "p_bonferroni_dunn"]
    columns = {
        "pair": pairs["first"] + " vs " + pairs["second"],
        "rank gap": [f"{gap:.2f}" for gap in pairs["rank_gap"]],
        "wins": map(str, pairs["wins"]),
        "losses": map(str, pairs["losses"]),
        f"p {comparison.posthoc}": [p_value(p, 4) for p in posthoc],
        "p Wilcoxon-Holm": [p_value(p, 4) for p in pairs["p_wilcoxon_holm"]],
    }
    print_table(list(columns), zip(*columns.values(), strict=True))
