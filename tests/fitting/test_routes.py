"""The guarantees as users meet them: the default seed, any ids, and a trip through a file."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import setrules
from setrules.fitting.threshold.cuts import Cut
from setrules.rules.precision import in_single_precision
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Rows
from setrules.rules.scorer import scorer

pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")

IDS = {
    "none": lambda n: None,
    "numbered": np.arange,
    "constant": lambda n: ["train/test split"] * n,
    "text": lambda n: [f"row {i}" for i in range(n)],
}


def through_csv(p):
    text = io.StringIO(pd.DataFrame(p).to_csv(index=False))
    return pd.read_csv(text, float_precision="round_trip").to_numpy()


ROUTES = {
    "float64": lambda p: p,
    "float32": lambda p: p.astype(np.float32),
    "float32, widened": lambda p: p.astype(np.float32).astype(np.float64),
    "float32, as text": lambda p: through_csv(p.astype(np.float32)),
}


def confident(rng, n, votes=0):
    p = softmax(rng.normal(0, 3 if votes else 60, (n, 4)), axis=1)
    labels = rng.multinomial(1, p).argmax(axis=1)
    return (rng.multinomial(votes, p) / votes if votes else p), labels


def coverages(fit, kind, votes, repeats, n=500):
    rng, ids = np.random.default_rng(0), IDS[kind]
    for _ in range(repeats):
        (p, labels), (new, new_labels) = confident(rng, n, votes), confident(rng, 1500, votes)
        yield fit(p, labels, ids(n)).predict_set(new, ids(1500))[np.arange(1500), new_labels].mean()


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize(
    ("rule", "votes", "options"),
    [("raps", 0, {}), ("aps_random", 5, {}), ("saps", 1, {}), ("ha", 5, {"break_ties": True})],
)
def test_the_coverage_holds_on_average(kind, rule, votes, options):
    def fit(p, labels, ids):
        return setrules.fit_rule(p, labels, rule, coverage=0.95, ids=ids, **options)

    found = np.fromiter(coverages(fit, kind, votes, 40), float)
    assert found.mean() >= 0.95 - 3 * found.std() / np.sqrt(40)


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("votes", [0, 5])
def test_the_coverage_holds_with_confidence(kind, votes):
    def fit(p, labels, ids):
        return setrules.fit_rule(p, labels, "raps", coverage=0.95, confidence=0.95, ids=ids)

    # 5% may fall short, and the noise of 1,500 new rows brings that to about 9%.
    assert sum(found < 0.95 for found in coverages(fit, kind, votes, 40)) <= 8


@pytest.mark.parametrize("kind", IDS)
def test_a_certified_error_holds(kind):
    def fit(p, labels, ids):
        return setrules.fit_limits(p, labels, error=0.03, ids=ids)

    assert sum(found < 0.97 for found in coverages(fit, kind, 5, 40)) <= 8


@pytest.mark.parametrize("votes", [5, 7, 17, 100])
@pytest.mark.parametrize(
    "goal",
    [
        {"rule": "lac", "coverage": 0.9},
        {"rule": "cr", "coverage": 0.9, "per_class": True},
        {"rule": "chow", "mean_size": 2.0},
        {"rule": "horiuchi", "coverage": 0.9, "break_ties": True},
        {"rule": "raps", "coverage": 0.9},
        {"rule": "ha", "threshold": 0.2},
        {"error": 0.1},
    ],
    ids=str,
)
def test_every_pair_of_routes_gives_the_same_sets(sample, tmp_path, votes, goal):
    true, labels = sample(400)
    p = np.random.default_rng(1).multinomial(votes, true) / votes
    fit = setrules.fit_rule if "rule" in goal else setrules.fit_limits
    routes, sets = [route(p) for route in ROUTES.values()], []
    for old in routes:
        fit(old[:200], labels[:200], ids=range(200), **goal).save(tmp_path / "rule.json")
        rule = setrules.load_rule(tmp_path / "rule.json")
        sets += [rule.predict_set(new[200:], np.arange(200.0)) for new in routes]
    assert (np.array(sets) == sets[0]).all()


@pytest.mark.parametrize("rule", ["lac", "chow", "cr"])
def test_a_bare_threshold_keeps_its_tie_by_any_route(sample, rule):
    true, labels = sample(400)
    p = np.random.default_rng(1).multinomial(5, true) / 5
    routes = [route(p) for route in ROUTES.values()]
    thresholds = [setrules.threshold_for_coverage(old, labels, 0.8, rule) for old in routes]
    sets = np.array([setrules.predict_set(new, t, rule) for t in thresholds for new in routes])
    assert (sets == sets[0]).all()
    assert sets[0][np.arange(400), labels].mean() >= 0.8


@pytest.mark.parametrize("rule", ["lac", "ha", "cr"])
def test_the_best_tradeoff_keeps_its_tie_by_any_route(sample, rule):
    true, labels = sample(400)
    p = np.random.default_rng(1).multinomial(5, true) / 5
    threshold = setrules.threshold_for_tradeoff(p.astype(np.float32), labels, rule)
    sets = np.array([setrules.predict_set(route(p), threshold, rule) for route in ROUTES.values()])
    assert (sets == sets[0]).all()


@pytest.mark.parametrize("votes", [3, 7, 150, 1000])
def test_vote_shares_keep_their_exact_value(sample, votes):
    true, labels = sample(400)
    p = np.random.default_rng(1).multinomial(votes, true) / votes
    cut = setrules.fit_rule(p.astype(np.float32), labels, "lac", coverage=0.7).threshold
    assert np.nextafter(cut, 1) == np.sort(p[np.arange(400), labels])[400 - 281]


def test_ties_elsewhere_do_not_blur_what_float32_cannot_hold():
    tiny = np.geomspace(1e-300, 1e-60, 90)
    p = np.r_[np.full((9, 2), 0.5), np.c_[1 - tiny, tiny]]
    rule = setrules.fit_rule(p, np.ones(99, int), "lac", coverage=0.9)
    assert np.nextafter(rule.threshold, 1) == tiny[9]


def test_the_draws_depend_on_the_calibration_rows_but_not_on_their_order_or_spelling(sample):
    p, labels = sample(200)

    def sets(rows, ids):
        rule = setrules.fit_rule(p[rows], labels[rows], "raps", threshold=0.3, ids=ids)
        return rule.predict_set(p, ids=range(200))

    rows = np.arange(100)
    for same in (sets(rows[::-1], rows[::-1]), sets(rows, rows * 1.0), sets(rows, map(str, rows))):
        np.testing.assert_array_equal(same, sets(rows, rows))
    assert (sets(rows + 100, rows) != sets(rows, rows)).any()


def test_single_precision_gives_each_share_and_short_decimal_its_exact_value():
    for denominator in (3_603_600, 1_000_000):
        exact = (np.arange(denominator + 1) / denominator)[:, None]
        single = exact.astype(np.float32)
        read = in_single_precision(single)
        assert np.array_equal(read.astype(np.float32), single)
        # Where a share and a decimal are one number in float32, the decimal wins.
        assert np.array_equal(read[read != exact], read[read != exact].round(6))
    assert np.array_equal(read, exact)


@pytest.mark.parametrize("votes", [0, 5])
@pytest.mark.parametrize("name", ["lac", "ha", "raps", "topk", "horiuchi"])
def test_sets_of_float32_rows_are_those_of_the_whole_table_of_scores(name, votes):
    rng, rule = np.random.default_rng(0), resolve_rule(name)
    p = confident(rng, 200, votes)[0].astype(np.float32)
    scores = rule.scores(Rows(in_single_precision(p)))
    for shape, kept in itertools.product([(), (4,), (200, 1), (200, 4)], [0, 1]):
        for values in (
            scores.ravel(),
            np.nextafter(scores.ravel().clip(-9, 9), 0),
            [-np.inf, np.inf, 1e300],
        ):
            t = rng.choice(values, shape)
            sets = scorer(rule).selected(Rows(p, rounding_deferred=True), Cut(t, kept).lowest())
            assert np.array_equal(sets, scores >= t if kept else scores > t)
