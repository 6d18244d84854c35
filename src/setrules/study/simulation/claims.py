"""The testable claims of Jrad et al. (2008), and the criteria that decide them.

The paper reports one draw. A claim is tested here on how the methods behave over many, by 95%
intervals that take one value from each draw.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from setrules.base.intervals import TAIL, mean_interval
from setrules.base.tables import where
from setrules.base.wording import in_symbols
from setrules.study.printed.tables import printed_table
from setrules.study.report.verdicts import (
    Claims,
    Finding,
    Holds,
    Tables,
    Test,
    Verdict,
    above,
    all_of,
    below,
    by_cases,
    require,
    tally,
    verdict,
    within,
)
from setrules.study.simulation.experiment import BAGGED_IN_EVERY_DRAW, METHODS
from setrules.study.simulation.figures import METHOD_LABELS
from setrules.study.simulation.tables import share_interval

CLAIMS = Claims("Jrad et al. 2008", needs=("simulation_theory",))
MIN_DRAWS = 20
LEAST_KAPPA = 0.001  # below it, a sample holds hardly any row that a rule could get wrong
USUALLY, OFTEN = 0.8, 0.5  # shares of draws
CLOSE, NEGLIGIBLE = 0.10, 0.04  # relative differences in kappa

_NOT_HOLDOUT = [method for method, (family, _) in METHODS.items() if family != "holdout"]
_NOT_CV = [method for method, (family, _) in METHODS.items() if family != "cv"]
_SHARES = (
    f"Reproduced if so in more than {USUALLY:.0%} of draws for every method; "
    f"partly if in more than {OFTEN:.0%} on average over the methods."
)
_CLOSENESS = (
    f"Reproduced if they differ by less than {CLOSE:.0%} on average over draws for every method; "
    "partly if for at least half of the methods."
)


def _claim(place: str, text: str, criterion: str) -> Callable[[Test], Test]:
    """A claim that is tested only on enough draws, and whose evidence says what was simulated."""

    def add(test: Test) -> Test:
        def guarded(tables: Tables) -> Finding:
            count, theory = len(_by_method(tables, "sigma")), tables["simulation_theory"].iloc[0]
            require(
                count >= MIN_DRAWS, f"{MIN_DRAWS} draws of the simulation; this run has {count}"
            )
            require(theory["kappa"] >= LEAST_KAPPA, "simulated classes that overlap more")
            finding = test(tables)
            source = "from substitute Gaussians"
            if not theory["default_problem"]:
                source = "of the problem that this run's settings define, which is not the paper's"
            return Finding(
                finding.verdict, in_symbols(f"{finding.evidence} ({count} draws {source}.)")
            )

        needs = "simulation_draws", "simulation_curves"
        return CLAIMS.add(place, in_symbols(text), in_symbols(criterion), *needs)(guarded)

    return add


def _wide(tables: Tables, column: str, bagging: bool = False) -> pd.DataFrame:
    """One column's values, with a row per draw and a column per method or reference."""
    rows = where(tables["simulation_draws"], bagging=bagging)
    return rows.pivot(index="draw", columns="method", values=column)


def _by_method(tables: Tables, column: str) -> pd.DataFrame:
    return _wide(tables, column)[list(METHODS)]


def _least_true_kappa(tables: Tables) -> pd.DataFrame:
    return _by_method(tables, "kappa_true") - _by_method(tables, "regret")


def _negligible(tables: Tables) -> float:
    return NEGLIGIBLE * _least_true_kappa(tables).to_numpy().mean()


def _change_by_bagging(tables: Tables, column: str) -> pd.Series:
    return (_wide(tables, column, bagging=True) - _wide(tables, column))[BAGGED_IN_EVERY_DRAW]


def _stated(interval: tuple[float, float, float], form: str = "+.4f") -> str:
    value, low, high = (format(x, form) for x in interval)
    return f"{value} (95% interval {low} to {high})"


def _span(values: pd.Series, form: str) -> str:
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def _how_often(events: pd.DataFrame, what: str, more: str = "") -> Finding:
    usually = all_of(above(share_interval(events[method]), USUALLY) for method in events)
    mean, *ends = np.clip(mean_interval(events.mean(axis=1)), 0, 1)
    return Finding(
        verdict(usually, partly=above(ends, OFTEN)),
        f"{what} in {_span(events.mean(), '.0%')} of draws, depending on the method, and on "
        f"average in {_stated((mean, *ends), '.0%')}.{more}",
    )


