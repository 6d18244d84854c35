"""`setrules predict`: apply a saved rule to new rows."""

import io
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note
from setrules.cli.options import flag, option
from setrules.cli.progress import end_progress
from setrules.cli.reading import FileOptions

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from setrules.cli.sets_csv import Predictions

_FILE = "A table with one column of probabilities per class."
_OUT = "Write here instead of to standard output."


@options.with_option_groups(without=("label", "group"))
def predict(
    *,
    rule: saved_rule.RuleFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE)],
    out: Annotated[Path | None, option("SETS.csv", _OUT)] = None,
    probabilities: Annotated[
        bool, flag("--probabilities", "Add each class's probability, as the rule sees it.")
    ] = False,
    file_options: FileOptions,
    allow_import: saved_rule.AllowImport = False,
    force: options.Force = False,
) -> None:
    """Apply a saved rule to new rows.

    Writes CSV: the file's other columns, then a triage rule's action, and each set's size and
    its classes.
    """
    from setrules.cli.sets_csv import Predictions

    source = file_options.source(file)
    if out is not None:
        outputs.check_outputs({out: outputs.is_csv_of_sets}, [rule, *source.files], force)
    fitted = saved_rule.load(rule, allow_import)
    new = saved_rule.read_new_rows(source, fitted)
    found = new.posteriors
    logger.info("Choosing the sets of %s rows", f"{len(new.values):,}")
    with source.naming_the_file(), diverting_prints():
        shown = None
        if probabilities:
            shown = fitted.predict_proba(new.values, features=found.features)
        predictions = Predictions(
            classes=found.classes,
            other_columns=found.others,
            sets=fitted.predict_set(
                new.values, ids=found.ids, features=found.features, by=found.keys.get("by")
            ),
            probabilities=fitted.predict_proba(new.values),
            shown_probabilities=shown,
            actions=fitted.predict_action(new.values) if fitted.actions else None,
        )
    if out is None:
        _print(predictions)
    else:
        _write(predictions, out)
        note(f"Wrote {len(new.values):,} sets to {out}: {_summary(predictions, fitted.actions)}.")


def _print(predictions: "Predictions") -> None:
    end_progress()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    predictions.write_csv(sys.stdout)
    sys.stdout.flush()  # so that a full disk is reported like any other fault


def _write(predictions: "Predictions", out: Path) -> None:
    from setrules.base.storage import replacing

    logger.info("Writing %s", out)
    with (
        replacing(out.resolve()) as partial,
        partial.open("w", encoding="utf-8", newline="") as stream,
    ):
        predictions.write_csv(stream)


def _summary(predictions: "Predictions", action_names: tuple[str, ...]) -> str:
    actions = predictions.actions
    if actions is not None:
        return ", ".join(
            f"{actions.count(name) / len(actions):.1%} {name}" for name in action_names
        )
    sizes = predictions.sets.sum(axis=1)
    return f"mean size {sizes.mean():.2f}, {(sizes == 0).mean():.1%} empty"
