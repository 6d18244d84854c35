"""Records, one-hot labels and labels without a column, in the library."""

import numpy as np
import pandas as pd
import pytest

from setrules import InputError, InputWarning, fit_rule

NAMES = ["ash", "elm", "oak"]
RANDOM = np.random.default_rng(0)
P = RANDOM.dirichlet([0.6] * 3, 200)
Y = (P.cumsum(axis=1) < RANDOM.random((200, 1))).sum(axis=1)
TRUTH = np.array(NAMES)[Y].tolist()
RANKED = [sorted(zip(NAMES, row, strict=True), key=lambda x: -x[1]) for row in P.tolist()]
FORMS = {
    "dicts": [dict(row) for row in RANKED],
    "Hugging Face": [[{"label": name, "score": p} for name, p in row] for row in RANKED],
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
    rules = [fit_rule(x, TRUTH, classes=NAMES, rescale=True, **LAC) for x in (top_two, table)]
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
