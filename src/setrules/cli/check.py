"""`setrules check`: does a saved rule still keep its promises, and have its inputs drifted?"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from setrules.cli import options, outputs, reading
from setrules.cli.console import diverting_prints, note, print_json, say, show
from setrules.cli.options import option

logger = logging.getLogger(__name__)

BROKEN = 1
_PAGE = "report.html"
_RESULT = "check.json"
_OUTPUTS = {
    _PAGE: outputs.page_titled("A check of"),
    _RESULT: outputs.json_with("broken", "promises", "drift"),
}


def check(
    rule: reading.RuleFile,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A random sample of later rows, with or without labels."
        ),
    ],
    out: Annotated[Path | None, option("DIR", f"Write {_PAGE} and {_RESULT} here.")] = None,
    alpha: Annotated[float, option("LEVEL", "The most chance of a false alarm.")] = 0.05,
    unknown_label: reading.UnknownLabel = None,
    label: reading.Label = None,
    labels: reading.Labels = None,
    classes: reading.Classes = None,
    features: reading.Features = None,
    group: reading.Group = None,
    by: reading.By = None,
    softmax: reading.Softmax = False,
    encoding: reading.Encoding = None,
    allow_import: reading.AllowImport = False,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Test a saved rule's promises on later rows, and those rows for drift.

    Exits with 1 if a promise is broken. Without labels, only drift is tested.
    """
    from setrules.base.storage import write_json, write_text
    from setrules.cli import rule_tables

    fitted = reading.load(rule, allow_import)
    group = group or reading.remembered(fitted, "groups")
    unknown_label = unknown_label or reading.remembered(fitted, "unknown_label")
    columns = options.parse_names(features), group, by, unknown_label
    source = reading.Source(file, label, labels, classes, softmax, encoding, *columns, True)
    outputs.check_output_folder(out, _OUTPUTS, [rule, *source.files], force)
    fitted, table = source.for_rule(fitted)
    logger.info("Checking the rule on %s rows", f"{len(table.probabilities):,}")
    with source.naming_the_file(), diverting_prints():
        result = fitted.check(
            table.probabilities,
            source.label_names(table, fitted.classes),
            table.ids,
            features=table.features,
            unknown_label=unknown_label,
            alpha=alpha,
            curves=out is not None,
            seed=seed,
            **table.keys,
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
