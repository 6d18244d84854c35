"""Apply every rule to one dataset and classifier."""

import csv
import io
import logging
from pathlib import Path

from setrules.base.posteriors import load_posteriors
from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays, write_json, write_text
from setrules.study.selection.cell import Evaluation
from setrules.study.selection.names import PROTOCOLS


def main(
    *,
    dataset: str,
    classifier: str,
    posteriors: list[Path],
    learned: list[Path],
    result: Path,
    curves: Path,
    rules: list[str],
    parameters: dict[str, dict[str, float]],
    thresholds: int,
    bootstrap: int,
    guarantee: dict[str, float],
    seed: int,
) -> None:
    """The lists of files follow `PROTOCOLS`."""
    logging.getLogger(__name__).info("Applying %d rules", len(rules))
    evaluation = Evaluation(
        rules,
        parameters,
        thresholds,
        bootstrap,
        guarantee["coverage"],
        guarantee["confidence"],
        derive_seed(seed, dataset, "evaluation"),
    )
    loaded = dict(zip(PROTOCOLS, map(load_posteriors, posteriors), strict=True))
    evaluation.run(loaded, dict(zip(PROTOCOLS, map(read_arrays, learned), strict=True)))
    text = io.StringIO()
    columns = ("protocol", "rule", "threshold", "mean_size", "coverage")
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(evaluation.tables.pop("curves", []))
    write_text(curves, text.getvalue())
    cell = {"dataset": dataset, "classifier": classifier, "classes": len(loaded["paper"].classes)}
    write_json(result, cell | {"tables": evaluation.tables, "shapes": evaluation.shapes})
