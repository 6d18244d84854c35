"""The second paper's Table 1 beside ours, and the repeated draws."""

import math

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import counted, number, percent, with_interval
from setrules.study.reference.printed import printed_table
from setrules.study.report.verdicts import Tables
from setrules.study.simulation.figures import METHOD_LABELS

_SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
_METHODS = METHOD_LABELS | {"all_data": "All rows, true κ", "theory": "Theoretical rule"}
_COLUMNS = {
    "sigma": _SIGMA,
    "kappa_median": "κ, median μ",
    "kappa_star": "κ, true μ",
    "loss": "loss",
    "p_error": "error",
    "p_indistinct": "indistinct",
}
_SUBSTITUTE = "Our Gaussians are a substitute for the paper's."


def table_1(tables: Tables, bagging: bool) -> TextTable:
    printed = where(printed_table("jrad-table1"), bagging=bagging).set_index("method")
    rows = []
    for method, ours in where(tables["simulation"], bagging=bagging).set_index("method").iterrows():
        versions = {"ours": ours, **({"printed": printed.loc[method]} if len(printed) else {})}
        for version, row in versions.items():
            values = [
                "" if math.isnan(row[key]) else number(row[key], 3 if key == "sigma" else 4)
                for key in _COLUMNS
            ]
            rows.append([_METHODS[method] if version == "ours" else "", version, *values])
    caption = (
        "The same with bagging, for which the paper prints no table."
        if bagging
        else "Table 1 of Jrad et al., without bagging. Ours comes from another draw."
    )
    return TextTable(f"{caption} {_SUBSTITUTE}", ["Method", "", *_COLUMNS.values()], rows, labels=2)


def repeated_draws(tables: Tables) -> TextTable:
    summary = tables["simulation_summary"]
    rows = [
        [
            _METHODS[row["method"]] + (", bagged" if row["bagging"] else ""),
            *(
                with_interval(row[key], row[f"{key}_low"], row[f"{key}_high"], decimals)
                for key, decimals in (("bias", 2), ("regret", 2), ("broken", 0))
            ),
            percent(row["near_best"], 0),
        ]
        for row in summary.to_dict("records")
    ]
    headings = ["Method", "Bias of κ (hundredths)", "Regret (hundredths)", "A limit broken (%)"]
    draws = counted(int(summary["draws"].max()), "draw")
    caption = f"The methods over {draws}, with 95% intervals. {_SUBSTITUTE}"
    return TextTable(caption, [*headings, f"At or next to the best {_SIGMA} (%)"], rows)