def _closeness(
    estimates: pd.DataFrame, targets: pd.DataFrame, what: str, more: str = ""
) -> Finding:
    require((targets != 0).all(axis=None), in_symbols("values of kappa other than 0"))
    gaps = ((estimates - targets) / targets).abs()
    close = [below(mean_interval(gaps[method]), CLOSE) for method in gaps]
    return Finding(
        by_cases(close),
        f"{what} differ by {_span(gaps.mean(), '.1%')} on average, depending on the method. "
        f"{tally(close)}{more}",
    )


@_claim(
    "Section 5, Table 1",
    "The estimate of kappa with the median mu is similar to that with the true mu*.",
    _CLOSENESS,
)
def _similar_estimates(tables: Tables) -> Finding:
    median, star = _by_method(tables, "kappa_median"), _by_method(tables, "kappa_star")
    return _closeness(median, star, "At the selected sigma, the two estimates")


@_claim("Section 5, Figure 3", "The median mu and mu* select the same sigma.", _SHARES)
def _same_sigma(tables: Tables) -> Finding:
    same = _by_method(tables, "sigma") == _by_method(tables, "sigma_star")
    return _how_often(same, "The two select the same sigma")


@_claim("Section 5, Table 1", "The selected sigma is the best one or next to it.", _SHARES)
def _near_optimum(tables: Tables) -> Finding:
    regret = _wide(tables, "regret").mean()
    return _how_often(
        _by_method(tables, "steps_off") <= 1,
        "The selected sigma is the best one or its neighbour",
        f" The mean regret in kappa is {_span(regret[list(METHODS)], '.4f')}; that of Scott's "
        f"rule, which needs no validation, is {regret['scott']:.4f}.",
    )


@_claim(
    "Section 6",
    "For every resampling method, the least estimated kappa is very close to the true one.",
    _CLOSENESS,
)
def _close_to_truth(tables: Tables) -> Finding:
    printed = printed_table("jrad-table1").set_index("method")
    gaps = printed.loc[list(METHODS), "kappa_median"] / printed.loc["all_data", "kappa_star"] - 1
    return _closeness(
        _by_method(tables, "kappa_median"),
        _least_true_kappa(tables),
        "The least estimated and true kappa",
        f" The paper's own Table 1 has gaps of {_span(gaps.abs(), '.0%')}, so it may mean less by "
        "“very close” than this criterion does.",
    )


@_claim(
    "Section 5, Figure 2",
    "An extreme mu can mislead the selection.",
    "Reproduced if the mu farthest from the median raises the mean regret of a half holdout.",
)
def _extreme_mu(tables: Tables) -> Finding:
    extra = (_wide(tables, "regret_extreme") - _wide(tables, "regret"))[BAGGED_IN_EVERY_DRAW]
    return Finding(
        verdict(above(mean_interval(extra))),
        f"On a half holdout, the mu farthest from the median selects a worse rule than the median "
        f"does in {(extra > 0).mean():.0%} of draws and a better one in {(extra < 0).mean():.0%}. "
        f"It changes the mean regret by {_stated(mean_interval(extra))}.",
    )


@_claim(
    "Section 5, Figure 4",
    "Two half holdouts select different rules.",
    f"Reproduced if so in more than {OFTEN:.0%} of draws; "
    f"partly if in more than {1 - USUALLY:.0%}.",
)
def _holdouts_differ(tables: Tables) -> Finding:
    sigma = _by_method(tables, "sigma")
    share = share_interval(sigma["holdout_half_a"] != sigma["holdout_half_b"])
    return Finding(
        verdict(above(share, OFTEN), partly=above(share, 1 - USUALLY)),
        f"Two half holdouts of the same sample differ in sigma in {_stated(share, '.0%')} of "
        "draws. For comparison, 5 and 10 folds do so in "
        f"{(sigma['cv_5'] != sigma['cv_10']).mean():.0%}.",
    )


@_claim(
    "Section 4",
    "Holdout and bootstrap overestimate kappa.",
    "Reproduced if the bias with mu*, averaged over sigma, is above zero for every holdout and "
    "bootstrap; partly if for at least half of them.",
)
def _pessimistic(tables: Tables) -> Finding:
    bias = _by_method(tables, "curve_bias")[_NOT_CV]
    positive = [above(mean_interval(bias[method])) for method in bias]
    return Finding(
        by_cases(positive),
        f"Averaged over sigma, the estimate with mu* less the true kappa is "
        f"{_span(bias.mean(), '+.4f')}, depending on the method. {tally(positive)} At the selected "
        "sigma and with the median mu, the bias is "
        f"{_span(_by_method(tables, 'bias')[_NOT_CV].mean(), '+.4f')}.",
    )


