"""The testable claims of Jrad et al. (2008), and the criteria that decide them.

The paper reports one draw. A claim is tested here on how the methods behave over many.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.base.wording import in_symbols
from setrules.fitting.constrained.resampling import BAGGED_IN_EVERY_DRAW, METHODS
from setrules.study.reference.printed import printed_table
from setrules.study.report.verdicts import Claims, Finding, Tables, Test, Verdict, graded, verdict

CLAIMS = Claims("Jrad et al. 2008")
MIN_DRAWS = 20
USUALLY, OFTEN = 0.8, 0.5  # shares of draws
CLOSE = 0.10  # a relative difference in kappa
NEGLIGIBLE = 0.005  # a difference in kappa: about 4% of its least value

_NOT_HOLDOUT = [method for method, (family, _) in METHODS.items() if family != "holdout"]
_NOT_CV = [method for method, (family, _) in METHODS.items() if family != "cv"]
_SHARES = (
    f"Reproduced if so in at least {USUALLY:.0%} of draws for every method; "
    f"partly if in at least {OFTEN:.0%} for the median method."
)
_CLOSENESS = (
    f"Reproduced if they differ by at most {CLOSE:.0%} on average over draws for every method; "
    "partly if for at least half of the methods."
)


def _claim(place: str, text: str, criterion: str, one_draw: bool = False) -> Callable[[Test], Test]:
    """A claim that is tested only on enough draws, and whose evidence names the substitute."""

    def add(test: Test) -> Test:
        def guarded(tables: Tables) -> Finding:
            count = tables["simulation_draws"]["draw"].nunique()
            if count < MIN_DRAWS:
                reason = f"It needs {MIN_DRAWS} draws of the simulation; this run has {count}."
                return Finding(Verdict.NOT_TESTABLE, reason)
            found = test(tables)
            source = "Substitute" if one_draw else f"{count} draws from substitute"
            return Finding(found.verdict, in_symbols(f"{found.evidence} ({source} Gaussians.)"))

        needs = "simulation_draws", "simulation_curves"
        return CLAIMS.add(place, in_symbols(text), in_symbols(criterion), *needs)(guarded)

    return add


def _wide(tables: Tables, column: str, bagging: bool = False) -> pd.DataFrame:
    """One column's values, with a row per draw and a column per method."""
    rows = where(tables["simulation_draws"], bagging=bagging)
    return rows.pivot(index="draw", columns="method", values=column)


def _methods(tables: Tables, column: str) -> pd.DataFrame:
    return _wide(tables, column)[list(METHODS)]


def _interval(values: pd.Series) -> str:
    return "{:+.4f} (95% interval {:+.4f} to {:+.4f})".format(*mean_interval(values))


def _above_zero(values: pd.Series) -> bool:
    return bool(mean_interval(values)[1] > 0)


def _span(values: pd.Series, form: str) -> str:
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def _closeness(estimates: pd.DataFrame, targets: pd.DataFrame, what: str) -> Finding:
    gaps = ((estimates - targets) / targets).abs().mean()
    return Finding(
        graded((gaps <= CLOSE).mean()),
        f"{what} differ by {_span(gaps, '.1%')} on average, depending on the method; by at most "
        f"{CLOSE:.0%} for {(gaps <= CLOSE).sum()} of {len(gaps)} methods.",
    )


def _headline_distances(tables: Tables) -> pd.Series:
    """The first draw's mean distance to the true curve, by method and rising replicates."""
    curves = tables["simulation_curves"]
    gaps = (curves["kappa_median"] - curves["kappa_true"]).abs()
    return gaps.groupby([curves["method"], curves["replicates"]]).mean()


@_claim(
    "Section 5, Table 1",
    "The estimate of kappa with the median mu is similar to that with the true mu*.",
    _CLOSENESS,
)
def _similar_estimates(tables: Tables) -> Finding:
    median, star = _methods(tables, "kappa_median"), _methods(tables, "kappa_star")
    return _closeness(median, star, "At the selected sigma, the two estimates")


