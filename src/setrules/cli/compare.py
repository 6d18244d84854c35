"""`setrules compare`: which rule suits a file of posteriors, and which of several models."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import setrules
from setrules.base.errors import InputError
from setrules.base.wording import listed
from setrules.cli import options, outputs
from setrules.cli.console import diverting_prints, note, print_json, say, show
from setrules.cli.options import RuleOptions, option
from setrules.cli.reading import LABELLED_FILE, FileOptions

logger = logging.getLogger(__name__)

_is_comparison = outputs.json_with("classes", "rules", "best", "verdict")
OUTPUTS = {
    "report.html": outputs.page_titled("Decision rules on"),
    "curves.png": outputs.beside("comparison.json", _is_comparison),
    "curves.pdf": outputs.beside("comparison.json", _is_comparison),
    "curves.csv": outputs.starts_with(r"(model,)?rule,mean_size,coverage\s"),
    "comparison.json": _is_comparison,
}
_FILES = f"{LABELLED_FILE} Several files are several models on the same rows."


@options.with_option_groups()
def compare(
    *,
    file: Annotated[list[Path], typer.Argument(metavar="FILE...", help=_FILES)],
    rules: Annotated[
        str | None, option("A,B", "Names, or dotted paths of your own. By default, all.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "Write the curves and a report here.")] = None,
    mean_size: Annotated[float, option("S", "The mean size at which to describe the sets.")] = 1.25,
    coverage: Annotated[
        str | None, option("C[,C]", "Rank by mean size at these coverages, not by area.")
    ] = None,
    margin: Annotated[float, option("M", "Rules that differ by this share are equivalent.")] = 0.01,
    rule_options: RuleOptions,
    parameter: options.Parameters = None,
    replicates: Annotated[int, option("N", "Bootstrap resamples.")] = 1000,
    file_options: FileOptions,
    seed: options.Seed = 0,
    force: options.ForceWithLabels = False,
    as_json: options.AsJson = False,
) -> None:
    """Find the best rule for your posteriors, or the best of several models.

    Ranks them with intervals, and tests whether the best really is best.
    """
    from setrules.cli.compare_inputs import arguments_from
    from setrules.cli.compare_tables import NO_PROOF, headline, sections, verdicts

    sources = [file_options.source(path, force=force) for path in file]
    inputs = [path for source in sources for path in source.files]
    outputs.check_output_folder(out, OUTPUTS, inputs, force)
    parameters = options.parse_parameters(parameter)
    coverages = [] if coverage is None else options.parse_numbers("--coverage", coverage)
    arguments = arguments_from(sources)
    try:
        with diverting_prints():
            result = setrules.compare_rules(
                rules=None if rules is None else options.parse_names(rules),
                parameters=parameters,
                mean_size=mean_size,
                coverages=coverages,
                margin=margin,
                curves=out is not None,
                replicates=replicates,
                seed=seed,
                **options.given(rule_options),
                **arguments,
            )
    except InputError as error:
        raise InputError(f"Cannot compare rules on {listed(file)}. {error}") from error
    if out is not None:
        logger.info("Writing to %s", out)
        from setrules.cli.compare_files import write_comparison

        write_comparison(out, listed(path.name for path in file), result)
        note(f"Wrote {', '.join(OUTPUTS)} to {out}.")
    if as_json:
        if rule_options.cross_fit:
            note(NO_PROOF)
        print_json(result)
        return
    say(headline(result))
    for section in sections(result):
        show(section)
    for verdict in verdicts(result):
        say(f"\n{verdict}")
