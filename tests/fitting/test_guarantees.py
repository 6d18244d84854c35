import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

from setrules.base.errors import InputError, InputWarning
from setrules.fitting.strata import Strata
from setrules.fitting.threshold.certificate import (
    TooFewRows,
    TrueScores,
    conformal_cut,
    cut_rank,
    require_rows,
    rows_needed,
    stratified_cut,
    warn_of_short_strata,
)
from setrules.fitting.threshold.surprises import warn_of_large_tie
from setrules.rules.rows import LabelledRows
from tests.scoring import RULES, class_scores

NESTED = [name for name, rule in RULES.items() if rule.has_threshold]
POPULATION, CLASSES, TRIALS = 6000, 4, 300


@cache
def population(kind):
    """Posteriors that are too confident; naive Bayes on many copies of a feature underflows."""
    rng = np.random.default_rng(1)
    labels = rng.choice(CLASSES, POPULATION, p=[0.4, 0.3, 0.2, 0.1])
    features = np.eye(CLASSES)[labels] + rng.normal(size=(POPULATION, CLASSES))
    p = softmax({"smooth": 2, "naive": 500}[kind] * features, axis=1)
    return p, labels, rng.random(POPULATION), rng.random(POPULATION)


def per_class_cut(scores, labels, classes, level, tie_draws=None):
    rows = LabelledRows(np.empty((len(labels), 0)), labels=labels, classes=tuple(classes))
    strata = Strata(rows, per_class=True)
    cut = stratified_cut(TrueScores(scores, tie_draws), strata, level)
    warn_of_short_strata(strata, level, None, cut.mixes_ranks)
    return cut


def true_scores(rule, kind):
    p, labels, ids, _ = population(kind)
    return class_scores(RULES[rule], p, ids)[np.arange(POPULATION), labels]


def coverages(rule, kind, n, level, confidence=None, break_ties=False):
    """The exact coverage on the population of the cut from each of many samples of n rows."""
    scores, ties = true_scores(rule, kind), population(kind)[3]
    results = []
    for rows in np.random.default_rng(2).integers(POPULATION, size=(TRIALS, n)):
        cut = conformal_cut(
            TrueScores(scores[rows], ties[rows] if break_ties else None), level, confidence
        )
        results.append(cut.keeps(scores[:, None], ties).mean())
    return np.array(results)


def margin(samples):
    """Three standard errors, and the one row by which a finite population rounds a level."""
    return 3 * np.std(samples) / np.sqrt(len(samples)) + 1 / POPULATION


def test_of_39_scores_at_90_percent_the_cut_is_the_36th():
    assert conformal_cut(TrueScores(-np.arange(1.0, 40)), 0.9).threshold == -36


