"""Tabulate the trials, rank the methods and test their differences."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.base.tables import write_table
from setrules.study.benchmark.summary import all_tables


def main(*, trials: list[Path], tables: list[Path]) -> None:
    frames = all_tables([task for path in trials for task in read_json(path)["tasks"]])
    for path in tables:
        write_table(path, frames[path.stem])
