"""Measure the rules that do not learn on one dataset and classifier, and gather all results."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from setrules.base.posteriors import read_posteriors
from setrules.base.seeds import derive_seed
from setrules.base.storage import read_json, write_json, write_text
from setrules.base.text import csv_text, spreadsheet_safe
from setrules.study.runner.kept import Kept
from setrules.study.selection.as_published import Row, Tables
from setrules.study.selection.cell import Cell
from setrules.study.selection.diagnostics import classifier_tables
from setrules.study.selection.evaluators import cached_evaluator
from setrules.study.selection.names import CELL_TABLES, PROTOCOLS


def main(
    *,
    dataset: str,
    classifier: str,
    posteriors: list[Path],
    learned: Path,
    result: Path,
    curves: Path,
    rules: list[dict[str, Any]],
    order: list[str],
    seed: int,
    settings: dict[str, Any],
    kept: Kept,
) -> None:
    """`posteriors` follow `PROTOCOLS`. `order` names these rules and those that have learned."""
    cached = list(map(read_posteriors, posteriors))
    paper, heldout = (cached_evaluator(own, settings["thresholds"]) for own in cached)
    cell = Cell(paper, heldout, seed=derive_seed(seed, dataset, "evaluation"), **settings)
    measured = cell.measure_each(rules, kept, posteriors) | read_json(learned)
    tables: Tables = defaultdict(list)
    for protocol in PROTOCOLS:
        for rule in sorted(order, key=lambda rule: "shape" not in measured[rule]):
            for table, rows in measured[rule].get(protocol, {}).items():
                keys = {"protocol": protocol, "rule": rule}
                keys = {key: keys[key] for key in keys if key in CELL_TABLES.get(table, keys)}
                tables[table] += [keys | row for row in rows]
    diagnose = partial(classifier_tables, paper.rows, heldout.rows, cached[1])
    for table, rows in kept.value(diagnose, *posteriors).items():
        tables[table] += rows
    _write_curves(curves, tables.pop("curves", []))
    shapes = {rule: measured[rule]["shape"] for rule in order if "shape" in measured[rule]}
    head = {"dataset": dataset, "classifier": classifier, "classes": len(paper.rows.classes)}
    write_json(result, head | {"tables": tables, "shapes": shapes})


def _write_curves(path: Path, curves: list[Row]) -> None:
    columns = ("threshold", "mean_size", "coverage")
    rows: list[tuple[Any, ...]] = [("protocol", "rule", *columns)]
    for curve in curves:
        points = zip(*(curve[column] for column in columns), strict=True)
        rows += [(curve["protocol"], spreadsheet_safe(curve["rule"]), *point) for point in points]
    write_text(path, csv_text(rows))
