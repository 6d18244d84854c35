"""`setrules fit`: choose a rule's threshold, and save the rule."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.base.errors import InputError
from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note
from setrules.cli.fit_options import GoalOptions, LimitOptions, Request, TriageOptions
from setrules.cli.options import RuleOptions, option
from setrules.cli.reading import LABELLED_FILE, FileOptions

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    pass

_RULE = (
    "A rule such as ha or lac, the dotted path of your own, limits for the least-cost rule under "
    "several limits, or triage to answer, shortlist or hand off."
)
_CLASS_MIX = "The share or count of each class among the rows to come, if it differs from now."


@options.with_option_groups()
def fit(
    *,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=LABELLED_FILE)],
    rule: Annotated[str, option("NAME", _RULE)],
    out: Annotated[Path, option("RULE.json", "Where to save the rule.")],
    report: Annotated[Path | None, option("PAGE.html", "Also describe it on a page.")] = None,
    goal: GoalOptions,
    class_mix: Annotated[Path | None, option("FILE", _CLASS_MIX)] = None,
    rule_options: RuleOptions,
    parameter: options.Parameters = None,
    limits: LimitOptions,
    triage: TriageOptions,
    file_options: FileOptions,
    seed: options.Seed = 0,
    force: options.ForceWithLabels = False,
    as_json: options.AsJson = False,
) -> None:
    """Fit a rule for one goal, save it, and say what to expect of it."""
    from setrules.base.storage import write_text
    from setrules.cli.fit_text import print_fit

    source = file_options.source(file, unknown_label=triage.unknown_label, force=force)
    inputs = source.files if class_mix is None else [*source.files, class_mix]
    _check_outputs(out, report, inputs, force)
    request = Request(
        rule=rule,
        goal=goal,
        calibration=rule_options,
        limits=limits,
        triage=triage,
        parameters=parameter,
        has_features=bool(source.features),
        has_class_mix=class_mix is not None,
    )
    with diverting_prints():
        fitter = request.fitter()
        found = source.read()
        rows = source.arguments(found)
        if class_mix is not None:
            from setrules.user_files.class_mix import read_class_mix

            fitter = partial(
                fitter, class_mix=read_class_mix(class_mix, found.classes, source.encoding)
            )
        logger.info("Fitting %s to %s rows", rule, f"{len(found.values):,}")
        with source.naming_the_file():
            fitted = fitter(**rows, seed=seed)
        if report is not None:
            from setrules.cli.rule_page import fit_page

            logger.info("Writing %s", report)
            page = fit_page(fitted, rows, file.name)
        saved_rule.remembering(fitted, source, found).save(out.resolve())
    if report is not None:
        write_text(report.resolve(), page)
    print_fit(fitted, found, as_json=as_json)
    note(f"Saved the rule to {out}" + ("." if report is None else f", and its page to {report}."))


def _check_outputs(out: Path, report: Path | None, inputs: list[Path], force: bool) -> None:
    written: dict[Path, outputs.Recogniser] = {out: outputs.is_saved_rule}
    if report is not None:
        if report.resolve() == out.resolve():
            raise InputError("--out and --report name the same file.")
        written[report] = outputs.page_titled("The rule")
    outputs.check_outputs(written, inputs, force)
