"""Tabulate the chosen methods' trials, rank and test them, and write the tables for a paper."""

from pathlib import Path
from typing import Any

import pandas as pd

from setrules.base.storage import read_json, write_text
from setrules.base.tables import write_table
from setrules.study.benchmark.examples import COLUMNS
from setrules.study.benchmark.floats import all_floats
from setrules.study.benchmark.lineup import Lineup
from setrules.study.benchmark.summary import all_tables


def main(
    *,
    trials: list[Path],
    lineup: dict[str, Any],
    width: float,
    tables: list[Path],
    latex_tables: list[Path],
) -> None:
    shown = Lineup.from_json(lineup)
    records = [read_json(path) for path in trials]
    frames = all_tables([task for record in records for task in record["tasks"]], shown)
    examples = [row for record in records for row in record["examples"]]
    frames["benchmark_examples"] = pd.DataFrame(examples, columns=COLUMNS)
    for path in tables:
        write_table(path, frames[path.stem])
    floats = all_floats(frames, shown, width)
    for path in latex_tables:
        write_text(path, floats.get(path.stem, "% This run has nothing to show here.\n"))
