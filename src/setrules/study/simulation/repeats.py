"""How well each method selects sigma, over repeated draws.

A method selects a sigma; what it delivers is the rule learned on all rows at that sigma.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats
from setrules.base.intervals import clopper_pearson, mean_interval
from setrules.fitting.constrained.parzen import scott_sigma
from setrules.study.simulation.experiment import Validation
from setrules.study.simulation.gaussians import PROBLEM
from setrules.study.simulation.records import DrawRecord


def draws_table(records: Sequence[DrawRecord], mu_star: Floats) -> pd.DataFrame:
    """A row per draw and method, with Scott's rule and the best sigma in hindsight."""
    rows = []
    for draw, record in enumerate(records):
        truth = PROBLEM.kappa(record.true_rates, mu_star)
        results = {
            key: _selection(record, truth, validation, mu_star)
            for key, validation in record.validations.items()
        }
        scott = np.abs(record.sigmas - scott_sigma(record.sample.points, record.sample.labels))
        results["scott", False] = _delivered(record, truth, int(scott.argmin()))
        results["hindsight", False] = _delivered(record, truth, int(truth.argmin()))
        for (method, bagging), result in results.items():
            rows.append({"draw": draw, "method": method, "bagging": bagging, **result})
    return pd.DataFrame(rows)


def summary_table(draws: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (method, bagging), group in draws.groupby(["method", "bagging"], sort=False):
        row = {"method": method, "bagging": bagging, "draws": len(group)}
        for name, interval in (
            ("bias", mean_interval(group["bias"])),
            ("regret", mean_interval(group["regret"])),
            ("broken", share_interval(group["broken"])),
        ):
            row |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
        row |= {name: group[name].mean() for name in ("p_error", "p_indistinct")}
        row["near_best"] = (group["steps_off"] <= 1).mean()
        rows.append(row)
    return pd.DataFrame(rows)


def share_interval(flags: ArrayLike) -> tuple[float, float, float]:
    """The share of true values, and Clopper and Pearson's interval."""
    n, k = np.size(flags), int(np.count_nonzero(flags))
    return k / n, *clopper_pearson(k, n)


def _delivered(record: DrawRecord, truth: Floats, selected: int) -> dict[str, Any]:
    values = record.true_rates[selected, 1:]
    return {
        "sigma": record.sigmas[selected],
        "steps_off": abs(selected - truth.argmin()),
        "kappa_true": truth[selected],
        "regret": truth[selected] - truth.min(),
        "p_error": values[0],
        "p_indistinct": values[1],
        "broken": bool((values > PROBLEM.limits).any()),
    }


def _selection(
    record: DrawRecord, truth: Floats, validation: Validation, mu_star: Floats
) -> dict[str, Any]:
    every_mu, median_mu = validation.mu.reshape(-1, len(mu_star)), validation.median_mu
    extreme_mu = every_mu[np.linalg.norm(every_mu - median_mu, axis=1).argmax()]
    median, star, extreme = (
        PROBLEM.kappa(validation.mean_rates, mu) for mu in (median_mu, mu_star, extreme_mu)
    )
    selected = int(median.argmin())
    return _delivered(record, truth, selected) | {
        "kappa_median": median[selected],
        "kappa_star": star[selected],
        "bias": median[selected] - truth[selected],
        "sigma_star": record.sigmas[star.argmin()],
        "regret_extreme": truth[extreme.argmin()] - truth.min(),
        "curve_bias": (star - truth).mean(),
        "curve_error": np.abs(median - truth).mean(),
    }
