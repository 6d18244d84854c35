"""Fit and measure the rules that learn, for one dataset and classifier.

They are the slow ones, so they have a job of their own, which a change to other rules spares.
"""

from pathlib import Path
from typing import Any

from setrules.base.posteriors import read_posteriors
from setrules.base.seeds import derive_seed
from setrules.base.storage import read_arrays, write_json
from setrules.study.runner.kept import Kept
from setrules.study.selection.cell import Cell
from setrules.study.selection.evaluators import cached_evaluator


def main(
    *,
    dataset: str,
    posteriors: list[Path],
    neighbours: list[Path],
    prepared: list[Path],
    learned: Path,
    rules: list[dict[str, Any]],
    seed: int,
    settings: dict[str, Any],
    kept: Kept,
) -> None:
    """`posteriors` and `neighbours` follow `PROTOCOLS`. A file that no rule needs is left out."""
    features = read_arrays(prepared[0], ("features",))["features"] if prepared else None
    near = list(map(read_arrays, neighbours)) or [{}, {}]
    paper, heldout = (
        cached_evaluator(read_posteriors(path), settings["thresholds"], arrays, features)
        for path, arrays in zip(posteriors, near, strict=True)
    )
    cell = Cell(paper, heldout, seed=derive_seed(seed, dataset, "evaluation"), **settings)
    measured = cell.measure_each(rules, kept, posteriors, neighbours=neighbours, features=prepared)
    write_json(learned, measured)
