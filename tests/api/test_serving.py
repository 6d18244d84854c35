"""A saved rule in service: names, one row at a time, logits, and few imports."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import setrules
from setrules.rules.recalibration.choice import METHODS
from setrules.rules.registry import built_in_rules

NAMES = ["owl", "cat", "ant", "bee"]


@pytest.fixture(scope="module")
def rows(sample):
    p, labels = sample(300)
    return pd.DataFrame(p, columns=NAMES), np.array(NAMES)[labels]


def test_names_come_likeliest_first(rows):
    rule = setrules.fit_rule(*rows, "lac", threshold=0.26)
    p = [[0.3, 0.1, 0.6, 0], [0.25] * 4, [0, 0.5, 0, 0.5]]
    assert rule.predict_classes(p) == [["ant", "owl"], [], ["cat", "bee"]]


@pytest.mark.parametrize("form", [list, np.array, dict, lambda row: row[::-1]])
def test_one_row_gets_the_set_that_it_gets_in_a_batch(rows, form):
    ids, sites = np.arange(300), np.arange(300) % 2
    rule = setrules.fit_rule(*rows, "raps", coverage=0.9, ids=ids, by=sites)
    masks, lists = (f(rows[0], ids, by=sites) for f in (rule.predict_set, rule.predict_classes))
    for i in range(20):
        row = form(rows[0].iloc[i])
        assert rule.predict_classes(row, i, by=i % 2) == lists[i]
        assert rule.predict_set(row, i, by=i % 2).tolist() == masks[i].tolist()


def test_a_row_that_lacks_a_class_is_refused(rows):
    with pytest.raises(setrules.InputError, match="no probability for the class 'ant', 'bee'"):
        setrules.fit_rule(*rows, coverage=0.9).predict_set({"owl": 0.5, "cat": 0.5})


def test_the_features_of_one_row_are_matched_by_name(rows):
    features = pd.DataFrame({"u": rows[1] == "owl", "v": rows[1] == "cat"}, dtype=float)
    rule = setrules.fit_rule(*rows, "local", mean_size=1.2, features=features)
    for form in (dict, pd.Series):
        assert rule.predict_classes([0.25] * 4, features=form({"v": 0, "u": 1})) == ["owl"]
    with pytest.raises(setrules.InputError, match="no value for the feature 'v'"):
        rule.predict_set([0.25] * 4, features={"u": 1})


def test_a_rule_remembers_that_it_takes_logits(rows, tmp_path):
    # The cut lies on one row's score, so the fit reads the logits as `fit --softmax` does.
    logits = np.log(rows[0][sorted(NAMES)].to_numpy()) + 3
    p = softmax(logits.astype(np.float32).astype(np.float64), axis=1)
    plain = setrules.fit_rule(p, rows[1], mean_size=1.501, classes=sorted(NAMES))
    fitted = setrules.fit_rule(
        logits, rows[1], mean_size=1.501, classes=sorted(NAMES), softmax=True
    )
    fitted.save(tmp_path / "rule.json")
    rule = setrules.load_rule(tmp_path / "rule.json")
    for given in (logits, logits.astype(np.float32)):
        np.testing.assert_array_equal(rule.predict_set(given), plain.predict_set(p))
    with pytest.raises(setrules.InputError, match="probabilities already"):
        rule.predict_set(p)
    with pytest.raises(setrules.InputError, match="nan"):
        rule.predict_set([np.inf, 0, 0, 0])


def test_one_row_of_logits_is_not_taken_for_rounded_probabilities(rows):
    rule = setrules.fit_rule(np.log(rows[0]), rows[1], "lac", threshold=0.1, softmax=True)
    assert rule.predict_set([0.9, 0.05, 0.04, 0.02]).all()


APPLY = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["scipy", "pandas", "sklearn", "pyarrow", "matplotlib"]))
import setrules
for path in Path().glob("*.json"):
    print(setrules.load_rule(path).predict_classes([0.4, 0.3, 0.2, 0.1], features=[0.0, 1.0]))
"""


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
def test_every_saved_rule_is_applied_without_scipy_pandas_or_scikit_learn(rows, tmp_path):
    features = np.random.default_rng(0).normal(size=(300, 2))
    for name, rule in built_in_rules().items():
        goal = {"coverage": 0.9} if rule.has_threshold else {}
        setrules.fit_rule(*rows, name, features=features, **goal).save(tmp_path / f"{name}.json")
    setrules.fit_limits(*rows, error=0.2).save(tmp_path / "limits.json")
    setrules.fit_triage(*rows, answer_error=0.4, list_error=0.4).save(tmp_path / "triage.json")
    for method in METHODS:
        fitted = setrules.fit_rule(*rows, coverage=0.9, recalibrate=method)
        fitted.save(tmp_path / f"{method}.json")
    done = subprocess.run(
        [sys.executable, "-c", APPLY], cwd=tmp_path, capture_output=True, text=True
    )
    assert len(done.stdout.splitlines()) == len(built_in_rules()) + 2 + len(METHODS), done.stderr
