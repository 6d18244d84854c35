import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.naive_bayes import GaussianNB

import setrules
from setrules import InputError
from tests.scoring import RULES

NESTED = [name for name, rule in RULES.items() if rule.has_threshold]
P = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15], [0.9, 0.06, 0.04]]
CLASSES, LABELS = ["owl", "cat", "ant"], ["owl", "cat", "ant", "cat", "owl"]


def lam_for(rule):
    return {"lam": -1} if rule == "pe" else None


def test_labels_are_matched_by_name():
    assert setrules.curve(P, LABELS, classes=CLASSES).nauc == pytest.approx(47 / 60)
    frame = pd.DataFrame(P, columns=CLASSES, index=[9, 7, 5, 3, 1])[["ant", "owl", "cat"]]
    labels = pd.Series(LABELS, dtype="category")
    assert setrules.curve(frame, labels).nauc == pytest.approx(47 / 60)
    numbered = setrules.curve(P, np.array([2, 0, 1, 0, 2]), classes=np.array([2, 0, 1]))
    assert numbered.nauc == pytest.approx(47 / 60)


def test_a_function_for_phi_is_a_rule():
    def next_posterior(p):
        return p[:, 1:]

    for own in (next_posterior, "setrules.rules.builtin.papers.ha"):
        assert setrules.curve(P, LABELS, own, classes=CLASSES).nauc == pytest.approx(47 / 60)