@_claim("Section 5, Figure 3", "The median mu and mu* select the same sigma.", _SHARES)
def _same_sigma(tables: Tables) -> Finding:
    shares = (_methods(tables, "sigma") == _methods(tables, "sigma_star")).mean()
    return Finding(
        verdict(shares.min() >= USUALLY, partly=shares.median() >= OFTEN),
        f"The two select the same sigma in {_span(shares, '.0%')} of draws, depending on the "
        f"method (median {shares.median():.0%}).",
    )


@_claim("Section 5, Table 1", "The selected sigma is the best one or next to it.", _SHARES)
def _near_optimum(tables: Tables) -> Finding:
    shares = (_methods(tables, "steps_off") <= 1).mean()
    regret = _wide(tables, "regret").mean()
    return Finding(
        verdict(shares.min() >= USUALLY, partly=shares.median() >= OFTEN),
        f"The selected sigma is the best one or its neighbour in {_span(shares, '.0%')} of draws, "
        f"depending on the method (median {shares.median():.0%}). The mean regret in kappa is "
        f"{_span(regret[list(METHODS)], '.4f')}; that of Scott's rule, which needs no "
        f"validation, is {regret['scott']:.4f}.",
    )


@_claim(
    "Section 6",
    "For every resampling method, the least estimated kappa is very close to the true one.",
    _CLOSENESS,
)
def _close_to_truth(tables: Tables) -> Finding:
    best = _methods(tables, "kappa_true") - _methods(tables, "regret")
    ours = _closeness(_methods(tables, "kappa_median"), best, "The least estimated and true kappa")
    printed = printed_table("jrad-table1").set_index("method")
    gaps = printed.loc[list(METHODS), "kappa_median"] / printed.loc["all_data", "kappa_star"] - 1
    return Finding(
        ours.verdict,
        f"{ours.evidence} The paper's own Table 1 has gaps of {_span(gaps.abs(), '.0%')}, so it "
        "may mean less by “very close” than this criterion does.",
    )


@_claim(
    "Section 5, Figure 2",
    "An extreme mu can mislead the selection.",
    "Reproduced if the mu farthest from the median raises the mean regret of a half holdout, "
    "with a 95% interval above zero.",
)
def _extreme_mu(tables: Tables) -> Finding:
    extra = (_wide(tables, "regret_extreme") - _wide(tables, "regret"))[BAGGED_IN_EVERY_DRAW]
    return Finding(
        verdict(_above_zero(extra)),
        f"On a half holdout, the mu farthest from the median selects a worse rule than the median "
        f"does in {(extra > 0).mean():.0%} of draws and a better one in {(extra < 0).mean():.0%}. "
        f"It changes the mean regret by {_interval(extra)}.",
    )


@_claim(
    "Section 5, Figure 4",
    "Two half holdouts select different rules.",
    f"Reproduced if so in at least {OFTEN:.0%} of draws; partly if in {1 - USUALLY:.0%}.",
)
def _holdouts_differ(tables: Tables) -> Finding:
    sigma = _methods(tables, "sigma")
    share = (sigma["holdout_half_a"] != sigma["holdout_half_b"]).mean()
    return Finding(
        graded(share, reproduced=OFTEN, partly=1 - USUALLY),
        f"Two half holdouts of the same sample differ in sigma in {share:.0%} of draws. "
        f"For comparison, 5 and 10 folds do so in {(sigma['cv_5'] != sigma['cv_10']).mean():.0%}.",
    )


@_claim(
    "Section 4",
    "Holdout and bootstrap overestimate kappa.",
    "Reproduced if the bias with mu*, averaged over sigma, has a 95% interval above zero for "
    "every holdout and bootstrap; partly if for at least half of them.",
)
def _pessimistic(tables: Tables) -> Finding:
    bias = _methods(tables, "curve_bias")[_NOT_CV]
    above = bias.apply(_above_zero)
    return Finding(
        graded(above.mean()),
        f"Averaged over sigma, the estimate with mu* less the true kappa is "
        f"{_span(bias.mean(), '+.4f')}, and its interval lies above zero for {above.sum()} of "
        f"{len(above)} methods. At the selected sigma and with the median mu, the bias is "
        f"{_span(_methods(tables, 'bias')[_NOT_CV].mean(), '+.4f')}.",
    )