@pytest.mark.parametrize("percent", [7, 28, 55, 70, 90, 95, 99])
def test_the_rank_has_no_rounding_error(percent):
    for level in (percent / 100, 1 - (100 - percent) / 100, np.float32(percent / 100)):
        for n in (9, 19, 24, 99, 199, 999, 1000):
            assert cut_rank(n, level) == -(-(n + 1) * percent // 100)


@pytest.mark.parametrize("n, level, confidence", [(59, 95, 95), (200, 90, 95), (50, 80, 30)])
def test_the_rank_with_confidence_is_the_least_that_meets_the_binomial_bound(n, level, confidence):
    q, k = Fraction(level, 100), cut_rank(n, level / 100, confidence / 100)
    terms = [math.comb(n, i) * q**i * (1 - q) ** (n - i) for i in range(k)]
    assert sum(terms[:-1]) < Fraction(confidence, 100) <= sum(terms)


@pytest.mark.parametrize(
    "level, confidence, needed", [(0.9, None, 9), (0.99, None, 99), (0.95, 0.95, 59)]
)
def test_too_few_rows_says_how_many_are_needed(level, confidence, needed):
    assert rows_needed(level, confidence) == needed
    assert conformal_cut(TrueScores(np.arange(float(needed))), level, confidence).threshold == 0
    with pytest.raises(TooFewRows, match=f"at least {needed} calibration rows"):
        require_rows(TrueScores(np.arange(needed - 1.0)), level, confidence)


@pytest.mark.parametrize("level", [0, 1, -0.1, 90, np.nan])
def test_a_level_outside_the_unit_interval_is_refused(level):
    with pytest.raises(InputError, match="above 0 and below 1"):
        require_rows(TrueScores(np.arange(100.0)), level, None)


@pytest.mark.parametrize("rule", NESTED)
def test_coverage_holds_and_is_tight_without_ties(rule):
    found = coverages(rule, "smooth", 99, 0.9)
    assert found.mean() >= 0.9 - margin(found)
    if rule == "topk":  # its scores are all ties
        found = coverages(rule, "smooth", 99, 0.9, break_ties=True)
    assert found.mean() == pytest.approx(0.9, abs=margin(found))


@pytest.mark.parametrize("rule", NESTED)
def test_coverage_holds_at_99_percent_on_exact_zeros_and_random_ties_make_it_tight(rule):
    assert (true_scores("lac", "naive") == 0).mean() > 0.08
    kept = coverages(rule, "naive", 299, 0.99)
    assert kept.mean() >= 0.99 - margin(kept)
    broken = coverages(rule, "naive", 299, 0.99, break_ties=True)
    assert broken.mean() == pytest.approx(0.99, abs=margin(broken))


@pytest.mark.parametrize("rule", NESTED)
def test_the_binomial_bound_fails_about_as_often_as_it_may(rule):
    failed = coverages(rule, "smooth", 500, 0.9, confidence=0.8, break_ties=True) < 0.9
    assert 0.1 < failed.mean() <= 0.2 + margin(failed)


@pytest.mark.parametrize("rule", NESTED)
def test_coverage_holds_and_is_tight_in_each_class(rule):
    scores, (_, labels, _, ties) = true_scores(rule, "smooth"), population("smooth")
    found = []
    for rows in np.random.default_rng(3).integers(POPULATION, size=(100, 1000)):
        cut = per_class_cut(scores[rows], labels[rows], "abcd", 0.9, tie_draws=ties[rows])
        threshold, share = cut.threshold[labels], cut.ties_kept[labels]
        covered = (scores > threshold) | ((scores == threshold) & (ties <= share))
        found.append(np.bincount(labels, covered) / np.bincount(labels))
    for own in np.transpose(found):
        assert 0.9 - margin(own) <= own.mean() <= 0.91 + margin(own)


def test_a_forced_top_class_survives_random_ties():
    cut = conformal_cut(TrueScores(np.full(50, np.inf), np.linspace(0.01, 0.99, 50)), 0.5)
    assert cut.keeps(np.array([[np.inf, 0.4]]), np.array([0.999])).tolist() == [[True, False]]


def test_a_class_with_too_few_rows_is_in_every_set_and_named():
    labels = np.repeat([0, 2], [20, 3])
    with pytest.warns(InputWarning, match="at least 9 rows .* 'cat' has 0, 'ant' has 3"):
        cut = per_class_cut(np.full(23, 0.5), labels, ["owl", "cat", "ant"], 0.9)
    assert cut.keeps(np.zeros((1, 3))).tolist() == [[False, True, True]]


@pytest.mark.filterwarnings("error")
def test_only_a_large_tie_warns():
    def check(kind, ties):
        scores = population(kind)[0]
        cut = conformal_cut(TrueScores(true_scores("lac", kind), ties), 0.99)
        warn_of_large_tie(cut, scores, ties)

    check("smooth", None)
    check("naive", population("naive")[3])
    with pytest.warns(InputWarning, match="large tie.*--break-ties"):
        check("naive", None)
    with pytest.warns(InputWarning, match="give each row an id"):
        check("naive", np.full(POPULATION, 0.5))
