import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import setrules
from setrules import InputError


def biased(p):
    p = p**2 * np.geomspace(8, 1, p.shape[1])
    return p / p.sum(axis=1, keepdims=True)


class Memoriser:
    """Knows the true class of each row that it has seen, and so must not score those for a cut."""

    def fit(self, probabilities, labels):
        self.seen_ = dict(zip(probabilities[:, 0].tolist(), labels.tolist(), strict=True))

    def scores(self, probabilities):
        known = np.array([self.seen_.get(x, -1) for x in probabilities[:, 0].tolist()])
        return probabilities + (known[:, None] == np.arange(probabilities.shape[1]))


@pytest.mark.parametrize(
    "rule, recalibrate",
    [("ha", None), ("pe", "none"), ("raps_tuned", "temperature"), (Memoriser, "none")],
)
def test_the_coverage_is_about_the_level(sample, rule, recalibrate):
    new, truth = sample(2000, 6, seed=999)
    found = []
    for seed in range(25):
        p, labels = sample(200, 6, seed=seed)
        options = {"coverage": 0.9, "cross_fit": True, "recalibrate": recalibrate}
        sets = setrules.fit_rule(biased(p), labels, rule, **options).predict_set(biased(new))
        found.append(sets[np.arange(2000), truth].mean())
    assert np.mean(found) == pytest.approx(0.9, abs=0.02)


def test_all_rows_set_the_cut_and_the_saved_rule_says_that_it_has_no_proof(sample, tmp_path):
    p, labels = sample(600, 6)
    fitted = setrules.fit_rule(biased(p), labels, coverage=0.9, cross_fit=True)
    fitted.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json")
    assert loaded.recalibration != "none" and loaded.goal["cross_fit"]
    assert "about 90%" in loaded.guarantee and "no proof" in loaded.guarantee
    assert "at least" not in loaded.guarantee
    assert loaded.expected["rows"] == 600
    assert loaded.expected["coverage"] == pytest.approx(0.9 + 0.5 / 601, abs=1 / 600)
    np.testing.assert_array_equal(loaded.predict_set(p), fitted.predict_set(p))


def test_compare_and_the_estimator_cross_fit_too(sample):
    p, labels = sample(500, 6)
    result = setrules.compare_rules(biased(p), labels, ["ha"], coverages=0.9, cross_fit=True)
    assert result["cross_fit"]
    assert result["rules"]["ha"]["calibrated"][0]["coverage"] == pytest.approx(0.9, abs=0.03)
    model = setrules.SetClassifier(GaussianNB(), cross_fit=True).fit(*load_digits(return_X_y=True))
    assert "no proof" in model.rule_.guarantee


def test_it_is_refused_with_a_confidence(sample):
    with pytest.raises(InputError, match="cannot give a confidence"):
        setrules.fit_rule(*sample(200), coverage=0.9, confidence=0.9, cross_fit=True)


@pytest.mark.parametrize("level", [0.85, 0.95])
def test_a_cut_within_a_large_tie_holds(level):
    rng = np.random.default_rng(0)

    def rows(n):
        tops = rng.integers(3, size=n)
        labels = np.where(rng.random(n) < 0.8, tops, (tops + rng.integers(1, 3, n)) % 3)
        return 0.05 + 0.85 * np.eye(3)[tops], labels

    new, truth = rows(2000)
    for _ in range(8):
        options = {"recalibrate": "temperature", "cross_fit": True, "ids": range(1000)}
        sets = setrules.fit_rule(*rows(1000), coverage=level, **options).predict_set(
            new, range(2000)
        )
        assert sets[np.arange(2000), truth].mean() == pytest.approx(level, abs=0.035)


def test_a_rule_whose_scale_moves_with_its_fit_keeps_the_level():
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        labels = rng.choice(3, 2300, p=[0.8, 0.15, 0.05])
        p = softmax(9 * np.eye(3)[labels] + rng.normal(size=(2300, 3)), axis=1)
        options = {"coverage": 0.9, "cross_fit": True, "recalibrate": "none"}
        rule = setrules.fit_rule(p[:300], labels[:300], "prevalence", **options)
        found.append(rule.predict_set(p[300:])[np.arange(2000), labels[300:]].mean())
    assert np.mean(found) == pytest.approx(0.9, abs=0.03)
