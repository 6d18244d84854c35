from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from setrules.base.errors import InputError
from setrules.curves.metrics import Sets, set_metrics
from setrules.rules.builtin import conformal, papers
from setrules.rules.builtin.pe import pe
from setrules.rules.draws import Draws
from setrules.rules.registry import resolve_rule
from tests.scoring import RULES, class_scores

P = np.array([[0.5, 0.3, 0.15, 0.05]])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (papers.chow(P), [0.5, 0.5, 0.5]),
        (papers.topk(P), [0.75, 0.5, 0.25]),
        (papers.cr(P), [0.5, 0.2, 0.05]),
        (papers.ha(P), [0.3, 0.15, 0.05]),
        (papers.horiuchi(P), [0.8, 0.85, 0.9]),
        (papers.lc(P), [0.6, 0.5, 1 / 3]),
        (pe(P, -1), [3 / 7, 3 / 13, 3 / 43]),
        (papers.entropy(P), [0.3465735903, 0.3538827158, 0.3307778098]),
        (conformal.aps_random(P, np.array([[0.5]])), [0.75, 0.35, 0.125, 0.025]),
        (conformal.raps(P, np.array([[0.5]])), [0.75, 0.35, 0.115, 0.005]),
        (conformal.saps(P, np.array([[0.5]])), [-0.25, -0.6, -0.8, -1.0]),
    ],
)
def test_values_worked_by_hand(values, expected):
    np.testing.assert_allclose(values, [expected], rtol=1e-9)


def test_small_posteriors_keep_their_order():
    p = np.array([[1.0, 1e-20, 1e-30, 0.0]])
    for name in ("cr", "ha", "lac", "aps_random"):
        assert (np.diff(RULES[name].by_rank(p, np.array([[0.5]]))) < 0).all()


def test_ties_go_to_the_earlier_class():
    scores = class_scores(RULES["topk"], np.array([[0.2, 0.4, 0.4]]))
    assert np.argsort(-scores[0]).tolist() == [1, 2, 0]


@given(st.integers(2, 8), st.integers(0, 1000), st.sampled_from(["u65", "u80", "f_beta"]))
def test_utility_rule_finds_the_best_of_all_subsets(c, seed, name):
    p = np.random.default_rng(seed).dirichlet(np.ones(c))
    gain = {
        "u65": lambda s: 1.6 / s - 0.6 / s**2,
        "u80": lambda s: 2.2 / s - 1.2 / s**2,
        "f_beta": lambda s: 2 / (1 + s),
    }[name]
    subsets = [list(s) for size in range(1, c + 1) for s in combinations(range(c), size)]
    best = max(subsets, key=lambda s: gain(len(s)) * p[s].sum())
    assert np.flatnonzero(class_scores(RULES[name], p[None])[0] > 0).tolist() == best


def test_draws_are_uniform_and_belong_to_their_row():
    p = np.random.default_rng(0).dirichlet(np.ones(3), 20_000)
    draws = Draws(1).of(p, None)
    assert np.abs(np.sort(draws) - np.linspace(0, 1, len(p))).max() < 0.015
    assert abs(np.corrcoef(draws, Draws(2).of(p, None))[0, 1]) < 0.03
    np.testing.assert_array_equal(Draws(1).of(p[::-1], None), draws[::-1])
    assert Draws(1).of(p[7:8], None) == draws[7]
    assert len(set(Draws(1).of(p[[0, 0, 0]], "aba"))) == 2


def test_set_metrics_worked_by_hand():
    sizes, covered = np.array([1, 2, 0, 3]), np.array([True, True, False, False])
    assert set_metrics(Sets(sizes, covered, np.array([0, 1, 1, 1]))) == pytest.approx(
        {
            "coverage": 0.5,
            "mean_size": 1.5,
            "empty": 0.25,
            "single": 0.25,
            "u65": 1.65 / 4,
            "u80": 1.8 / 4,
            "worst_class_coverage": 1 / 3,
        }
    )


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("horiuci", "Did you mean 'horiuchi'"),
        ("no_such_module.phi", "Cannot import"),
        (lambda p: p, r"must return .* shape \(1, 3\)"),
        (lambda p: p[:, 9], "failed with IndexError"),
        (lambda p: p[:, 1:] * np.nan, "NaN"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(rule, message):
    with pytest.raises(InputError, match=message):
        class_scores(resolve_rule(rule), P)
