"""The tables of one draw: Table 1 of Jrad et al. (2008), and the data of its Figures 2 to 4."""

import numpy as np
import pandas as pd

from setrules.base.arrays import Floats
from setrules.fitting.constrained.resampling import BAGGED_IN_EVERY_DRAW, METHODS
from setrules.study.simulation.experiment import Validation
from setrules.study.simulation.gaussians import PROBLEM
from setrules.study.simulation.records import DrawRecord, Validations

RATES = ["loss", "p_error", "p_indistinct"]
_TABLE_1 = ["method", "bagging", "sigma", "kappa_median", "kappa_star", *RATES]


def theory_table(mu_star: Floats, rates: Floats) -> pd.DataFrame:
    loss, error, indistinct = rates
    row = {
        "kappa": PROBLEM.kappa(rates, mu_star),
        "mu_error": mu_star[0],
        "mu_indistinct": mu_star[1],
        **dict(zip(RATES, rates, strict=True)),
        "p_reject": loss - error - 0.5 * indistinct,
    }
    return pd.DataFrame([row])


def table_1(
    record: DrawRecord, bagged: Validations, mu_star: Floats, theory_rates: Floats
) -> pd.DataFrame:
    """Each method's estimates at the sigma it selects, then two rules under the true densities."""
    validations = record.validations | bagged
    rows = []
    for bagging in (False, True):
        for method in METHODS:
            curve = _curve(record, validations[method, bagging], mu_star)
            selected = curve.loc[curve["kappa_median"].idxmin()]
            rows.append({"method": method, "bagging": bagging, **selected.to_dict()})
    best = PROBLEM.kappa(record.true_rates, mu_star).argmin()
    for method, sigma, rates in (
        ("all_data", record.sigmas[best], record.true_rates[best]),
        ("theory", np.nan, theory_rates),
    ):
        row = {"method": method, "bagging": False, "sigma": sigma}
        row |= {"kappa_star": PROBLEM.kappa(rates, mu_star), **dict(zip(RATES, rates, strict=True))}
        rows.append(row)
    return pd.DataFrame(rows, columns=_TABLE_1)


def curves_table(record: DrawRecord, bagged: Validations, mu_star: Floats) -> pd.DataFrame:
    """Kappa against sigma: without bagging, at the T of the repeated draws, and at the full T."""
    common = record.validations[BAGGED_IN_EVERY_DRAW, True].mu.shape[1]
    parts = []
    for method in METHODS:
        full = bagged[method, True].mu.shape[1]
        variants = {0: record.validations[method, False]}
        variants |= {t: bagged[method, True].first(t) for t in (min(common, full), full)}
        for replicates, validation in variants.items():
            part = _curve(record, validation, mu_star)
            part.insert(0, "method", method)
            part.insert(1, "replicates", replicates)
            parts.append(part)
    return pd.concat(parts, ignore_index=True)


def multipliers_table(record: DrawRecord) -> pd.DataFrame:
    """Eq. (2) on one half holdout, for every rule with every rule's multipliers."""
    holdout = record.validations[BAGGED_IN_EVERY_DRAW, False]
    parts = [
        pd.DataFrame(
            {
                "mu_sigma": source,
                "mu_error": mu[0],
                "mu_indistinct": mu[1],
                "sigma": record.sigmas,
                "kappa": PROBLEM.kappa(holdout.mean_rates, mu),
            }
        )
        for source, mu in zip(record.sigmas, holdout.mu[0, 0], strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


def _curve(record: DrawRecord, validation: Validation, mu_star: Floats) -> pd.DataFrame:
    rates = validation.mean_rates
    return pd.DataFrame(
        {
            "sigma": record.sigmas,
            "kappa_median": PROBLEM.kappa(rates, validation.median_mu),
            "kappa_star": PROBLEM.kappa(rates, mu_star),
            "kappa_true": PROBLEM.kappa(record.true_rates, mu_star),
            **dict(zip(RATES, rates.T, strict=True)),
        }
    )
