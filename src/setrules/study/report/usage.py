"""What each stage of the run cost."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from setrules.base.text_table import TextTable


def usage(records: Sequence[Mapping[str, Any]]) -> TextTable:
    jobs = pd.DataFrame(records, columns=["step", "wall_seconds", "cpu_seconds", "peak_mb"])
    stages = sorted(jobs.groupby("step"), key=lambda stage: -stage[1]["cpu_seconds"].sum())
    rows = [
        [
            step,
            str(len(own)),
            *(f"{x:,.0f}" for x in (own["cpu_seconds"].sum(), own["wall_seconds"].sum())),
            *(f"{x:,.0f}" for x in (own["wall_seconds"].max(), own["peak_mb"].max())),
        ]
        for step, own in [*stages, ("all", jobs)]
        if len(own)
    ]
    headings = ["Stage", "Jobs", "CPU (s)", "Elapsed (s)", "Longest job (s)", "Peak memory (MB)"]
    return TextTable(
        "Time and memory of the jobs behind this report, when each last ran.", headings, rows
    )
