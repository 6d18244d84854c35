"""Records, one-hot labels and labels without a column, in the library."""

import numpy as np
import pandas as pd
import pytest

from setrules import (
    InputError,
    InputWarning,
    compare_rules,
    fit_limits,
    fit_rule,
    fit_triage,
    load_rule,
)

NAMES = ["ash", "elm", "oak"]
RANDOM = np.random.default_rng(0)
P = RANDOM.dirichlet([0.6] * 3, 200)
Y = (P.cumsum(axis=1) < RANDOM.random((200, 1))).sum(axis=1)
TRUTH = np.array(NAMES)[Y].tolist()
RANKED = [sorted(zip(NAMES, row, strict=True), key=lambda x: -x[1]) for row in P.tolist()]
FORMS = {
    "dicts": [dict(row) for row in RANKED],
    "Hugging Face": [[{"label": name, "score": p} for name, p in row] for row in RANKED],
    "called on each text": [[[{"label": name, "score": p} for name, p in row]] for row in RANKED],
    "zero-shot": [
        {"sequence": "a tree", "labels": list(dict(row)), "scores": list(dict(row).values())}
        for row in RANKED
    ],
}
LAC = {"rule": "lac", "coverage": 0.9}
CLEAN = fit_rule(P, TRUTH, classes=NAMES, **LAC)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_records_give_the_rule_of_the_table(form, container):
    rule = fit_rule(container(FORMS[form]), TRUTH, **LAC)
    assert (rule.classes, rule.threshold) == (CLEAN.classes, CLEAN.threshold)


@pytest.mark.parametrize(
    "labels", [np.eye(3)[Y], np.eye(3, dtype=int)[Y].tolist(), pd.get_dummies(TRUTH).iloc[:, ::-1]]
)
def test_labels_may_be_one_hot(labels):
    assert fit_rule(P, labels, classes=NAMES, **LAC).threshold == CLEAN.threshold
    assert CLEAN.check(P, labels) == CLEAN.check(P, TRUTH)


def test_unlisted_classes_are_refused_until_rows_are_rescaled():
    top_two = [dict(row[:2]) for row in RANKED]
    with pytest.raises(InputError, match=r"no probability for the class.*rescale=True"):
        fit_rule(top_two, TRUTH, **LAC)
    table = np.where(P.min(axis=1, keepdims=True) < P, P, 0)
    options = {"classes": NAMES, "rescale": True, "coverage": 0.8}
    rules = [fit_rule(rows, TRUTH, **options) for rows in (top_two, table)]
    assert rules[0].threshold == rules[1].threshold


def test_a_rare_label_without_a_column_is_a_miss():
    with pytest.warns(InputWarning, match="rare class 'yew'"):
        rule = fit_rule(P, ["yew"] * 3 + TRUTH[3:], classes=NAMES, **LAC)
    scores = np.sort(np.append([0, 0, 0], P[np.arange(200), Y][3:]))
    assert rule.classes == (*NAMES, "yew")
    assert rule.threshold == pytest.approx(scores[19])


@pytest.mark.parametrize("labels", [["elms", *TRUTH[1:]], ["yew"] * 30 + TRUTH[30:]])
def test_a_misspelt_or_common_label_without_a_column_is_refused(labels):
    with pytest.raises(InputError, match="none of the classes"):
        fit_rule(P, labels, classes=NAMES, **LAC)


def test_a_label_beyond_unnamed_columns_is_refused():
    with pytest.raises(InputError, match="Name the columns with `classes`"):
        fit_rule(P, [3, *Y[1:]], **LAC)


@pytest.mark.parametrize("form", FORMS)
def test_a_rule_takes_records_together_or_alone(form):
    sets = CLEAN.predict_set(P)
    assert np.array_equal(CLEAN.predict_set(FORMS[form]), sets)
    assert np.array_equal(CLEAN.predict_set(FORMS[form][:1]), sets[:1])
    assert np.array_equal(CLEAN.predict_set(FORMS[form][0]).ravel(), sets[0])
    assert CLEAN.predict_set(FORMS[form][0]).ndim == (2 if form == "called on each text" else 1)


def test_the_likeliest_of_two_classes_tells_both():
    top = [{"label": "yes" if p > 0.5 else "no", "score": max(p, 1 - p)} for p in P[:, 0]]
    rule = fit_rule(top, np.where(Y == 0, "yes", "no"), **LAC)
    np.testing.assert_allclose(rule.predict_proba(top)[:, 1], P[:, 0])
    np.testing.assert_allclose(rule.predict_proba(top[0])[1], P[0, 0])
    assert rule.predict_proba(top[:1]).shape == (1, 2)


