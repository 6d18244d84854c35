"""Tabulate how often each calibration broke its limits, and at what set size."""

from pathlib import Path

from setrules.base.storage import read_json
from setrules.base.tables import write_table
from setrules.study.constraints.parzen_table import parzen_frame
from setrules.study.constraints.summary import by_cell, overall, split, trial_frame


def main(*, trials: list[Path], parzen: list[Path], tables: list[Path]) -> None:
    frame = trial_frame(read_json(path) for path in trials)
    frames = {
        "constraints": overall(frame),
        "constraints_cells": by_cell(frame),
        "constraints_split": split(frame),
        "constraints_parzen": parzen_frame(map(read_json, parzen)),
    }
    for path in tables:
        write_table(path, frames[path.stem])
