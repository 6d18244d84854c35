"""`setrules compare`: which rule suits a file of posteriors."""

from pathlib import Path
from typing import Annotated

import setrules
from setrules.cli import options, reading
from setrules.cli.console import check_outputs, note, print_json, print_table, say
from setrules.cli.options import option

OUTPUTS = ("report.html", "curves.png", "curves.pdf", "curves.csv", "comparison.json")


def compare(
    file: reading.LabelledFile,
    rules: Annotated[
        str | None, option("A,B", "Names, or dotted paths of your own. By default, all.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "Write the curves and a report here.")] = None,
    mean_size: Annotated[float, option("S", "The mean size at which to describe the sets.")] = 1.25,
    coverage: Annotated[
        str | None, option("C[,C]", "Also compare the rules calibrated to these coverages.")
    ] = None,
    confidence: options.Confidence = None,
    per_class: options.PerClass = False,
    keep_top: options.KeepTop = False,
    break_ties: options.BreakTies = False,
    recalibrate: options.Recalibrate = None,
    parameter: options.Parameters = None,
    replicates: Annotated[int, option("N", "Bootstrap resamples.")] = 1000,
    label: reading.Label = None,
    labels: reading.Labels = None,
    classes: reading.Classes = None,
    features: reading.Features = None,
    softmax: reading.Softmax = False,
    encoding: reading.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Find the best rule for your posteriors.

    Ranks the rules with intervals, and tests whether the best really is best.
    """
    from setrules.cli.compare_tables import headline, sections

    source = reading.Source(
        file, label, labels, classes, softmax, encoding, options.parse_names(features)
    )
    if out is not None:
        check_outputs([out / name for name in OUTPUTS], source.files)
    result = setrules.compare_rules(
        rules=None if rules is None else options.parse_names(rules),
        parameters=options.parse_parameters(parameter),
        mean_size=mean_size,
        coverages=[] if coverage is None else options.parse_numbers("--coverage", coverage),
        confidence=confidence,
        per_class=per_class,
        keep_top=keep_top,
        break_ties=break_ties,
        recalibrate=recalibrate,
        curves=out is not None,
        replicates=replicates,
        seed=seed,
        **source.labelled(),
    )
    if out is not None:
        from setrules.cli.compare_files import write_comparison

        curves = {name: x.pop("curve") for name, x in result["rules"].items() if "curve" in x}
        write_comparison(out, file.name, result, curves)
        note(f"Wrote {', '.join(OUTPUTS)} to {out}.")
    if as_json:
        print_json(result)
        return
    say(headline(result))
    for section in sections(result):
        say(f"\n{section.caption}\n")
        if section.rows:
            print_table(section.headings, section.rows)
            say()
        say("\n".join(section.notes))
    say(f"\n{result['best']['verdict']}")
