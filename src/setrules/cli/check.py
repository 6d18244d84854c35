"""`setrules check`: does a saved rule still keep its promises, and have its inputs drifted?"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from setrules.base.errors import InputError
from setrules.cli import options, outputs, saved_rule
from setrules.cli.console import diverting_prints, note, print_json, say, show
from setrules.cli.options import option
from setrules.cli.reading import INDEPENDENT, FileOptions, Source, UnknownLabel

if TYPE_CHECKING:
    from setrules import FittedRule

logger = logging.getLogger(__name__)

BROKEN = 1
_FILE = "A random sample of later rows, with or without labels."
_HISTORY = "Add to this history, and judge all its checks together. Use it for repeated checks."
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
    history: Annotated[Path | None, option("FILE", _HISTORY)] = None,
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
    from setrules.cli.history_file import HistoryFile

    # Rows that do not match their labels are what a broken model gives, so they are not refused.
    source = file_options.source(file, unknown_label=unknown_label, force=True)
    outputs.check_output_folder(out, _OUTPUTS, [rule, *source.files], force)
    history_file = None
    if history is not None:
        _refuse_clash(history, out)
        history_file = HistoryFile.at(history, inputs=[rule, *source.files])
    fitted = saved_rule.load(rule, allow_import)
    later = saved_rule.read_labelled_rows(source, fitted)
    found = later.posteriors
    logger.info("Checking the rule on %s rows", f"{len(later.values):,}")
    with _naming_the_cause(source, history), diverting_prints():
        result = fitted.check(
            later.values,
            labels=later.source.label_names(found, fitted.classes),
            ids=found.ids,
            features=found.features,
            groups=INDEPENDENT if later.source.group == INDEPENDENT else found.keys.get("groups"),
            by=found.keys.get("by"),
            unknown_label=later.source.unknown_label,
            history=history_file.content() if history_file else None,
            alpha=alpha,
            curves=out is not None,
            seed=seed,
        )
    curves = result.pop("curves", {})
    if out is not None:
        from setrules.cli.rule_page import check_page

        logger.info("Writing to %s", out)
        with outputs.writing_into(out) as folder:
            write_text(folder / _PAGE, check_page(fitted, result, curves, rule, file.name))
            write_json(folder / _RESULT, result, indent=2)
        note(f"Wrote {_PAGE} and {_RESULT} to {out}.")
    if history_file is not None:  # last, so that a check that failed can be run again
        history_file.write(result["history"])
    if as_json:
        print_json(result)
    else:
        _print_check(result, fitted, rule)
    if result["broken"]:
        raise typer.Exit(BROKEN)


def _refuse_clash(history: Path, out: Path | None) -> None:
    if out is None:
        return
    if history.resolve() in [(out / name).resolve() for name in (".", *_OUTPUTS)]:
        raise InputError(f"--out writes {history} too. Choose another file for --history.")


@contextmanager
def _naming_the_cause(source: Source, history: Path | None) -> Iterator[None]:
    """Start an error's message with the file that it is about."""
    from setrules.fitting.monitoring.history import HistoryError

    try:
        yield
    except InputError as error:
        path = history if isinstance(error, HistoryError) else source.path
        raise InputError(f"{path}: {error}") from error


def _print_check(result: dict[str, Any], fitted: "FittedRule", path: Path) -> None:
    from setrules.cli import check_text, rule_tables

    say(check_text.verdict(result))
    say(f"\n{check_text.drift_verdict(result, fitted)}")
    for advice, command in check_text.next_steps(result, fitted, path):
        say(f"\n{advice}\n  {command}")
    for section in rule_tables.sections(result, fitted):
        show(section)
