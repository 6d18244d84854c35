"""The study's part of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.tables import where
from setrules.base.wording import counted, percent
from setrules.study.report.part import Exhibits, Part, Run
from setrules.study.report.verdicts import Tables
from setrules.study.simulation.claims import CLAIMS
from setrules.study.simulation.exhibits import repeated_draws, table_1


def exhibits(run: Run) -> Exhibits:
    return {
        "jrad_table1": table_1(run.tables, bagging=False),
        "jrad_table1_bagged": table_1(run.tables, bagging=True),
        "repeated_draws": repeated_draws(run.tables),
    }


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    draws = where(tables["simulation_draws"], bagging=False)
    means = draws.groupby("method")[["regret", "kappa_true"]].mean()
    excess = means["regret"] / means.loc["hindsight", "kappa_true"]
    resampled = excess.drop(["scott", "hindsight"])
    yield (
        "Jrad et al. 2008",
        f"Over {counted(draws['draw'].nunique(), 'draw')} from substitute Gaussians, choosing the "
        f"kernel width by resampling costs {percent(resampled.min())}% to "
        f"{percent(resampled.max())}% more than the best width, by the paper's criterion. Scott's "
        f"rule of thumb, with no resampling, costs {percent(excess['scott'])}% more.",
    )


PART = Part(
    sections={"simulation": "The second paper's simulation"},
    exhibits=exhibits,
    findings=findings,
    claims=CLAIMS,
    reference="N. Jrad, E. Grall-Maës and P. Beauseroy. Supervised learning rule selection for "
    "multiclass decision with performance constraints. International Conference on Pattern "
    "Recognition, 2008.",
)
