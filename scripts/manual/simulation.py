"""The figures of the second paper's simulation."""

from scripts.manual.markdown import table
from setrules.base.tables import where
from setrules.base.wording import number, percent, with_interval
from setrules.study.report.verdicts import Tables
from setrules.study.simulation.figures import METHOD_LABELS


def values(tables: Tables) -> dict[str, str]:
    rows = [
        [
            METHOD_LABELS[row.method] + (", bagged" if row.bagging else ""),
            percent(row.bias, 2),
            with_interval(row.regret, row.regret_low, row.regret_high, 2),
            percent(row.broken, 0),
            percent(row.near_best, 0),
        ]
        for row in tables["simulation_summary"].itertuples()
    ]
    headings = ["method", "bias", "regret (95% interval)", "a limit broken (%)"]
    best = where(tables["simulation_draws"], method="hindsight")
    return {
        "simulation_draws": str(len(best)),
        "least_kappa": number(best["kappa_true"].mean(), 3),
        "simulation_methods": table([*headings, "at or next to the best sigma (%)"], rows),
    }
