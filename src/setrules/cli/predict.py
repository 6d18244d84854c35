"""`setrules predict`: apply a saved rule to new rows."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import setrules
from setrules.cli import options, reading
from setrules.cli.console import check_outputs, note
from setrules.cli.options import flag, option


def predict(
    rule: Annotated[Path, typer.Argument(metavar="RULE.json", help="A rule that fit saved.")],
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A table with one column of probabilities per class."),
    ],
    out: Annotated[
        Path | None, option("SETS.csv", "Write here instead of to standard output.")
    ] = None,
    labels: reading.Labels = None,
    classes: reading.Classes = None,
    features: reading.Features = None,
    by: reading.By = None,
    softmax: reading.Softmax = False,
    encoding: reading.Encoding = None,
    allow_import: Annotated[
        bool, flag("--allow-import", "Let the rule file import your own rule.")
    ] = False,
) -> None:
    """Apply a saved rule to new rows.

    Writes CSV: the file's other columns, then each set's size and its classes.
    """
    from setrules.base.storage import replacing
    from setrules.cli.sets_csv import write_sets

    names = options.parse_names(features)
    source = reading.Source(file, None, labels, classes, softmax, encoding, names, by=by)
    check_outputs([] if out is None else [out], [rule, *source.files])
    fitted, table = source.for_rule(setrules.load_rule(rule, allow_import=allow_import))
    sets = fitted.predict_set(table.probabilities, table.ids, features=table.features, **table.keys)
    table = replace(table, probabilities=fitted._recalibrated(table.probabilities))  # for the order
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_sets(sys.stdout, table, sets)
        sys.stdout.flush()  # so that a full disk is reported like any other fault
        return
    with (
        replacing(out.resolve()) as partial,
        partial.open("w", encoding="utf-8", newline="") as csv,
    ):
        write_sets(csv, table, sets)
    sizes = sets.sum(axis=1)
    note(
        f"Wrote {len(sets):,} sets to {out}: mean size {sizes.mean():.2f}, "
        f"{(sizes == 0).mean():.1%} empty."
    )
