"""The study's tables: those of Jrad et al. (2008) on the first draw, and ours over all draws.

A method selects a sigma; what it delivers is the rule learned on all rows at that sigma.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from setrules.base.arrays import Floats, first_least
from setrules.base.intervals import clopper_pearson, mean_interval
from setrules.parzen.densities import scott_sigma
from setrules.parzen.learning import Validation
from setrules.parzen.problem import ConstrainedProblem
from setrules.study.simulation.experiment import BAGGED_IN_EVERY_DRAW, METHODS
from setrules.study.simulation.gaussians import DEFAULT, Scenario, TheoreticalRule
from setrules.study.simulation.records import DrawRecord, Validations

RATES = ["loss", "p_error", "p_indistinct"]
_TABLE_1 = ["method", "bagging", "sigma", "kappa_median", "kappa_star", *RATES]


def theory_table(scenario: Scenario, theory: TheoreticalRule) -> pd.DataFrame:
    row = {
        "kappa": scenario.problem.kappa(theory.rates, theory.mu),
        **_named(["mu_error", "mu_indistinct"], theory.mu),
        **_named(RATES, theory.rates),
        "p_reject": theory.rejection,
        **_named(["max_error", "max_indistinct"], scenario.problem.limits),
        "default_problem": scenario == DEFAULT,
    }
    return pd.DataFrame([row])


@dataclass(frozen=True)
class ScoredDraw:
    """One draw's rules and estimates, judged with the theoretical rule's multipliers."""

    problem: ConstrainedProblem
    record: DrawRecord
    mu_star: Floats

    @property
    def true_kappas(self) -> Floats:
        return self.problem.kappa(self.record.true_rates, self.mu_star)

    def table_1(self, bagged: Validations, theory_rates: Floats) -> pd.DataFrame:
        """Each method's estimates at its selected sigma, then two rules' true values."""
        validations, rows = self.record.validations | bagged, []
        for bagging in (False, True):
            for method in METHODS:
                curve = self._curve(validations[method, bagging], method=method, bagging=bagging)
                rows.append(curve.iloc[first_least(curve["kappa_median"].to_numpy())].to_dict())
        best = first_least(self.true_kappas)
        for method, sigma, rates in (
            ("all_data", self.record.sigmas[best], self.record.true_rates[best]),
            ("theory", np.nan, theory_rates),
        ):
            row = {"method": method, "bagging": False, "sigma": sigma, **_named(RATES, rates)}
            rows.append(row | {"kappa_star": self.problem.kappa(rates, self.mu_star)})
        return pd.DataFrame(rows, columns=_TABLE_1)

    def curves_table(self, bagged: Validations) -> pd.DataFrame:
        """Kappa against sigma: without bagging, at the T of every draw, and at the full T."""
        common = self.record.validations[BAGGED_IN_EVERY_DRAW, True].mu.shape[1]
        parts = []
        for method in METHODS:
            full = bagged[method, True].mu.shape[1]
            variants = {0: self.record.validations[method, False]}
            variants |= {t: bagged[method, True].first(t) for t in (min(common, full), full)}
            parts += [self._curve(own, method=method, replicates=t) for t, own in variants.items()]
        return pd.concat(parts, ignore_index=True)

    def multipliers_table(self) -> pd.DataFrame:
        """Eq. (2) on one half holdout, for every rule with every rule's multipliers."""
        holdout, sigmas = self.record.validations[BAGGED_IN_EVERY_DRAW, False], self.record.sigmas
        rates = holdout.mean_rates
        rows = [
            (source, *mu, sigma, kappa)
            for source, mu in zip(sigmas, holdout.mu[0, 0], strict=True)
            for sigma, kappa in zip(sigmas, self.problem.kappa(rates, mu), strict=True)
        ]
        columns = ["mu_sigma", "mu_error", "mu_indistinct", "sigma", "kappa"]
        return pd.DataFrame(rows, columns=columns)

    def selections(self) -> dict[tuple[str, bool], dict[str, Any]]:
        """What each method delivers, then Scott's rule and the best sigma in hindsight."""
        scott = np.abs(self.record.sigmas - scott_sigma(self.record.points, self.record.labels))
        return {key: self._selection(own) for key, own in self.record.validations.items()} | {
            ("scott", False): self._delivered(int(scott.argmin())),
            ("hindsight", False): self._delivered(first_least(self.true_kappas)),
        }

    def _curve(self, validation: Validation, **keys: object) -> pd.DataFrame:
        rates = validation.mean_rates
        columns = {
            "sigma": self.record.sigmas,
            "kappa_median": validation.kappas(self.problem),
            "kappa_star": self.problem.kappa(rates, self.mu_star),
            "kappa_true": self.true_kappas,
        }
        return pd.DataFrame(keys | columns | _named(RATES, rates.T))

    def _delivered(self, selected: int) -> dict[str, Any]:
        truth, values = self.true_kappas, self.record.true_rates[selected, 1:]
        return {
            "sigma": self.record.sigmas[selected],
            "steps_off": abs(selected - first_least(truth)),
            "kappa_true": truth[selected],
            "regret": truth[selected] - truth.min(),
            **_named(RATES[1:], values),
            "broken": bool((values > self.problem.limits).any()),
        }

    def _selection(self, validation: Validation) -> dict[str, Any]:
        every_mu, median_mu = validation.mu.reshape(-1, len(self.mu_star)), validation.median_mu
        extreme_mu = every_mu[np.linalg.norm(every_mu - median_mu, axis=1).argmax()]
        median, rates = validation.kappas(self.problem), validation.mean_rates
        star, extreme = (self.problem.kappa(rates, mu) for mu in (self.mu_star, extreme_mu))
        selected, truth = first_least(median), self.true_kappas
        return self._delivered(selected) | {
            "kappa_median": median[selected],
            "kappa_star": star[selected],
            "bias": median[selected] - truth[selected],
            "sigma_star": self.record.sigmas[first_least(star)],
            "regret_extreme": truth[first_least(extreme)] - truth.min(),
            "curve_bias": (star - truth).mean(),
            "curve_error": np.abs(median - truth).mean(),
        }


def draws_table(draws: Sequence[ScoredDraw]) -> pd.DataFrame:
    return pd.DataFrame(
        {"draw": number, "method": method, "bagging": bagging, **result}
        for number, draw in enumerate(draws)
        for (method, bagging), result in draw.selections().items()
    )


def summary_table(draws: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (method, bagging), group in draws.groupby(["method", "bagging"], sort=False):
        row = {"method": method, "bagging": bagging, "draws": len(group)}
        for name in ("bias", "regret", "broken"):
            interval = share_interval if name == "broken" else mean_interval
            row |= _named([name, f"{name}_low", f"{name}_high"], interval(group[name]))
        row |= {name: group[name].mean() for name in RATES[1:]}
        rows.append(row | {"near_best": (group["steps_off"] <= 1).mean()})
    return pd.DataFrame(rows)


def share_interval(flags: ArrayLike) -> tuple[float, float, float]:
    """The share of true values, and Clopper and Pearson's interval."""
    n, k = np.size(flags), int(np.count_nonzero(flags))
    return k / n, *clopper_pearson(k, n)


def _named(names: list[str], values: Floats | Sequence[float]) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))
