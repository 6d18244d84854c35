"""`setrules rank`: Friedman's test, post-hoc tests and their figure for any table of scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from setrules.base.errors import InputError
from setrules.cli import options, reading
from setrules.cli.console import check_outputs, note, print_json, print_table, say

if TYPE_CHECKING:
    from setrules.compare.ranks.comparison import RankComparison

FIGURE = "critical-difference.png"
OUTPUTS = (FIGURE, "critical-difference.pdf", "ranks.csv", "friedman.csv", "pairs.csv")
MOST_PAIRS_SHOWN = 28
MOST_METHODS = 200  # 19,900 pairs


def rank(
    scores: Annotated[
        Path,
        typer.Argument(
            metavar="SCORES",
            help="A table whose first column names the datasets, with one column per method.",
        ),
    ],
    control: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Compare this method, chosen beforehand, with each other one (Bonferroni-Dunn). "
            "Without it, all pairs are compared (Nemenyi).",
        ),
    ] = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores are errors or losses.")
    ] = False,
    alpha: Annotated[float, typer.Option(metavar="LEVEL", help="The level of the tests.")] = 0.05,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the critical-difference figure and the tables."),
    ] = None,
    encoding: reading.Encoding = None,
    as_json: options.AsJson = False,
) -> None:
    """Rank methods over several datasets, and test which of them differ."""
    if out is not None:
        check_outputs([out / name for name in OUTPUTS], [scores])
    comparison = _compare(scores, encoding, control, lower_is_better, alpha)
    if out is not None:
        _write(comparison, out)
        note(f"Wrote {', '.join(OUTPUTS)} to {out}.")
    if not as_json:
        _show(comparison, lower_is_better)
        return
    if comparison.test.note:
        note(comparison.test.note)
    print_json(
        {
            "ranks": comparison.ranks.to_dict(),
            **_statistics(comparison),
            "groups": comparison.groups,
            "pairs": comparison.pairs.to_dict("records"),
            "conclusion": " ".join(comparison.conclusion()),
        }
    )


def _compare(
    path: Path, encoding: str | None, control: str | None, lower_is_better: bool, alpha: float
) -> "RankComparison":
    from setrules.user_files.scores import read_scores

    table = read_scores(path, encoding)
    for text in table.notes:
        note(text)
    if len(table.datasets) < 2:
        raise InputError(f"{path} has one row of scores. The tests need at least 2 datasets.")
    if len(table.methods) > MOST_METHODS:
        raise InputError(
            f"{path} has {len(table.methods)} methods, and the limit is {MOST_METHODS}. "
            "Each row must be a dataset and each column a method."
        )

    import pandas as pd

    from setrules.compare.ranks.comparison import RankComparison

    scores = pd.DataFrame(table.scores, index=list(table.datasets), columns=list(table.methods))
    return RankComparison.of(scores, control, lower_is_better, alpha)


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
    }


def _write(comparison: "RankComparison", folder: Path) -> None:
    import pandas as pd

    from setrules.base.tables import write_table
    from setrules.plots.ranks import critical_difference_figure
    from setrules.plots.style import save_figure

    test, ranks = comparison.test, comparison.ranks
    title = f"{len(ranks)} methods on {test.n} datasets: Friedman's {_p_equals(test.p)}"
    title += f", {'' if test.significant else 'not '}significant at {100 * test.alpha:g}%"
    figure = critical_difference_figure(ranks, comparison.cd, title, comparison.control)
    save_figure(figure, folder / FIGURE)
    write_table(folder / "ranks.csv", ranks.rename_axis("method").reset_index(name="mean_rank"))
    write_table(folder / "friedman.csv", pd.DataFrame([_statistics(comparison)]))
    write_table(folder / "pairs.csv", comparison.pairs)


def _show(comparison: "RankComparison", lower_is_better: bool) -> None:
    test, ranks = comparison.test, comparison.ranks
    direction = "Lower" if lower_is_better else "Higher"
    say(f"{len(ranks)} methods on {test.n} datasets. {direction} scores are better.\n")
    print_table(("method", "mean rank"), [(name, f"{mean:.2f}") for name, mean in ranks.items()])
    say(f"\nFriedman's test: chi2 = {test.chi2:.2f}, F = {test.f:.2f}, {_p_equals(test.p)}.")
    if test.note:
        say(test.note)
    say(f"Critical difference in mean rank ({comparison.posthoc}): {comparison.cd:.2f}.\n")
    _show_pairs(comparison)
    groups = [group for group in comparison.groups if len(group) > 1]
    if groups and comparison.control is None:
        say("\nGroups that the Nemenyi test does not tell apart:")
        for group in groups:
            say(f"  {', '.join(group)}")
    say()
    for sentence in comparison.conclusion():
        say(sentence)


def _show_pairs(comparison: "RankComparison") -> None:
    pairs, best = comparison.pairs, comparison.ranks.index[0]
    if comparison.control is None and len(pairs) > MOST_PAIRS_SHOWN:
        say(f"The pairs with {best}. --out and --json give all {len(pairs)} pairs.")
        pairs = pairs[pairs["first"] == best]
    print_table(
        ("pair", "rank gap", "wins", "losses", f"p {comparison.posthoc}", "p Wilcoxon-Holm"),
        [
            (
                f"{pair.first} vs {pair.second}",
                f"{pair.rank_gap:.2f}",
                str(pair.wins),
                str(pair.losses),
                _p(pair.p_nemenyi if comparison.control is None else pair.p_bonferroni_dunn),
                _p(pair.p_wilcoxon_holm),
            )
            for pair in pairs.itertuples()
        ],
    )


def _p(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def _p_equals(p: float) -> str:
    return f"p {_p(p)}" if p < 1e-4 else f"p = {_p(p)}"