def test_a_level_above_what_the_listed_classes_cover_is_named():
    with pytest.warns(InputWarning) as caught:
        fit_rule([dict(row[:1]) for row in RANKED], TRUTH, rescale=True, **LAC)
    share = np.mean(P.argmax(axis=1) == Y)
    assert any(f"list cover only {share:.1%}" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("softmax", [False, True])
def test_a_rare_class_needs_no_column_in_new_rows(tmp_path, softmax):
    table = np.log(P) if softmax else P
    with pytest.warns(InputWarning, match="rare class"):
        rule = fit_rule(table, ["yew", *TRUTH[1:]], classes=NAMES, softmax=softmax, **LAC)
    rule.save(tmp_path / "rule.json")
    rule = load_rule(tmp_path / "rule.json")
    frame = pd.DataFrame(table, columns=NAMES).iloc[:, ::-1]
    sets = rule.predict_set(table)
    assert np.array_equal(sets, rule.predict_proba(table) > rule.threshold)
    assert sets.shape == (200, 4)
    assert np.array_equal(rule.predict_set(frame), sets)
    assert np.array_equal(rule.predict_set(frame.to_dict("records")), sets)
    for row in (table[5], table[5].tolist(), frame.iloc[5], frame.iloc[5].to_dict()):
        assert np.array_equal(rule.predict_set(row), sets[5])


def test_a_true_label_beside_a_score_is_no_likeliest_class():
    rows = [
        {"label": "yes" if y == 0 else "no", "score": p} for y, p in zip(Y, P[:, 0], strict=True)
    ]
    with pytest.raises(InputError, match="not the likelier of two"):
        fit_rule(rows, [row["label"] for row in rows], **LAC)


RARE = ["yew"] * 4 + TRUTH[4:]


def test_a_refit_takes_records_and_a_rare_class_as_a_fit_does():
    assert CLEAN.refit(FORMS["Hugging Face"], TRUTH).threshold == CLEAN.threshold
    with pytest.warns(InputWarning, match="rare class 'yew'"):
        refitted = CLEAN.refit(P, RARE)
    with pytest.warns(InputWarning, match="rare class 'yew'"):
        fitted = fit_rule(P, RARE, classes=NAMES, **LAC)
    assert (refitted.classes, refitted.threshold) == (fitted.classes, fitted.threshold)
    assert np.array_equal(refitted.predict_set(P), fitted.predict_set(P))


def test_a_refit_adds_no_class_to_a_map():
    rule = fit_rule(P, TRUTH, classes=NAMES, recalibrate="temperature", **LAC)
    with pytest.warns(InputWarning), pytest.raises(InputError, match="Fit a new rule"):
        rule.refit(P, RARE)


@pytest.mark.parametrize(
    ("fit", "options", "promised_rows"),
    [
        (fit_rule, LAC, 200),
        (fit_rule, {**LAC, "per_class": True}, 196),
        (fit_limits, {"error": 0.3}, None),
    ],
)
def test_a_check_counts_a_rare_label_as_a_miss(fit, options, promised_rows):
    rule = fit(P, TRUTH, classes=NAMES, **options)
    with pytest.warns(InputWarning, match="no class 'yew'"):
        result = rule.check(P, RARE, curves=True)
    hits = rule.predict_set(P)[np.arange(200), Y][4:].sum()
    assert (result["tested_rows"], result["coverage"]) == (200, hits / 200)
    assert max(promise["rows"] for promise in result["promises"]) == (promised_rows or 200)


def test_triage_errs_on_a_rare_label_unless_it_hands_off():
    rule = fit_triage(P, TRUTH, classes=NAMES, answer_error=0.6)
    with pytest.warns(InputWarning, match="no class 'yew'"):
        assert rule.check(P, RARE) == rule.check(P, RARE, unknown_label="yew")


@pytest.mark.parametrize("labels", [["elms", *TRUTH[1:]], ["yew"] * 30 + TRUTH[30:]])
def test_a_check_refuses_a_misspelt_or_common_label(labels):
    with pytest.raises(InputError, match="none of the classes"):
        CLEAN.check(P, labels)


def test_models_may_be_given_as_records_and_lack_a_rare_class():
    models = {"first": FORMS["dicts"], "second": FORMS["Hugging Face"]}
    with pytest.warns(InputWarning, match="rare class"):
        comparison = compare_rules(models, ["yew", *TRUTH[1:]], rules=["lac"], replicates=100)
    assert list(comparison["models"]) == ["first", "second"]
