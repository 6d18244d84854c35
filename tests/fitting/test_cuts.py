import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from setrules.base.errors import InputError
from setrules.curves.exact import Curve
from setrules.fitting.threshold.cuts import (
    Cut,
    best_tradeoff_cut,
    cost_threshold,
    mean_size_cut,
)
from setrules.rules.ranked import PhiRule
from tests.scoring import RULES, class_scores, score_rows

NESTED = [name for name, rule in RULES.items() if rule.has_threshold]


def tied_sample(seed, n=25, c=4):
    """Votes of ten trees: many ties and zeros."""
    rng = np.random.default_rng(seed)
    truth = rng.dirichlet(np.ones(c), n)
    return rng.multinomial(10, truth) / 10, rng.multinomial(1, truth).argmax(axis=1), np.arange(n)


@pytest.mark.parametrize("rule, smallest", [("ha", 1), ("lac", 0)])
@pytest.mark.parametrize("error, selection, correct", [(10, 1, 0), (1, 0.6, -0.5), (4, 1, 1)])
def test_cost_threshold_gives_the_cheapest_of_all_sets(rule, smallest, error, selection, correct):
    p = np.random.default_rng(0).dirichlet(np.ones(5), 200)

    def costs(sets):
        held = (p * sets).sum(axis=1)
        return error * (1 - held) + correct * held + selection * np.sum(sets, axis=-1)

    options = [np.array(s) for s in itertools.product([0, 1], repeat=5) if sum(s) >= smallest]
    threshold = cost_threshold(RULES[rule], error, selection, correct)
    least = np.min([costs(option) for option in options], axis=0)
    np.testing.assert_allclose(costs(class_scores(RULES[rule], p) > threshold), least)


def test_chow_rejects_exactly_where_that_is_cheaper():
    p = np.random.default_rng(0).dirichlet(np.ones(3), 200)
    threshold = cost_threshold(RULES["chow"], 5, 1, -1)
    rejected = (class_scores(RULES["chow"], p) > threshold).all(axis=1)
    assert threshold == pytest.approx(1 / 3)
    assert (rejected == (5 * (1 - p.max(axis=1)) - p.max(axis=1) > 1)).all()


def test_only_the_rules_derived_from_costs_claim_to_minimise_them():
    assert [name for name, rule in RULES.items() if rule.minimises] == ["chow", "ha", "lac"]
    assert RULES["pe"].with_parameters(lam=-np.inf).minimises


@pytest.mark.parametrize(
    "rule, costs, cause",
    [
        ("ha", (1, 1, 1), "must cost more"),
        ("ha", (1, -1), "cannot be negative"),
        ("ha", (np.nan, 1), "finite"),
        ("chow", (5, 1, 2), "rejection"),
    ],
)
def test_senseless_costs_are_refused(rule, costs, cause):
    with pytest.raises(InputError, match=cause):
        cost_threshold(RULES[rule], *costs)


@given(st.integers(0, 10**6), st.sampled_from(NESTED), st.integers(25, 100))
def test_mean_size_cut_is_the_largest_within_the_budget(seed, rule, budget):
    p, labels, ids = tied_sample(seed)
    scores = score_rows(RULES[rule], p, labels, ids).scores
    totals = [(scores > t).sum() for t in [-np.inf, *scores[np.isfinite(scores)]]]
    assert mean_size_cut(scores, budget / 25).keeps(scores).sum() == max(
        total for total in totals if total <= budget
    )
    cut = mean_size_cut(scores, budget / 25, break_ties=True)
    tied = (scores == cut.threshold).sum()
    assert (scores > cut.threshold).sum() + cut.ties_kept * tied == pytest.approx(budget)


@pytest.mark.parametrize("rule, size", [("ha", 0.9), ("ha", 4.1), ("lac", 0), ("lac", np.nan)])
def test_a_mean_size_out_of_reach_is_refused(rule, size):
    with pytest.raises(InputError, match="mean size must be"):
        mean_size_cut(score_rows(RULES[rule], *tied_sample(0)).scores, size)


@given(
    st.integers(0, 10**6),
    st.sampled_from([name for name in NESTED if isinstance(RULES[name], PhiRule)]),
)
def test_no_threshold_has_a_better_tradeoff(seed, rule):
    rows = score_rows(RULES[rule], *tied_sample(seed))
    curve = Curve(rows)

    def height(t):
        gain = (curve.coverage_at(t) - curve.accuracy) / (1 - curve.accuracy)
        return gain - (curve.mean_size_at(t) - 1) / 3

    best = height([-1, *rows.scores[np.isfinite(rows.scores)]]).max()
    assert height(best_tradeoff_cut(rows).strict_threshold) == pytest.approx(best)


@pytest.mark.parametrize("threshold", [-np.inf, 0.0, 0.3, np.inf])
@pytest.mark.parametrize("ties_kept", [0.0, 1.0])
def test_strict_threshold_gives_the_same_sets(threshold, ties_kept):
    scores, cut = np.array([[np.inf, 0.3, 5e-324, 0.0]]), Cut(threshold, ties_kept)
    assert ((scores > cut.strict_threshold) == cut.keeps(scores)).all()
