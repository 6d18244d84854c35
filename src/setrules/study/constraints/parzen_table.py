"""The table of the second paper's own rule on real data, and its reading in the report."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from setrules.base.text_table import TextTable
from setrules.base.wording import in_symbols, listed, number, percent, stated_percent, with_interval
from setrules.study.report.verdicts import Tables

_LIMITED = {"error": "the error", "indistinct": "indistinct answers"}
_COLUMNS = [
    *("dataset", "features", "classes", "rows", "sigma", "mu_error", "top_error"),
    *(name + end for name in _LIMITED for end in ("", "_low", "_high", "_limit")),
    *("rejection", "loss", "mean_size"),
]


def parzen_frame(documents: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([document["row"] for document in documents], columns=_COLUMNS)


def parzen_exhibit(tables: Tables) -> TextTable:
    rows = [
        [
            row["dataset"],
            *(f"{row[name]:,}" for name in ("features", "classes", "rows")),
            *(number(row[name]) for name in ("sigma", "mu_error")),
            percent(row["top_error"]),
            *(with_interval(row[x], row[f"{x}_low"], row[f"{x}_high"]) for x in _LIMITED),
            percent(row["rejection"]),
            number(row["mean_size"]),
        ]
        for row in tables["constraints_parzen"].to_dict("records")
    ]
    headings = ["Dataset", "Features", "Classes", "Rows", *map(in_symbols, ("sigma", "mu"))]
    headings += ["Top class wrong (%)", "Error (%)", "Indistinct (%)", "Rejected (%)", "Mean size"]
    caption = in_symbols(
        "The Parzen rule on held-out rows, with 95% intervals. sigma is the selected kernel width, "
        "in standard deviations of the features. mu is the price that the rule puts on an error "
        "to meet its limit; at 0, the estimated densities say that the limit is met without one. "
        "Both are means over the folds."
    )
    return TextTable(caption, headings, rows)


def parzen_outcomes(tables: Tables) -> list[str]:
    """A sentence for each limit: where its interval lies under it, over it, or across it."""
    frame, sentences = tables["constraints_parzen"], []
    for name, words in _LIMITED.items():
        limit = frame[f"{name}_limit"]
        kept, broken = frame[f"{name}_high"] <= limit, frame[f"{name}_low"] > limit
        cases = {"kept": kept, "broken": broken, "too close to call": ~kept & ~broken}
        parts = [
            f"{how} on {listed(frame['dataset'][own])}" for how, own in cases.items() if own.any()
        ]
        sentences.append(
            f"The limit of {stated_percent(limit.iloc[0])} on {words} is {'; '.join(parts)}."
        )
    return sentences
