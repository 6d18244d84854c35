"""`setrules predict`: apply a saved rule to new rows."""

import io
import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from setrules.cli import options, outputs, reading
from setrules.cli.console import diverting_prints, note
from setrules.cli.options import option
from setrules.cli.progress import end_progress

logger = logging.getLogger(__name__)


def predict(
    rule: reading.RuleFile,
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
    allow_import: reading.AllowImport = False,
    force: options.Force = False,
) -> None:
    """Apply a saved rule to new rows.

    Writes CSV: the file's other columns, then a triage rule's action, and each set's size and
    its classes.
    """
    from setrules.base.storage import replacing
    from setrules.cli.sets_csv import write_sets

    names = options.parse_names(features)
    source = reading.Source(file, None, labels, classes, softmax, encoding, names, by=by)
    if out is not None:
        outputs.check_outputs({out: outputs.is_csv_of_sets}, [rule, *source.files], force)
    fitted, table = source.for_rule(reading.load(rule, allow_import))
    logger.info("Choosing the sets of %s rows", f"{len(table.probabilities):,}")
    with source.naming_the_file(), diverting_prints():
        p = table.probabilities
        sets = fitted.predict_set(p, table.ids, features=table.features, **table.keys)
        actions = fitted.predict_action(p) if fitted.name == "triage" else None
    table = replace(table, probabilities=fitted.predict_proba(table.probabilities))  # for the order
    if out is None:
        end_progress()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_sets(sys.stdout, table, sets, actions)
        sys.stdout.flush()  # so that a full disk is reported like any other fault
        return
    logger.info("Writing %s", out)
    with (
        replacing(out.resolve()) as partial,
        partial.open("w", encoding="utf-8", newline="") as csv,
    ):
        write_sets(csv, table, sets, actions)
    sizes = sets.sum(axis=1)
    summary = f"mean size {sizes.mean():.2f}, {(sizes == 0).mean():.1%} empty"
    if actions is not None:
        summary = ", ".join(f"{actions.count(x) / len(actions):.1%} {x}" for x in fitted.actions)
    note(f"Wrote {len(sets):,} sets to {out}: {summary}.")