@_claim(
    "Section 5",
    "Cross-validation performs alike with 5 and 10 folds.",
    "Reproduced if the 95% intervals of the changes in the estimate and in the regret both "
    f"lie within {NEGLIGIBLE} of zero; partly if one does.",
)
def _folds_do_not_matter(tables: Tables) -> Finding:
    values = (_methods(tables, column) for column in ("kappa_median", "regret"))
    estimate, regret = (own["cv_10"] - own["cv_5"] for own in values)
    small = [np.abs(mean_interval(change)).max() <= NEGLIGIBLE for change in (estimate, regret)]
    return Finding(
        graded(sum(small) / 2),
        f"From 5 to 10 folds, the estimate changes by {_interval(estimate)} and the regret by "
        f"{_interval(regret)}.",
    )


@_claim(
    "Section 5, Figure 3",
    "The bootstrap with 10 resamples performs best, and its estimate follows the true kappa.",
    "Reproduced if it has both the least mean distance between the estimated and true curves "
    "of kappa against sigma, and the least mean regret; partly if one of them.",
)
def _bootstrap_is_best(tables: Tables) -> Finding:
    first, sentences = [], []
    for column, name in (("curve_error", "distance to the true curve"), ("regret", "regret")):
        values = _methods(tables, column)
        rival = values.drop(columns="bootstrap_10").mean().idxmin()
        difference = values["bootstrap_10"] - values[rival]
        first.append(difference.mean() < 0)
        clear = _above_zero(difference) or _above_zero(-difference)
        sentences.append(
            f"Its mean {name} is {values['bootstrap_10'].mean():.4f}, which differs from that of "
            f"the best other method ({rival}) by {_interval(difference)}"
            + ("." if clear else ", so the two cannot be told apart.")
        )
    return Finding(graded(sum(first) / 2), " ".join(sentences))


@_claim(
    "Section 5, Figure 4",
    "Bagging improves holdout, and brings its estimate close to the true kappa.",
    "Reproduced if it lowers both the distance to the true curve and the regret, with 95% "
    "intervals below zero; partly if one of them.",
)
def _bagging_helps_holdout(tables: Tables) -> Finding:
    headline = _headline_distances(tables)[BAGGED_IN_EVERY_DRAW]
    distance, regret = (
        (_wide(tables, column, bagging=True) - _wide(tables, column))[BAGGED_IN_EVERY_DRAW]
        for column in ("curve_error", "regret")
    )
    return Finding(
        graded((_above_zero(-distance) + _above_zero(-regret)) / 2),
        f"Bagging a half holdout changes its distance to the true curve by {_interval(distance)} "
        f"and its regret by {_interval(regret)}. Only the headline draw goes on to "
        f"{headline.index[-1]} replicates, which change its distance by "
        f"{headline.iloc[-1] - headline.iloc[0]:+.4f}.",
    )


@_claim(
    "Section 5, Figure 3",
    "Bagging does not improve cross-validation or the bootstrap.",
    f"Not reproduced if it lowers their mean distance to the true curve by over {NEGLIGIBLE}. "
    "Otherwise partly, and no more, since only the headline draw bags these methods.",
    one_draw=True,
)
def _bagging_adds_nothing(tables: Tables) -> Finding:
    distance = _headline_distances(tables)
    changes = pd.Series([distance[m].iloc[-1] - distance[m].iloc[0] for m in _NOT_HOLDOUT])
    return Finding(
        Verdict.PARTLY if changes.mean() >= -NEGLIGIBLE else Verdict.NOT_REPRODUCED,
        f"On the headline draw alone, bagging changes the distance to the true curve by "
        f"{changes.mean():+.4f} on average over these {len(changes)} methods "
        f"({_span(changes, '+.4f')}).",
    )


@CLAIMS.add(
    "Section 5",
    in_symbols("The theoretical rule has kappa 0.1157, and the best sigma is 0.375."),
    "There is none, as these values hold by construction.",
    "simulation",
)
def _fitted_values(tables: Tables) -> Finding:
    rows = tables["simulation"].set_index("method")
    return Finding(
        Verdict.NOT_TESTABLE,
        f"We get {rows.loc['theory', 'kappa_star']:.4f}, and a width of "
        f"{rows.loc['all_data', 'sigma']:g} on the headline draw. The paper does not give its "
        "Gaussians, and our substitute was fitted to these values, so agreement is no evidence.",
    )
