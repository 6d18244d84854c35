"""`setrules refit`: set a saved rule's cut anew, on later labelled rows."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from setrules.base.errors import InputError
from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note
from setrules.cli.options import option
from setrules.cli.reading import FileOptions

logger = logging.getLogger(__name__)

_FILE = "A random sample of later labelled rows, which neither the classifier nor the rule saw."


@options.with_option_groups()
def refit(
    *,
    rule: saved_rule.RuleFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE)],
    out: Annotated[Path, option("RULE.json", "Where to save the new rule. It may be the old one.")],
    file_options: FileOptions,
    allow_import: saved_rule.AllowImport = False,
    force: options.ForceWithLabels = False,
    as_json: options.AsJson = False,
) -> None:
    """Set a saved rule's cut anew on later labelled rows.

    The goal, the recalibration and all that the rule learned stay as they are.
    """
    from setrules.cli.fit_text import print_fit

    source = file_options.source(file, force=force)
    outputs.check_outputs({out: outputs.is_saved_rule}, source.files, force)
    old = saved_rule.load(rule, allow_import)
    later = saved_rule.read_labelled_rows(source, old)
    found = later.posteriors
    labels = later.source.label_names(found, old.classes)
    if labels is None:
        raise InputError(f"{file} has no labels. Name their column with --label, or give --labels.")
    rows = later.source.arguments(found)
    logger.info("Refitting the rule to %s rows", f"{len(labels):,}")
    with diverting_prints():
        with source.naming_the_file():
            new = old.refit(
                later.values,
                labels=labels,
                ids=found.ids,
                features=found.features,
                groups=rows.get("groups"),
                by=rows.get("by"),
            )
        saved_rule.remembering(new, later.source, found).save(out.resolve())
    print_fit(new, found, as_json=as_json)
    note(f"Saved the rule to {out}.")
