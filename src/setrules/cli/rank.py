"""`setrules rank`: Friedman's test, post-hoc tests and their figure for any table of scores."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.cli import outputs, reading
from setrules.cli.console import note, print_json
from setrules.cli.options import AsJson, Force, flag, option, parse_names

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from setrules.user_files.scores import ScoreTable

_is_test = outputs.starts_with("chi2,f,p,cd,datasets,alpha,")
OUTPUTS = {
    "critical-difference.png": outputs.beside("friedman.csv", _is_test),
    "critical-difference.pdf": outputs.beside("friedman.csv", _is_test),
    "ranks.csv": outputs.starts_with(r"method,mean_rank\s"),
    "friedman.csv": _is_test,
    "pairs.csv": outputs.starts_with("first,second,rank_gap,"),
}
MOST_METHODS = 200  # 19,900 pairs

_SCORE = "The column of scores in a long table, or the datasets' columns if rows are methods."
_SCORES = "A table with a row per dataset and a column per method, or a row per score."
_CONTROL = (
    "Compare this method, chosen beforehand, with each other one (Bonferroni-Dunn). "
    "Without it, all pairs are compared (Nemenyi)."
)


def rank(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help=_SCORES)],
    score: Annotated[str | None, option("COL", _SCORE)] = None,
    methods: Annotated[str | None, option("A,B", "The methods to rank. By default, all.")] = None,
    control: Annotated[str | None, option("NAME", _CONTROL)] = None,
    lower_is_better: Annotated[bool, flag("--lower-is-better", "The scores are losses.")] = False,
    higher_is_better: Annotated[
        bool, flag("--higher-is-better", "The scores are no losses, whatever their name.")
    ] = False,
    alpha: Annotated[float, option("LEVEL", "The level of the tests.")] = 0.05,
    out: Annotated[Path | None, option("DIR", "Write the figure and the tables here.")] = None,
    encoding: reading.Encoding = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Rank methods over several datasets, and test which of them differ."""
    from setrules.cli import rank_results
    from setrules.user_files.scores import read_scores

    if lower_is_better and higher_is_better:
        raise InputError("Give only one of --lower-is-better and --higher-is-better.")
    outputs.check_output_folder(out, OUTPUTS, [scores], force)
    logger.info("Reading %s", scores)
    table = read_scores(scores, encoding, score=score, methods=parse_names(methods))
    for text in table.notes:
        note(f"Note: {text}")
    if table.loss_name and not (lower_is_better or higher_is_better):
        raise InputError(
            f"{scores}: the name {table.loss_name!r} suggests that lower scores are better. Say "
            "which holds: --lower-is-better or --higher-is-better."
        )
    _check_rankable(scores, table, control)
    logger.info("Ranking %d methods", table.scores.shape[1])
    result = rank_results.ranked(table, control, lower_is_better, alpha)
    if out is not None:
        logger.info("Writing to %s", out)
        with outputs.writing_into(out) as folder:
            rank_results.write(result, folder)
        note(f"Wrote {', '.join(OUTPUTS)} to {out}.")
    if as_json:
        if result["note"]:
            note(result["note"])
        print_json(rank_results.as_json(result))
    else:
        rank_results.print_result(result)


def _check_rankable(path: Path, table: "ScoreTable", control: str | None) -> None:
    n_datasets, n_methods = table.scores.shape
    if n_datasets < 2:
        raise InputError(f"{path} has scores on one dataset. The tests need at least 2 datasets.")
    if n_methods > MOST_METHODS:
        raise InputError(
            f"{path} has {n_methods} methods, and the limit is {MOST_METHODS}. "
            "Choose some with --methods."
        )
    if control is not None and control not in table.scores.columns:
        raise InputError(f"{path}: {unknown_name('control method', control, table.scores.columns)}")
