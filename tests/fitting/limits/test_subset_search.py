import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from setrules.fitting.limits.subsets import Prices, break_ties
from setrules.parzen.problem import subsets


@st.composite
def priced_rows(draw):
    classes = draw(st.integers(2, 8))
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    probabilities = rng.dirichlet(np.ones(classes), 25)
    weights = np.exp(rng.normal(draw(st.sampled_from([0, 2, 4])), 1, classes))
    if draw(st.booleans()):  # ties and exact zeros
        probabilities, weights = rng.multinomial(4, probabilities) / 4, np.ceil(weights)
    price = draw(st.sampled_from([0.0, 0.3, 2.0, 30.0, 1e4]))
    return probabilities, Prices(weights, price, draw(st.integers(2, classes)))


def lagrangian(sets, probabilities, prices):
    sizes = sets.sum(axis=-1)
    missed = (~sets * probabilities * prices.weights).sum(axis=-1)
    return sizes + prices.rejection_price * (sizes >= prices.rejection_size) + missed


@given(priced_rows())
def test_the_search_equals_brute_force(case):
    probabilities, prices = case
    options = subsets(probabilities.shape[1])
    cheapest = lagrangian(options, probabilities[:, None], prices).min(axis=1)
    sets = prices.sets(probabilities)
    assert sets.any(axis=1).all()
    np.testing.assert_allclose(lagrangian(sets, probabilities, prices), cheapest, rtol=1e-12)


@given(priced_rows())
def test_a_class_enters_exactly_at_its_entry_gain(case):
    probabilities, prices = case
    probabilities = break_ties(probabilities + 0.01, np.linspace(0.1, 0.9, 25) ** 0.5)
    entry = prices.entry_gains(probabilities)
    for column, weight in enumerate(prices.weights):
        for factor in (1 - 1e-9, 1 + 1e-9):
            moved = probabilities.copy()
            moved[:, column] = factor * entry[:, column] / weight
            assert (prices.sets(moved)[:, column] == (factor > 1)).all()


@given(priced_rows())
def test_no_set_exceeds_the_largest_size(case):
    probabilities, prices = case
    # The rows that select most spread their mass in inverse proportion to the largest weights.
    ranks = np.argsort(np.argsort(-prices.weights))
    worst = (ranks <= np.arange(len(ranks))[:, None]) / prices.weights
    rows = np.vstack([probabilities, worst])
    sets = prices.sets(break_ties(rows, np.full(len(rows), 0.37)))
    assert sets.sum(axis=1).max() <= prices.largest_size()


def test_breaking_ties_keeps_the_order_of_tiny_posteriors():
    untied = break_ties(np.array([[1, 1e-200, 2e-200, 0, 0]]), np.array([0.123]))[0]
    assert untied[0] > untied[2] > untied[1] > max(untied[3:])
    assert 0 < min(untied[3:]) < max(untied[3:])
