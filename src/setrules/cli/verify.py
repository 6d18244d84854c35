"""`setrules verify`: do this folder's tables agree with the published ones, or another folder's?"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.base.wording import listed
from setrules.cli import options
from setrules.cli.console import note, print_json, say

if TYPE_CHECKING:
    from setrules.study.published.comparison import Comparison

DIFFERENT = 1
NOTHING_COMPARED = 2


def verify(
    other: Annotated[
        Path | None,
        typer.Argument(metavar="[OTHER]", help="Another run's folder to compare with instead."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare the tables of this folder's run with the published ones.

    Exits with 1 if they differ, and with 2 if nothing can be compared.
    """
    from setrules.study.published.comparison import PUBLISHED, TOLERANCE, compare_results
    from setrules.study.published.results import published_results, read_results

    ours = read_results(Path())
    theirs = published_results() if other is None else read_results(other)
    for folder, results in ((Path(), ours), (other, theirs)):
        if folder and results.changed:
            note(
                f"Changed since {folder / 'reports/provenance.json'} was written, by hand or by a "
                f"run that made no report: {listed(f'{name}.csv' for name in results.changed)}."
            )
    comparison = compare_results(ours, theirs)
    if as_json:
        print_json({"agrees": comparison.agrees, "tolerance": TOLERANCE, **_fields(comparison)})
    else:
        say(comparison.in_one_line(PUBLISHED if other is None else f"the run in {other}"))
        _explain(comparison, TOLERANCE)
    if not comparison.compared:
        raise typer.Exit(NOTHING_COMPARED)
    if not comparison.agrees:
        raise typer.Exit(DIFFERENT)


def _fields(comparison: "Comparison") -> dict[str, object]:
    return {
        "compared": comparison.compared,
        "differing": comparison.differing,
        "tables": comparison.tables,
        "largest": [asdict(difference) for difference in comparison.largest],
        "not_compared": comparison.reasons(),
    }


def _explain(comparison: "Comparison", tolerance: float) -> None:
    if comparison.largest:
        counts = comparison.differing_by_table.most_common()
        say(f"\nBy table: {listed(f'{count:,} in {name}' for name, count in counts)}.")
        say("\nThe largest differences:")
    for found in comparison.largest:
        ours, theirs = ("nothing" if x is None else x for x in (found.ours, found.theirs))
        say(f"- {found.table}.csv, {found.column} ({found.row}): {ours} here, {theirs} there")
    if comparison.compared:
        say(f"\nCompared, with a tolerance of {tolerance:.5f}: {listed(comparison.tables)}.")
    for reason in comparison.reasons():
        say(f"\n{reason}")
