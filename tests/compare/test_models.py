"""Several models on the same rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import setrules
from setrules import InputError
from setrules.compare.best import Entrant, best_model, by_size
from setrules.compare.comparison import Comparison
from setrules.compare.measurer import Measurer
from setrules.compare.sizes import SizeAtCoverage, size_at_coverage
from setrules.fitting.threshold.target import Target
from setrules.rules.rows import LabelledRows
from setrules.rules.scorer import scorer
from tests.scoring import RULES


def models(noises, n=500, seed=0, copies=1):
    """Posteriors from the true logits and noise, with each row repeated, and the labels."""
    rng = np.random.default_rng(seed)
    logits = 2.5 * rng.normal(size=(n, 6))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    tables = (softmax(logits + x * rng.normal(size=logits.shape), axis=1) for x in noises)
    return [np.repeat(p, copies, axis=0) for p in tables], np.repeat(labels, copies)


def compared(tables, labels, **options):
    return setrules.compare_rules(tables, labels, ["ha", "saps"], replicates=200, **options)


def test_the_better_model_wins_and_each_keeps_its_own_result():
    (good, poor), labels = models([0.2, 2])
    result = compared({"poor": poor, "good": good}, labels)
    best = result["best_model"]
    assert (best["name"], best["significant"], best["coverage"]) == ("good", True, 0.95)
    assert best["p"] < 0.05
    assert result["models"]["good"] == compared(good, labels, coverages=0.95)
    assert best["standings"]["good"]["rule"] == result["models"]["good"]["best"]["rule"]


def test_a_model_is_equivalent_to_itself_with_its_columns_in_another_order():
    (p,), labels = models([1])
    frame = pd.DataFrame(p, columns=list("abcdef"))
    best = compared({"a": frame, "b": frame.iloc[:, ::-1]}, frame.columns[labels])["best_model"]
    assert (best["significant"], best["p"], best["equivalent"]) == (False, 1, ["b"])


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda x: x[:-1], "Model b: its probabilities have shape"),
        (lambda x: x.rename(columns={0: 9}), "classes differ: a has '0'"),
        (lambda x: x[::-1], "different orders"),
        (lambda x: x * 7, "Model b: "),
    ],
)
def test_tables_that_do_not_match_are_refused(change, cause):
    (p,), labels = models([1], n=30)
    with pytest.raises(InputError, match=cause):
        compared({"a": pd.DataFrame(p), "b": change(pd.DataFrame(p))}, labels)


@pytest.mark.parametrize("copies", [1, 3])
def test_equal_models_are_seldom_told_apart(copies):
    """With one rule each this is also the test between two equally good rules."""
    goal, trials, declared = Target(coverage=0.9), 200, 0
    groups = np.arange(200 * copies) // copies if copies > 1 else None
    for seed in range(trials):
        tables, labels = models([0.7, 0.7], 200, seed, copies)
        both = [LabelledRows(p, labels=labels, classes=(*range(6),), groups=groups) for p in tables]
        sizes = [size_at_coverage(scorer(RULES["ha"]).outcome(rows), rows, goal) for rows in both]
        measurer = Measurer(rows=both[0], seed=seed)
        shared = Comparison(rules=[], measurer=measurer, replicates=200, margin=0)
        values, replicates = shared.size_replicates(sizes)
        entrants = {name: Entrant(values[[k]], replicates[[k]]) for k, name in enumerate("ab")}
        declared += best_model(entrants, shared.size_criterion(goal, sizes))[0]["significant"]
    assert 0 < declared / trials <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


def test_more_rules_to_pick_from_do_not_make_a_model_better():
    rng, trials = np.random.default_rng(0), 200
    criterion = by_size(0.9, 0, [SizeAtCoverage(1, np.zeros(0), 99, 99)], "rows")
    declared = 0
    for values in rng.normal(size=(trials, 11)):
        replicates = values[:, None] + rng.normal(size=(11, 200))
        entrants = {
            "one": Entrant(values[:1], replicates[:1]),
            "ten": Entrant(values[1:], replicates[1:]),
        }
        declared += best_model(entrants, criterion)[0]["significant"]
    assert declared / trials <= 0.05
