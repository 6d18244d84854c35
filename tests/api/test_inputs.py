"""Other libraries' tables and tensors give the same result as an array."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.naive_bayes import GaussianNB

import setrules


def test_a_frame_with_the_columns_false_and_true(sample):
    p, labels = sample(50, 2)
    frame = pd.DataFrame(p, columns=[False, True])
    rule = setrules.fit_rule(frame, labels == 1, coverage=0.9)
    for rows in (slice(2), slice(None)):
        np.testing.assert_array_equal(
            rule.predict_set(frame.iloc[rows, ::-1]), rule.predict_set(p[rows])
        )


def test_an_arrow_table_is_matched_by_name(sample):
    p, labels = sample(50, 3)
    table = pa.table(dict(zip("abc", p.T, strict=True)))
    rule = setrules.fit_rule(table, pa.array(np.array(list("abc"))[labels]), coverage=0.9)
    assert rule.classes == ("a", "b", "c")
    expected = setrules.fit_rule(p, labels, coverage=0.9).predict_set(p)
    np.testing.assert_array_equal(rule.predict_set(table.select(["c", "a", "b"])), expected)


class LikeTensor:
    """As in PyTorch, NumPy gets no values from a GPU, with a gradient or in bfloat16."""

    def __init__(self, values, *obstacles):
        self.values, self.obstacles = values, set(obstacles)
        self.dtype = "torch.bfloat16" if "float" in obstacles else "torch.float32"

    def __getattr__(self, method):
        if method not in ("detach", "cpu", "float"):
            raise AttributeError(method)
        return lambda: LikeTensor(self.values, *self.obstacles - {method})

    def __array__(self, dtype=None, copy=None):
        if self.obstacles:
            raise RuntimeError(f"Call {self.obstacles} first")
        return self.values


def test_tensors_are_read_whatever_their_state(sample):
    p, labels = sample(50)
    tensor, ids = LikeTensor(p, "detach", "cpu", "float"), LikeTensor(np.arange(50), "cpu")
    rule = setrules.fit_rule(tensor, LikeTensor(labels, "cpu"), "raps", coverage=0.9, ids=ids)
    plain = setrules.fit_rule(p, labels, "raps", coverage=0.9, ids=range(50))
    np.testing.assert_array_equal(rule.predict_set(tensor, ids), plain.predict_set(p, range(50)))


@pytest.mark.parametrize("value", ["sex", "no", 2, [True], np.ones(50, bool)], ids=repr)
@pytest.mark.parametrize("flag", ["per_class", "keep_top", "break_ties"])
def test_only_true_and_false_are_flags(sample, flag, value):
    p, labels = sample(50)
    for call in (
        lambda: setrules.fit_rule(p, labels, coverage=0.5, **{flag: value}),
        lambda: setrules.compare_rules(p, labels, coverages=0.5, **{flag: value}),
        lambda: setrules.SetClassifier(GaussianNB(), **{flag: value}).fit(p, labels),
    ):
        with pytest.raises(setrules.InputError, match=f"{flag} must be True or False"):
            call()


def test_text_does_not_allow_an_import():
    with pytest.raises(setrules.InputError, match="allow_import must be True or False"):
        setrules.load_rule("rule.json", allow_import="no")
