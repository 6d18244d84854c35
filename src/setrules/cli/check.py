"""`setrules check`: does a saved rule still keep its promises, and have its inputs drifted?"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note, print_json, say, show
from setrules.cli.options import option
from setrules.cli.reading import INDEPENDENT, FileOptions, UnknownLabel

logger = logging.getLogger(__name__)

BROKEN = 1
_FILE = "A random sample of later rows, with or without labels."
_PAGE = "report.html"
_RESULT = "check.json"
_OUTPUTS = {
    _PAGE: outputs.page_titled("A check of"),
    _RESULT: outputs.json_with("broken", "promises", "drift"),
}


@options.with_option_groups()
def check(
    *,
    rule: saved_rule.RuleFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE)],
    out: Annotated[Path | None, option("DIR", f"Write {_PAGE} and {_RESULT} here.")] = None,
    alpha: Annotated[float, option("LEVEL", "The most chance of a false alarm.")] = 0.05,
    unknown_label: UnknownLabel = None,
    file_options: FileOptions,
    allow_import: saved_rule.AllowImport = False,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Test a saved rule's promises on later rows, and those rows for drift.

    Exits with 1 if a promise is broken. Without labels, only drift is tested.
    """
    from setrules.base.storage import write_json, write_text
    from setrules.cli import rule_tables

    # Rows that do not match their labels are what a broken model gives, so they are not refused.
    source = file_options.source(file, unknown_label=unknown_label, force=True)
    outputs.check_output_folder(out, _OUTPUTS, [rule, *source.files], force)
    fitted = saved_rule.load(rule, allow_import)
    later = saved_rule.read_labelled_rows(source, fitted)
    found = later.posteriors
    logger.info("Checking the rule on %s rows", f"{len(later.values):,}")
    with source.naming_the_file(), diverting_prints():
        result = fitted.check(
            later.values,
            labels=later.source.label_names(found, fitted.classes),
            ids=found.ids,
            features=found.features,
            groups=INDEPENDENT if later.source.group == INDEPENDENT else found.keys.get("groups"),
            by=found.keys.get("by"),
            unknown_label=later.source.unknown_label,
            alpha=alpha,
            curves=out is not None,
            seed=seed,
        )
    curves = result.pop("curves", {})
    if out is not None:
        from setrules.cli.rule_page import check_page

        logger.info("Writing to %s", out)
        with outputs.writing_into(out) as folder:
            write_text(folder / _PAGE, check_page(fitted, result, curves, rule.name, file.name))
            write_json(folder / _RESULT, result, indent=2)
        note(f"Wrote {_PAGE} and {_RESULT} to {out}.")
    if as_json:
        print_json(result)
    else:
        say(rule_tables.verdict(result))
        say(f"\n{rule_tables.drift_verdict(result, fitted)}")
        for section in rule_tables.sections(result, fitted):
            show(section)
    if result["broken"]:
        raise typer.Exit(BROKEN)