@pytest.mark.parametrize(
    "probabilities, labels, cause",
    [
        ([0.5, 0.5], [0], r"shape \(rows, classes\)"),
        ([[1.0]], [0], "two classes"),
        (np.empty((0, 3)), [], "at least one row"),
        ([[0.5, 0.5], [1.0]], [0, 0], "table of numbers"),
        ([["a", "b"]], [0], "table of numbers"),
        ([[0.5, 0.5], [0.5, np.nan]], [0, 0], r"probabilities\[1, 1\] is nan"),
        ([[2.0, -1.0]], [0], "softmax"),
        ([[0.5, 0.5], [0.5, 0.4]], [0, 0], r"probabilities\[1\] sums to 0.9"),
        ([[0.5, 0.5]], [0, 1], r"shape \(1,\)"),
        ([[0.5, 0.5]], ["cat"], "'cat' at index 0 .* `classes`"),
        ([[0.5, 0.5]], np.array([2]), "label 2 "),
        ([[0.5, 0.5]], np.array([-1]), "label -1 "),
        ([[0.5, 0.5]], [0.5], "label 0.5 "),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(probabilities, labels, cause):
    with pytest.raises(InputError, match=cause):
        setrules.curve(probabilities, labels)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"rule": "hha"}, "Did you mean 'ha'"),
        ({"rule": "pe_star"}, "setrules run"),
        ({"rule": "local"}, "setrules run"),
        ({"rule": "u65"}, "no curve"),
        ({"rule": "raps", "parameters": {"penalty": -1}}, "penalty of raps must be from 0 to"),
        ({"rule": "pe", "parameters": {"lambda": 1}}, "Did you mean 'lam'"),
        ({"rule": "pe", "parameters": {"lam": np.nan}}, "must be a number"),
        ({"classes": "ab"}, "3 columns .* 2 classes"),
        ({"classes": [0, 1, 1]}, "1 is repeated"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        setrules.curve(P, [0, 1, 2, 1, 0], **options)


@pytest.mark.parametrize("rule", NESTED)
def test_float32_is_computed_in_float64(sample, rule):
    p, labels = sample(300, 12, concentration=0.05)
    narrow = p.astype(np.float32)
    ours, wide = (
        setrules.curve(values, labels, rule, parameters=lam_for(rule)).points
        for values in (narrow, narrow.astype(np.float64))
    )
    np.testing.assert_array_equal(ours, wide)
    assert (np.diff(ours) >= 0).all()


@pytest.mark.parametrize("rule", ["ha", "cr", "lac", "aps_random"])
def test_tiny_posteriors_keep_their_order(rule):
    p = np.array([[1, 1e-20, 1e-40], [1, 1e-100, 1e-200]])
    threshold = setrules.threshold_for_mean_size(p, 2, rule)
    assert setrules.predict_set(p, threshold, rule).sum(axis=1).tolist() == [3, 1]


@pytest.mark.parametrize("rule", NESTED)
@pytest.mark.parametrize("c", [2, 5])
@pytest.mark.filterwarnings("ignore:The cut falls in a large tie")
def test_thresholds_sets_and_curves_agree(sample, rule, c):
    p, labels = sample(200, c)
    options = {"rule": rule, "parameters": lam_for(rule)}
    curve = setrules.curve(p, labels, **options)
    by_size = setrules.threshold_for_mean_size(p, 1.5, **options)
    by_coverage = setrules.threshold_for_coverage(p, labels, 0.9, **options)
    for threshold in (by_size, by_coverage, setrules.threshold_for_tradeoff(p, labels, **options)):
        sets = setrules.predict_set(p, threshold, **options)
        assert sets.sum(axis=1).mean() == curve.mean_size_at(threshold)
        assert sets[np.arange(200), labels].mean() == curve.coverage_at(threshold)
    assert curve.mean_size_at(by_size) <= 1.5
    assert curve.coverage_at(by_coverage) >= 181 / 200


def test_a_threshold_of_pe_needs_its_lambda():
    with pytest.raises(InputError, match="give the parameter lam"):
        setrules.predict_set(P, 0.3, "pe")


def test_costs_are_refused_where_their_formula_means_nothing():
    with pytest.raises(InputError, match="threshold of ha, lac and chow"):
        setrules.threshold_for_costs(9, 1, -1, rule="lc")


@pytest.mark.parametrize("rule", ["ha", "aps_random"])
def test_a_curve_needs_less_than_twice_its_input_and_leaves_it_unchanged(sample, rule):
    p, labels = sample(2000, 500)
    p.flags.writeable = False
    curve = setrules.curve
    tracemalloc.start()
    area = curve(p, labels, rule).nauc
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < area < 1
    assert peak < 1.5 * p.nbytes


def test_the_display_draws_the_curve_of_a_classifier(sample):
    X, columns = sample(100)
    y = np.array(["d", "c", "b", "a"])[columns]
    model = GaussianNB().fit(X, y)
    display = setrules.CurveDisplay.from_estimator(
        model, X, y, "lc", ax=Figure().subplots(), name="$5 or $6", c="red"
    )
    curve = setrules.curve(model.predict_proba(X), y, "lc", classes=model.classes_)
    np.testing.assert_array_equal(display.line_.get_data(), curve.points)
    (legend,) = display.ax_.get_legend().get_texts()
    assert legend.get_text() == f"$5 or $6 (nAUC {curve.nauc:.1%})"
    assert not legend.get_parse_math()


@pytest.mark.parametrize("confidence", [None, 0.8])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_many_coverages_at_once_give_the_thresholds_of_each(sample, confidence, dtype):
    p, labels = sample(199, 4)  # 200 times a level is whole, where floating point can be off by one
    levels = (np.arange(1, 96, 3) / 100).astype(dtype)
    threshold = partial(
        setrules.threshold_for_coverage, p, labels, rule="lac", confidence=confidence
    )
    assert threshold(levels).tolist() == [threshold(level) for level in levels]
    with pytest.raises(setrules.InputError, match="at least"):
        threshold([0.5, 0.999])


def test_classes_that_contradict_a_frames_columns_are_refused():
    frame, labels = pd.DataFrame(P, columns=list("bac")), list("bacab")
    assert setrules.curve(frame, labels, classes="bac").nauc == pytest.approx(47 / 60)
    with pytest.raises(InputError, match=r"columns are b, a, c, but .* a, b, c"):
        setrules.curve(frame, labels, classes="abc")


def test_number_labels_find_columns_named_in_text_but_text_finds_no_unnamed_column():
    frame = pd.DataFrame(P, columns=["2", "0", "1"])
    assert setrules.curve(frame, [2, 0, 1, 0, 2]).nauc == pytest.approx(47 / 60)
    with pytest.raises(InputError, match="Name the columns"):
        setrules.curve(P, list("01210"))


@pytest.mark.parametrize("option", [{"mean_size": "2"}, {"replicates": 200.5}])
def test_a_comparison_refuses_options_of_another_type(option):
    with pytest.raises(InputError, match=repr(*option.values())):
        setrules.compare_rules(P, [0, 1, 2, 1, 0], ["ha"], **option)
