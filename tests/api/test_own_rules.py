"""A user's rule that is a class, through the public functions."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

import setrules
from setrules import InputError, SetClassifier
from setrules.rules.state import decoded, encoded

X, Y = make_classification(900, 6, n_informative=4, n_classes=3, random_state=0)
P = GaussianNB().fit(X[:300], Y[:300]).predict_proba(X)


class Plain:
    def fit(self, probabilities, labels):
        return self

    def scores(self, probabilities):
        return probabilities


class Wary(Plain):
    """Fails on a row that it has learned from. The first feature tells the rows apart."""

    def fit(self, probabilities, labels, features):
        self.seen_ = features[:, 0]
        return self

    def scores(self, probabilities, features):
        assert len(self.seen_) and not np.isin(features[:, 0], self.seen_).any()
        return probabilities


class Peeking(Plain):
    def scores(self, probabilities, features):
        return np.eye(3)[features[:, -1].astype(int)] + probabilities / 2


class Shifted(Plain):
    def __init__(self, power=1.0, mode="add"):
        self.power, self.mode = power, mode

    def fit(self, probabilities, labels):
        probabilities[:] = 0  # its own copy
        self.shift_ = {"by class": np.bincount(labels).astype(np.float32), 3: (np.inf, None)}
        return self

    def scores(self, probabilities):
        return probabilities + self.shift_["by class"] ** self.power / 1000


class Forgetful(Plain):
    def fit(self, probabilities, labels):
        self.counts = np.bincount(labels)

    def scores(self, probabilities):
        return probabilities / getattr(self, "counts", 1)


class WithModel(Plain):
    def fit(self, probabilities, labels):
        self.model_ = GaussianNB().fit(probabilities, labels)


def test_no_caller_scores_a_rule_on_the_rows_that_fitted_it(tmp_path):
    rule = Wary()
    for goal in ({"coverage": 0.9}, {"threshold": 0.1}, {"best_tradeoff": True}):
        fitted = setrules.fit_rule(P, Y, rule, features=X, **goal)
        assert fitted.expected["rows"] == 600
    fitted.save(tmp_path / "rule.json")
    setrules.compare_rules(P, Y, [rule], features=X, coverages=0.9, replicates=100)
    SetClassifier(GaussianNB(), rule).fit(X[:600], Y[:600]).predict_set(X[600:])
    SetClassifier(FrozenEstimator(GaussianNB().fit(X[:99], Y[:99])), rule).fit(X[99:], Y[99:])
    assert not vars(rule)


def test_a_class_that_returns_the_posteriors_is_measured_as_lac_is():
    rules = setrules.compare_rules(P, Y, ["lac", Plain], replicates=100)["rules"]
    for key in ("nauc", "nauc_grid", "nauc_interval", "coverage_at_size", "at_mean_size"):
        assert rules["Plain"][key] == rules["lac"][key]


def test_a_rule_that_mends_errors_is_measured_from_the_classifiers_accuracy():
    result = setrules.compare_rules(P, Y, [Peeking()], features=np.c_[X, Y], replicates=100)
    assert result["accuracy"] == np.mean(P.argmax(axis=1) == Y) < 1
    assert result["rules"]["Peeking"]["nauc"] == 1


def test_keep_top_keeps_the_classifiers_likeliest_class():
    rule = setrules.fit_rule(P, Y, Peeking, threshold=1, keep_top=True, features=np.c_[X, Y])
    expected = np.eye(3, dtype=bool)[Y] | np.eye(3, dtype=bool)[P.argmax(axis=1)]
    np.testing.assert_array_equal(rule.predict_set(P, features=np.c_[X, Y]), expected)


@pytest.mark.parametrize(
    "rule, parameters", [(Shifted(0.5, "other"), None), (Shifted, {"power": 2}), ("local", None)]
)
def test_the_state_goes_through_json_and_gives_the_same_sets(rule, parameters, tmp_path):
    frame, before = pd.DataFrame(X, columns=list("abcdef")), P.copy()
    fitted = setrules.fit_rule(P, Y, rule, coverage=0.9, parameters=parameters, features=frame)
    fitted.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json", allow_import=True)
    assert loaded.parameters == fitted.parameters
    sets = loaded.predict_set(P, features=frame[list("fedcba")])
    np.testing.assert_array_equal(sets, fitted.predict_set(P, features=X))
    np.testing.assert_array_equal(P, before)


def test_state_keeps_its_types():
    values = [np.float32(0.1), np.array([[np.nan, -np.inf]]), np.array(["a"]), {(1, "b"): {2}}, []]
    assert repr(decoded(json.loads(json.dumps(encoded(values, "x"), allow_nan=False)))) == repr(
        values
    )


@pytest.mark.parametrize(
    "rule, cause", [(Forgetful, "Forgetful cannot be saved.*underscore"), (WithModel, "model_")]
)
def test_a_state_that_would_be_lost_is_not_saved(rule, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        setrules.fit_rule(P, Y, rule, coverage=0.9).save(tmp_path / "rule.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "members, cause",
    [
        ({"fit": lambda self, p, y: 1 / 0}, "failed with ZeroDivisionError"),
        ({"fit": lambda self, p, y: sys.exit(0)}, "failed with SystemExit"),
        ({"fit": lambda self, p: self}, "failed with TypeError"),
        ({"scores": None}, "has no method scores"),
        ({"scores": lambda self, p: p[:, 1:]}, r"returned shape \(\d+, 2\)"),
        ({"scores": lambda self, p: None}, r"returned shape \(\)"),
        ({"scores": lambda self, p: p * np.nan}, "returned NaN"),
        ({"scores": lambda self, p, features: p}, "needs each row's features"),
    ],
)
def test_a_faulty_rule_is_named(members, cause):
    faulty = type("Faulty", (Plain,), members)
    with pytest.raises(InputError, match=f"Faulty {cause}"):
        setrules.fit_rule(P, Y, faulty, coverage=0.9)
    with pytest.raises(InputError, match=f"Faulty {cause}"):
        setrules.compare_rules(P, Y, [faulty])


def test_one_rule_is_compared_at_several_values():
    arguments = {"parameters": {"penalty": [0, 0.1], "free_classes": 1}, "replicates": 100}
    rules = setrules.compare_rules(P, Y, ["ha", "raps"], **arguments)["rules"]
    assert list(rules) == ["ha", "raps(penalty=0)", "raps(penalty=0.1)"]
    strong = setrules.curve(P, Y, "raps", parameters={"penalty": 0.1, "free_classes": 1})
    assert rules["raps(penalty=0.1)"]["nauc"] == strong.nauc != rules["raps(penalty=0)"]["nauc"]
