import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from setrules.curves.bootstrap import Resamples, interval
from setrules.curves.exact import Curve
from setrules.rules.ranked import PhiRule
from setrules.rules.registry import resolve_rule
from setrules.rules.scorer import scorer
from tests.scoring import RULES, class_scores, labelled, score_rows

FIVE_ROWS = np.array(
    [(0.7, 0.2, 0.1), (0.5, 0.4, 0.1), (0.45, 0.3, 0.25), (0.6, 0.25, 0.15), (0.9, 0.06, 0.04)]
)
FIVE_LABELS = np.array([0, 1, 2, 1, 0])
PHI_RULES = [name for name, rule in RULES.items() if isinstance(rule, PhiRule)]
NESTED_RULES = [name for name, rule in RULES.items() if rule.has_threshold]


@st.composite
def rows_with_ties_and_zeros(draw):
    n, c = draw(st.integers(2, 25)), draw(st.integers(2, 6))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    counts = rng.multinomial(draw(st.sampled_from([2, 5, 1000])), np.ones(c) / c, size=n)
    labels = rng.integers(c, size=n)
    labels[0] = (counts[0].argmax() + 1) % c  # at least one error, so that areas are defined
    return counts / counts.sum(axis=1, keepdims=True), labels


def curve_of(name, probabilities, labels):
    return Curve(score_rows(resolve_rule(RULES.get(name, name)), probabilities, labels))


@given(rows_with_ties_and_zeros(), st.sampled_from(["ha", "lac"]), st.sampled_from("df"))
def test_skipping_the_sort_of_rows_changes_no_score(rows, name, precision):
    rule, rows = RULES[name], labelled(rows[0].astype(precision), rows[1])
    ranked, unranked = scorer(rule).outcome(rows).rows, scorer(rule).scored(rows)
    assert np.array_equal(np.sort(unranked.scores)[:, ::-1], ranked.scores)
    assert np.array_equal(unranked.true_scores, ranked.true_scores)
    assert np.array_equal(unranked.correct, ranked.correct)


@given(rows_with_ties_and_zeros(), st.sampled_from(PHI_RULES))
def test_exact_area_equals_a_sweep_of_equation_24(rows, name):
    probabilities, labels = rows
    c = probabilities.shape[1]
    order = [sorted(range(c), key=lambda j: -row[j]) for row in probabilities]
    phi = RULES[name].source(
        np.take_along_axis(probabilities, np.array(order), axis=1), **RULES[name].given
    )
    sizes, coverages = [], []
    for t in [*sorted(set(phi.ravel()), reverse=True), -1]:
        kept = [next((i + 1 for i in range(c - 1) if row[i] <= t), c) for row in phi]
        sizes.append(np.mean(kept))
        coverages.append(np.mean([y in o[:k] for y, o, k in zip(labels, order, kept, strict=True)]))
    gain = (np.array(coverages) - coverages[0]) / (1 - coverages[0])
    curve = curve_of(name, probabilities, labels)
    assert curve.nauc == pytest.approx(np.trapezoid(gain, sizes) / (c - 1))
    np.testing.assert_allclose(curve.coverage_at_size(sizes), coverages)


@given(rows_with_ties_and_zeros(), st.sampled_from(["lac", "aps_random", "raps", "saps"]))
def test_area_of_a_rule_with_empty_sets_starts_at_size_one(rows, name):
    probabilities, labels = rows
    n, c = probabilities.shape
    scores = class_scores(RULES[name], probabilities)
    sets = [scores > t for t in [*np.unique(scores)[::-1], -np.inf]]
    sizes = [s.sum() / n for s in sets]
    coverages = [s[np.arange(n), labels].mean() for s in sets]
    fine = np.arange(n, n * c + 1) / n
    accuracy = np.mean(probabilities.argmax(axis=1) == labels)
    gain = (np.interp(fine, sizes, coverages) - accuracy) / (1 - accuracy)
    expected = np.trapezoid(gain, fine) / (c - 1)
    assert curve_of(name, probabilities, labels).nauc == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "nauc", "nauc_threshold"),
    [
        ("cr", 43 / 60, 23 / 60),
        ("ha", 47 / 60, 3 / 10),
        ("horiuchi", 3 / 4, 4 / 5),
        ("lc", 47 / 60, 113 / 180),
    ],
)
def test_areas_of_five_rows(name, nauc, nauc_threshold):
    curve = curve_of(name, FIVE_ROWS, FIVE_LABELS)
    assert (curve.nauc, curve.nauc_threshold) == pytest.approx((nauc, nauc_threshold))


def test_the_grid_misses_breakpoints_below_its_step():
    probabilities = np.array([(0.999, 0.0009, 0.0001), (0.995, 0.004, 0.001), (0.55, 0.447, 0.003)])
    curve = curve_of("ha", probabilities, np.array([0, 1, 1]))
    assert (curve.nauc, curve.nauc_grid, curve.nauc_threshold) == pytest.approx(
        (5 / 6, 2 / 3, 0.2255)
    )


def test_equation_43_gives_full_marks_for_selecting_everything():
    curve = curve_of(lambda p: np.ones_like(p[:, 1:]), FIVE_ROWS, FIVE_LABELS)
    assert (curve.nauc_threshold, curve.nauc) == pytest.approx((1, 0.5))


def test_areas_are_undefined_without_errors():
    curve = curve_of("ha", FIVE_ROWS, np.zeros(5, dtype=int))
    assert np.isnan([curve.nauc, curve.nauc_grid, curve.nauc_threshold]).all()


def test_size_at_a_coverage_is_the_least_that_reaches_it():
    curve = curve_of("ha", FIVE_ROWS, FIVE_LABELS)
    np.testing.assert_allclose(curve.size_at_coverage([0.1, 0.4, 0.6, 1]), [1, 1, 1.2, 1.8])


@pytest.mark.parametrize("name", NESTED_RULES)
def test_float32_rows_of_two_classes_give_a_rising_curve(name):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([0.05, 0.05], 200).astype(np.float32)
    sizes, coverages = curve_of(name, probabilities, rng.integers(2, size=200)).points
    assert (np.diff(sizes) > 0).all() and (np.diff(coverages) >= 0).all()
    assert (sizes[-1], coverages[-1]) == (2, 1)


@pytest.mark.parametrize("name", NESTED_RULES)
@pytest.mark.parametrize(("n", "votes"), [(6, 4), (1500, 10), (1500, 10**6)])
def test_bootstrap_area_is_the_area_of_the_resampled_rows(name, n, votes):
    rng = np.random.default_rng(1)
    probabilities = rng.multinomial(votes, rng.dirichlet(np.full(4, 0.3), n)) / votes
    labels = rng.multinomial(1, 0.8 * probabilities + 0.05).argmax(axis=1)
    resamples = Resamples(n, replicates=4, seed=0)
    rows = score_rows(RULES[name], probabilities, labels)
    times_drawn = np.rint(n * resamples.means(np.eye(n)).T).astype(int)
    drawn = [np.repeat(np.arange(n), times) for times in times_drawn]
    expected = [curve_of(name, probabilities[i], labels[i]).nauc for i in drawn]
    np.testing.assert_allclose(resamples.areas(rows), expected, atol=1e-9)


def test_an_interval_ignores_undefined_replicates():
    samples = np.r_[np.arange(1, 202), np.nan]
    assert interval(samples) == pytest.approx((6, 196))