@_claim(
    "Section 5",
    "Cross-validation performs alike with 5 and 10 folds.",
    f"Reproduced if the estimate and the regret both change by less than {NEGLIGIBLE:.0%} of the "
    "least true kappa; partly if one does.",
)
def _folds_do_not_matter(tables: Tables) -> Finding:
    values = (_by_method(tables, column) for column in ("kappa_median", "regret"))
    estimate, regret = (mean_interval(own["cv_10"] - own["cv_5"]) for own in values)
    bound = _negligible(tables)
    return Finding(
        by_cases([within(estimate, bound), within(regret, bound)]),
        f"From 5 to 10 folds, the estimate changes by {_stated(estimate)} and the regret by "
        f"{_stated(regret)}. The bound is {bound:.4f}.",
    )


@_claim(
    "Section 5, Figure 3",
    "The bootstrap with 10 resamples performs best, and its estimate follows the true kappa.",
    "Reproduced if it beats every other method both in the mean distance between the estimated "
    "and true curves of kappa against sigma, and in mean regret; partly if in one of them.",
)
def _bootstrap_is_best(tables: Tables) -> Finding:
    first: list[Holds] = []
    sentences = []
    for column, name in (("curve_error", "distance to the true curve"), ("regret", "regret")):
        rivals = _by_method(tables, column)
        own = rivals.pop("bootstrap_10")
        leads = {rival: mean_interval(own - rivals[rival]) for rival in rivals}
        first.append(all_of(map(below, leads.values())))
        best = rivals.mean().idxmin()
        sentences.append(
            f"Its mean {name} is {own.mean():.4f}, which differs from that of the best other "
            f"method ({METHOD_LABELS[best]}) by {_stated(leads[best])}."
        )
    return Finding(by_cases(first), " ".join(sentences))


def _first_draws_distances(tables: Tables) -> pd.Series:
    """The mean distance to the true curve, by method and rising replicates."""
    curves = tables["simulation_curves"]
    gaps = (curves["kappa_median"] - curves["kappa_true"]).abs()
    return gaps.groupby([curves["method"], curves["replicates"]]).mean()


@_claim(
    "Section 5, Figure 4",
    "Bagging improves holdout, and brings its estimate close to the true kappa.",
    "Reproduced if it lowers both the distance to the true curve and the regret; partly if one.",
)
def _bagging_helps_holdout(tables: Tables) -> Finding:
    first = _first_draws_distances(tables)[BAGGED_IN_EVERY_DRAW]
    distance, regret = (
        mean_interval(_change_by_bagging(tables, column)) for column in ("curve_error", "regret")
    )
    return Finding(
        by_cases([below(distance), below(regret)]),
        f"Bagging a half holdout changes its distance to the true curve by {_stated(distance)} "
        f"and its regret by {_stated(regret)}. On the first draw alone, {first.index[-1]} "
        f"replicates change its distance by {first.iloc[-1] - first.iloc[0]:+.4f}.",
    )


@_claim(
    "Section 5, Figure 3",
    "Bagging does not improve cross-validation or the bootstrap.",
    f"Not reproduced if it lowers their mean distance to the true curve by {NEGLIGIBLE:.0%} of the "
    "least true kappa or more. Otherwise partly, and no more, since only the first draw bags "
    "these methods.",
)
def _bagging_adds_nothing(tables: Tables) -> Finding:
    distance, bound = _first_draws_distances(tables), _negligible(tables)
    change = np.mean([distance[m].iloc[-1] - distance[m].iloc[0] for m in _NOT_HOLDOUT])
    # One draw has no spread of its own. A holdout, with the fewest validation rows, errs on the
    # wide side.
    holdouts = _change_by_bagging(tables, "curve_error")
    margin = stdtrit(len(holdouts) - 1, 1 - TAIL) * holdouts.std()
    interval = change, change - margin, change + margin
    return Finding(
        verdict(False, partly=above(interval, -bound)),
        f"On the first draw alone, bagging changes the mean distance of these {len(_NOT_HOLDOUT)} "
        f"methods to the true curve by {_stated(interval)}; the bound is {-bound:+.4f}. The "
        "interval takes its width from how much that change varies between draws for a holdout.",
    )


@CLAIMS.add(
    "Section 5",
    in_symbols("The theoretical rule has kappa 0.1157, and the best sigma is 0.375."),
    "There is none, as the paper does not give the Gaussians that these values belong to.",
    "simulation",
)
def _fitted_values(tables: Tables) -> Finding:
    rows = tables["simulation"].set_index("method")
    reason = "Our default Gaussians were fitted to these values, so agreement is no evidence."
    if not tables["simulation_theory"]["default_problem"].item():
        reason = "This run's settings define another problem, so the values cannot be compared."
    return Finding(
        Verdict.NOT_TESTABLE,
        f"We get {rows.loc['theory', 'kappa_star']:.4f}, and a width of "
        f"{rows.loc['all_data', 'sigma']:g} on the first draw. {reason}",
    )
