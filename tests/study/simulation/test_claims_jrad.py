import numpy as np
import pandas as pd
import pytest

from setrules.base.wording import in_symbols
from setrules.study.report.verdicts import Verdict
from setrules.study.simulation.claims import CLAIMS, MIN_DRAWS
from setrules.study.simulation.experiment import METHODS

*TESTABLE, FITTED = CLAIMS


def agreeing_tables(draws=MIN_DRAWS):
    """Results in which everything is as the paper says."""
    keys = [*((method, False) for method in [*METHODS, "scott"]), ("holdout_half_a", True)]
    frame = pd.DataFrame(
        [(draw, *key) for draw in range(draws) for key in keys],
        columns=["draw", "method", "bagging"],
    )
    better = (frame["method"] == "bootstrap_10") | frame["bagging"]
    noise = np.random.default_rng(0).uniform(0, 1e-4, len(frame))
    sigma = np.where(frame["method"] == "holdout_half_b", 0.425, 0.375)
    frame = frame.assign(
        sigma=sigma,
        sigma_star=sigma,
        steps_off=1,
        kappa_true=0.13,
        kappa_median=0.128 + noise,
        kappa_star=0.129,
        bias=-0.002,
        regret=0.002 - 0.001 * better + noise,
        regret_extreme=0.02,
        curve_bias=0.004 + noise,
        curve_error=0.01 - 0.005 * better + noise,
    )
    curves = pd.DataFrame(
        [(method, t, 0.15, 0.13) for method in METHODS for t in (0, 10)],
        columns=["method", "replicates", "kappa_median", "kappa_true"],
    )
    return {"simulation_draws": frame, "simulation_curves": curves, "simulation_theory": theory()}


def theory(kappa=0.1157, default_problem=True):
    return pd.DataFrame({"kappa": [kappa], "default_problem": default_problem})


def claim_about(words):
    (claim,) = (claim for claim in CLAIMS if in_symbols(words) in claim.text)
    return claim


NO, PARTLY, OPEN = Verdict.NOT_REPRODUCED, Verdict.PARTLY, Verdict.INCONCLUSIVE
EVERY = "draw >= 0"
# words of the claim, the rows to change, their new values, and the verdict that must follow
CHANGES = [
    ("is similar", EVERY, {"kappa_star": 0.16}, NO),
    ("is similar", "method == 'cv_5'", {"kappa_star": 0.16}, PARTLY),
    ("is similar", "draw > 9", {"kappa_star": 0.16}, OPEN),
    ("the same sigma", "draw > 3", {"sigma_star": 0.6}, NO),
    ("the same sigma", "method == 'cv_5'", {"sigma_star": 0.6}, PARTLY),
    ("the same sigma", "draw > 8", {"sigma_star": 0.6}, OPEN),
    ("the same sigma", "draw > 16", {"sigma_star": 0.6}, OPEN),
    ("next to it", "draw > 3", {"steps_off": 2}, NO),
    ("next to it", "method == 'cv_10'", {"steps_off": 2}, PARTLY),
    ("next to it", "draw > 8", {"steps_off": 2}, OPEN),
    ("very close", EVERY, {"kappa_median": 0.10}, NO),
    ("very close", "method == 'holdout_third'", {"kappa_median": 0.16}, PARTLY),
    ("very close", "draw > 9", {"kappa_median": 0.10}, OPEN),
    ("extreme mu", EVERY, {"regret_extreme": 0.0}, NO),
    ("extreme mu", "draw > 0", {"regret_extreme": 0.002}, OPEN),
    ("different rules", EVERY, {"sigma": 0.375}, NO),
    ("different rules", "draw > 5", {"sigma": 0.375}, OPEN),
    ("overestimate", EVERY, {"curve_bias": -0.004}, NO),
    ("overestimate", "method == 'bootstrap_5'", {"curve_bias": -0.004}, PARTLY),
    ("overestimate", "method == 'bootstrap_5' and draw > 9", {"curve_bias": -0.004}, OPEN),
    ("10 folds", "method == 'cv_5'", {"kappa_median": 0.14, "regret": 0.01}, NO),
    ("10 folds", "method == 'cv_10'", {"regret": 0.01}, PARTLY),
    ("10 folds", "method == 'cv_10' and draw > 9", {"regret": 0.01}, OPEN),
    ("performs best", "method == 'cv_5'", {"curve_error": 0.0, "regret": 0.0}, NO),
    ("performs best", "method == 'cv_5'", {"regret": 0.0}, PARTLY),
    ("performs best", "method == 'cv_5' and draw > 9", {"regret": 0.0}, OPEN),
    ("improves holdout", "bagging", {"curve_error": 0.02, "regret": 0.01}, NO),
    ("improves holdout", "bagging", {"regret": 0.01}, PARTLY),
    ("improves holdout", "bagging and draw > 9", {"regret": 0.003}, OPEN),
    ("does not improve", "replicates > 0", {"kappa_median": 0.13}, NO),
    ("does not improve", "bagging and draw > 9", {"curve_error": 0.02}, OPEN),
]


@pytest.mark.parametrize("claim", TESTABLE, ids=lambda claim: claim.text[:40])
def test_agreeing_results_reproduce_a_claim_unless_it_rests_on_one_draw(claim):
    finding = claim.decide(agreeing_tables())
    assert finding.verdict == (PARTLY if "does not improve" in claim.text else Verdict.REPRODUCED)
    assert "substitute gaussians" in finding.evidence.lower()
    assert "nan" not in finding.evidence


@pytest.mark.parametrize(("words", "rows", "values", "verdict"), CHANGES)
def test_contrary_results_change_the_verdict_and_the_evidence(words, rows, values, verdict):
    claim, tables = claim_about(words), agreeing_tables()
    before = claim.decide(tables)
    frame = tables["simulation_curves" if "replicates" in rows else "simulation_draws"]
    frame.loc[frame.eval(rows), list(values)] = list(values.values())
    after = claim.decide(tables)
    assert after.verdict == verdict
    assert after.evidence != before.evidence


@pytest.mark.parametrize("outcome", [NO, OPEN])
def test_every_testable_claim_can_be_refuted_and_can_be_left_open(outcome):
    assert {claim_about(words) for words, *_, v in CHANGES if v == outcome} == set(TESTABLE)


def test_another_problem_is_named_and_one_without_overlap_decides_nothing():
    tables = agreeing_tables()
    for claim in TESTABLE:
        other = claim.decide(tables | {"simulation_theory": theory(default_problem=False)})
        assert "this run's settings" in other.evidence
        assert (
            claim.decide(tables | {"simulation_theory": theory(0)}).verdict == Verdict.NOT_TESTABLE
        )


def test_too_few_draws_or_no_simulation_decide_nothing():
    few = agreeing_tables(MIN_DRAWS - 1)
    for claim in TESTABLE:
        assert claim.decide({}).verdict == claim.decide(few).verdict == Verdict.NOT_TESTABLE
        assert f"this run has {MIN_DRAWS - 1}" in claim.decide(few).evidence


def test_matching_the_fitted_values_is_not_a_reproduction():
    table = pd.DataFrame({"method": ["all_data", "theory"], "sigma": 0.375, "kappa_star": 0.1157})
    finding = FITTED.decide({"simulation": table, "simulation_theory": theory()})
    assert finding.verdict == Verdict.NOT_TESTABLE
    assert "0.1157" in finding.evidence
