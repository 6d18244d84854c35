import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from setrules.base.errors import InputError
from setrules.rules import neighbours
from setrules.rules.neighbours import nearest, nearest_by_mahalanobis

# Few dimensions take the tree, and many take the matrix products.
DIMENSIONS = [3, 20]


def brute_force(queries, references, k):
    distances = cdist(queries, references)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(distances, indices, axis=1)


@given(st.integers(0, 99), st.sampled_from([1, 2, 12, 13, 40]), st.integers(1, 400), st.data())
def test_scaled_lattices_give_the_order_of_exact_arithmetic(seed, d, m, data):
    k = data.draw(st.integers(1, min(m, 9)))
    queries, references = np.split(np.random.default_rng(seed).integers(0, 3, (30 + m, d)), [30])
    expected, lengths = brute_force(queries, references, k)
    indices, distances = nearest(queries / 7.5 - 0.9, references / 7.5 - 0.9, k)
    assert indices.dtype == np.int32
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_allclose(distances, lengths / 7.5, atol=1e-12)


@pytest.mark.parametrize("d", DIMENSIONS)
@pytest.mark.parametrize("k", [1, 7])
def test_gaps_too_fine_for_float32_and_wild_rows_are_resolved_in_any_blocks(d, k, monkeypatch):
    monkeypatch.setattr(neighbours, "_PRODUCT_CELLS", 5000)
    monkeypatch.setattr(neighbours, "_BLOCK_PAIRS", 100)
    random = np.random.default_rng(0)
    rows = np.eye(d)[random.integers(0, 3, 700)] + random.normal(scale=1e-5, size=(700, d))
    queries, references = np.r_[rows[:99], 1e3 * random.normal(size=(1, d))], rows[99:]
    expected, _ = brute_force(queries, references, k)
    np.testing.assert_array_equal(nearest(queries, references, k)[0], expected)


@pytest.mark.parametrize("d", DIMENSIONS)
def test_posteriors_that_differ_by_noise_tie(d):
    random = np.random.default_rng(1)
    references = np.eye(d)[np.arange(3000) % 2] + 10 ** random.uniform(-40, -14, (3000, d))
    indices, _ = nearest(references[-2:], references, 3)
    assert indices.tolist() == [[0, 2, 4], [1, 3, 5]]


def test_mahalanobis_uses_the_pseudo_inverse_of_a_singular_covariance():
    random = np.random.default_rng(2)
    references = random.normal(size=(200, 3)) @ random.normal(size=(3, 5))
    queries = random.normal(size=(50, 5))
    inverse = np.linalg.pinv(np.cov(references.T), rtol=1e-10)
    expected = cdist(queries, references, "mahalanobis", VI=inverse).argmin(axis=1)
    np.testing.assert_array_equal(nearest_by_mahalanobis(queries, references), expected)


@pytest.mark.parametrize("d", DIMENSIONS)
def test_equal_references_and_no_queries_are_no_trouble(d):
    assert nearest(np.ones((1, d)), np.zeros((4, d)), 4)[0].tolist() == [[0, 1, 2, 3]]
    assert nearest(np.ones((0, d)), np.zeros((4, d)), 2)[0].shape == (0, 2)
    assert nearest_by_mahalanobis(np.ones((1, d)), np.zeros((4, d))).tolist() == [0]


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(InputError, match="3 neighbours among 2 rows"):
        nearest(np.ones((1, 2)), np.ones((2, 2)), 3)


@pytest.mark.parametrize("d", DIMENSIONS)
def test_rows_searched_among_themselves_get_what_a_full_search_gives(d):
    random = np.random.default_rng(0)
    noise = random.normal(size=(300, d)) * random.choice([0, 1e-13, 1e-12, 1], size=(300, 1))
    rows = np.eye(d)[random.integers(0, 3, 300)] + noise
    own, searched = nearest(rows, rows, 1), nearest(np.r_[rows, rows[:1]], rows, 1)
    assert 0 < np.mean(own[0][:, 0] == np.arange(300)) < 1
    for quick, full in zip(own, searched, strict=True):
        np.testing.assert_array_equal(quick, full[:-1])
