"""`setrules fit`: choose a rule's threshold, and save the rule."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.base.errors import InputError
from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note, print_json
from setrules.cli.fit_options import GoalOptions, LimitOptions, Request, TriageOptions
from setrules.cli.options import RuleOptions, option
from setrules.cli.reading import LABELLED_FILE, FileOptions

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from setrules.user_files.posteriors import PosteriorFile

_RULE = (
    "A rule such as ha or lac, the dotted path of your own, limits for the least-cost rule under "
    "several limits, or triage to answer, shortlist or hand off."
)
_IN_JSON = ("classes", "parameters", "threshold", "goal", "guarantee", "expected", "recalibration")


@options.with_option_groups()
def fit(
    *,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=LABELLED_FILE)],
    rule: Annotated[str, option("NAME", _RULE)],
    out: Annotated[Path, option("RULE.json", "Where to save the rule.")],
    report: Annotated[Path | None, option("PAGE.html", "Also describe it on a page.")] = None,
    goal: GoalOptions,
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
    from setrules.cli.fit_text import describe

    source = file_options.source(file, unknown_label=triage.unknown_label, force=force)
    _check_outputs(out, report, source.files, force)
    request = Request(
        rule=rule,
        goal=goal,
        calibration=rule_options,
        limits=limits,
        triage=triage,
        parameters=parameter,
        has_features=bool(source.features),
    )
    with diverting_prints():
        fitter = request.fitter()
        found = source.read()
        rows = source.arguments(found)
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
    accuracy = _accuracy(found)
    if as_json:
        described = {name: getattr(fitted, name) for name in _IN_JSON}
        print_json({"rule": fitted.name, **described, "accuracy": accuracy})
    else:
        describe(fitted, n_rows=len(found.values), accuracy=accuracy)
    note(f"Saved the rule to {out}" + ("." if report is None else f", and its page to {report}."))


def _check_outputs(out: Path, report: Path | None, inputs: list[Path], force: bool) -> None:
    written: dict[Path, outputs.Recogniser] = {out: outputs.is_saved_rule}
    if report is not None:
        if report.resolve() == out.resolve():
            raise InputError("--out and --report name the same file.")
        written[report] = outputs.page_titled("The rule")
    outputs.check_outputs(written, inputs, force)


def _accuracy(found: "PosteriorFile") -> float:
    """How often the model's likeliest class is the label, among the rows that have a class."""
    assert found.labels is not None
    is_right = found.probabilities.argmax(axis=1) == found.labels
    return float(is_right[found.labels < len(found.classes)].mean())
