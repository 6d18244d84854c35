"""The study's part of the report."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import (
    counted,
    in_symbols,
    number,
    percent,
    stated_percent,
    with_interval,
)
from setrules.study.printed.tables import printed_table
from setrules.study.report.part import Part
from setrules.study.report.verdicts import Tables
from setrules.study.simulation.claims import CLAIMS, LEAST_KAPPA
from setrules.study.simulation.figures import METHOD_LABELS

_METHODS = METHOD_LABELS | {"all_data": "All rows, true κ", "theory": "Theoretical rule"}
_COLUMNS = {
    "sigma": in_symbols("sigma"),
    "kappa_median": "κ, median μ",
    "kappa_star": "κ, μ*",
    "loss": "loss",
    "p_error": "error",
    "p_indistinct": "indistinct",
}
_SUBSTITUTE = "Our Gaussians are a substitute for the paper's."


def table_1(tables: Tables, bagging: bool) -> TextTable:
    printed = where(printed_table("jrad-table1"), bagging=bagging).set_index("method")
    # Printed rows beside those of another problem would invite a comparison that means nothing.
    beside = len(printed) and tables["simulation_theory"]["default_problem"].item()
    rows = []
    for method, ours in where(tables["simulation"], bagging=bagging).set_index("method").iterrows():
        versions = {"ours": ours, **({"printed": printed.loc[method]} if beside else {})}
        for version, row in versions.items():
            values = [
                "" if math.isnan(row[key]) else number(row[key], 3 if key == "sigma" else 4)
                for key in _COLUMNS
            ]
            rows.append([_METHODS[method] if version == "ours" else "", version, *values])
    caption = (
        "The same with bagging, for which the paper prints no table."
        if bagging
        else "The kernel width that each method selects on the first draw, and its estimates "
        "there, without bagging (Jrad et al.'s Table 1). The last two rules are scored under the "
        "true densities." + (" The printed rows come from the paper's own draw." if beside else "")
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
    return TextTable(caption, [*headings, in_symbols("At or next to the best sigma (%)")], rows)


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    draws = where(tables["simulation_draws"], bagging=False)
    means = draws.groupby("method")[["regret", "kappa_true"]].mean()
    least = means.loc["hindsight", "kappa_true"]
    if tables["simulation_theory"]["kappa"].item() < LEAST_KAPPA:
        yield "Jrad et al. 2008", "The simulated classes overlap too little to compare methods."
        return
    excess = means["regret"] / least
    resampled = excess.drop(["scott", "hindsight"])
    is_default = tables["simulation_theory"]["default_problem"].item()
    source = "our substitute for the paper's" if is_default else "this run's own"
    yield (
        "Jrad et al. 2008",
        f"The paper chooses how much to smooth its estimates by testing on left-out rows. Over "
        f"{counted(draws['draw'].nunique(), 'sample')} from {source} simulated problem, that "
        f"choice is {percent(resampled.min())}% to {percent(resampled.max())}% worse than the "
        "best one by the paper's own measure, depending on how rows are left out. Scott's rule of "
        f"thumb, which tests nothing, is {percent(excess['scott'])}% worse.",
    )


PART = Part(
    sections={"simulation": "The second paper's simulation"},
    exhibits=lambda run: {
        "jrad_table1": table_1(run.tables, bagging=False),
        "jrad_table1_bagged": table_1(run.tables, bagging=True),
        "repeated_draws": repeated_draws(run.tables),
    },
    sources={
        "jrad_table1": "simulation",
        "jrad_table1_bagged": "simulation",
        "repeated_draws": "simulation_summary",
    },
    findings=findings,
    claims=CLAIMS,
    helpers={"number": number, "stated_percent": stated_percent},
    reference="N. Jrad, E. Grall-Maës and P. Beauseroy. Supervised learning rule selection for "
    "multiclass decision with performance constraints. International Conference on Pattern "
    "Recognition, 2008.",
)
