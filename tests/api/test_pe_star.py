"""PE* on new rows."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import setrules
from setrules.compare.folds import by_folds
from setrules.curves.points import REFINED_THRESHOLDS, PointCurve
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import Fold, LabelledRows

X, Y = make_classification(2400, 6, n_informative=5, n_redundant=0, n_classes=4, random_state=0)
OLD, NEW = slice(1200), slice(1200, None)


@pytest.mark.parametrize("infeasible", ["cover", "lowest"])
@pytest.mark.parametrize("neighbours", ["features", "posteriors", "mahalanobis"])
def test_scores_give_the_sets_that_the_pipeline_measures(neighbours, infeasible):
    p = GaussianNB().fit(X, Y).predict_proba(X)
    rows = LabelledRows(p, features=X, labels=Y, classes=(0, 1, 2, 3))
    training, new = rows.take(OLD), rows.take(slice(1200, 1400))
    rule = resolve_rule("pe_star", {"neighbours": neighbours, "infeasible": infeasible})
    grid, fitted = REFINED_THRESHOLDS, rule.fit(training)
    sizes = by_folds(rule, new, [Fold(training, new, np.ones(200, bool))], grid).sizes
    nested = (fitted.scores(new) > grid[:, None, None]).sum(axis=2)
    np.testing.assert_array_equal(nested, np.minimum.accumulate(sizes))
    for step in (0, 30, 70, -1):
        exact = fitted.at(grid[step]).scores(new) > grid[step]
        np.testing.assert_array_equal(exact.sum(axis=1), sizes[step])


@pytest.mark.parametrize("goal", [{"threshold": 0.6}, {"coverage": 0.9}, {"mean_size": 2}], ids=str)
def test_it_predicts_new_rows_also_after_a_trip_through_a_file(goal, tmp_path):
    model = setrules.SetClassifier(GaussianNB(), "pe_star", **goal).fit(X[OLD], Y[OLD])
    sets, p = model.predict_set(X[NEW]), model.predict_proba(X[NEW])
    assert sets[np.arange(1200), p.argmax(axis=1)].all()
    assert sets[np.arange(1200), Y[NEW]].mean() > goal.get("coverage", 0.6) - 0.04
    assert 1 < sets.sum(axis=1).mean() < goal.get("mean_size", 3.5) + 0.15
    np.testing.assert_array_equal(model.predict_set(X[1207:1208]), sets[7:8])
    model.rule_.save(tmp_path / "rule.json")
    loaded = setrules.load_rule(tmp_path / "rule.json")
    np.testing.assert_array_equal(loaded.predict_set(p, features=X[NEW]), sets)


def test_a_point_that_another_beats_is_no_part_of_the_curve():
    steps = np.searchsorted([0.1, 0.5, 1.0], REFINED_THRESHOLDS, "right")
    sizes, coverages = np.array([[3, 1.5, 2, 1], [1, 0.9, 0.7, 0.5]])[:, steps]
    curve = PointCurve(REFINED_THRESHOLDS, sizes, coverages, 3, 0.5)
    assert curve.coverage_at_size(2) == pytest.approx(0.9 + 0.1 / 3)
    assert curve.size_at_coverage([0.7, 0.9]) == pytest.approx([1.25, 1.5])
    assert curve.nauc == pytest.approx((0.5 * 0.4 + 1.5 * 0.9) / 2)
