import itertools
import math
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from setrules.base.errors import InputError
from setrules.compare.ranks.friedman import friedman, mean_ranks

tied_tables = arrays(
    np.int64,
    array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=7),
    elements=st.integers(0, 4),
    fill=st.nothing(),
)


@pytest.mark.parametrize(
    ("classifier", "chi2", "f", "critical_f", "cd"),
    [
        ("LB", 36.9524, 17.3408, 2.2946, 2.6867),
        ("QB", 40.3810, 23.7203, 2.2946, 2.6867),
        ("MLP", 35.4286, 15.2615, 2.2946, 2.6867),
        ("SVM", 34.8571, 14.5672, 2.2946, 2.6867),
        ("ALL", 142.7857, 68.2585, 2.1419, 1.3433),
    ],
)
def test_statistics_of_the_printed_table(printed, classifier, chi2, f, critical_f, cd):
    test = friedman(printed[classifier])
    found = (test.chi2, test.f, test.critical_f, test.cd_bonferroni_dunn)
    assert found == pytest.approx((chi2, f, critical_f, cd), abs=5e-5)
    assert test.p == pytest.approx(stats.f.sf(f, 6, 6 * (test.n - 1)), rel=1e-3, abs=0)
    assert test.significant
    assert test.note is None


def test_table_3_is_table_2_truncated_except_in_its_last_row(printed):
    table_3 = pd.read_csv(files("setrules.study.printed") / "le-capitaine-table3.csv")
    agrees = {}
    for row in table_3.itertuples():
        test = friedman(printed[row.classifier])
        agrees[row.classifier] = 0 <= test.chi2 - row.chi2 < 0.01 and 0 <= test.f - row.f < 0.01
    assert agrees == {"LB": True, "QB": True, "MLP": True, "SVM": True, "ALL": False}


def test_critical_differences_use_the_known_quantiles(printed):
    test = friedman(printed["LB"])
    standard_error = math.sqrt(7 * 8 / (6 * 9))
    assert test.cd_bonferroni_dunn / standard_error == pytest.approx(2.6383, abs=5e-5)
    assert test.cd_nemenyi / standard_error == pytest.approx(2.949, abs=1e-3)
    assert friedman(printed["LB"], alpha=0.1).cd_nemenyi < test.cd_nemenyi


@given(tied_tables)
def test_ties_are_corrected_for_as_in_scipy(values):
    assume(np.ptp(values, axis=1).any())
    test = friedman(pd.DataFrame(values))
    assert test.chi2 == pytest.approx(stats.friedmanchisquare(*values.T).statistic, abs=1e-9)
    n, k = values.shape
    if math.isfinite(test.f):
        assert test.f == pytest.approx((n - 1) * test.chi2 / (n * (k - 1) - test.chi2))
    assert 0 < test.p <= 1


def test_two_methods_give_the_statistic_of_the_sign_test():
    test = friedman(pd.DataFrame({"a": [1] * 8 + [0] * 2, "b": [0] * 8 + [1] * 2}))
    assert test.ranks.to_dict() == {"a": 1.2, "b": 1.8}
    assert test.chi2 == pytest.approx((8 - 2) ** 2 / 10)
    assert test.cd_nemenyi == pytest.approx(test.cd_bonferroni_dunn)


@pytest.mark.parametrize("shape", [(7, 2), (4, 3), (3, 4), (2, 5)])
@pytest.mark.parametrize("levels", [3, 1000], ids=["ties", "no ties"])
def test_the_exact_p_counts_every_shuffle_of_every_row(shape, levels):
    values = np.random.default_rng(1).integers(levels, size=shape)
    ranks = stats.rankdata(values, axis=1)
    tables = np.array(list(itertools.product(*map(itertools.permutations, ranks))))
    as_far = (tables.sum(axis=1) ** 2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum()
    test = friedman(pd.DataFrame(values), exact_if_small=True)
    assert (test.p, test.exact) == (pytest.approx(as_far.mean()), True)


def test_two_methods_get_the_exact_sign_test_and_the_papers_tables_keep_their_p(printed):
    wins = pd.DataFrame({"a": [1] * 540 + [-1] * 460, "b": 0})
    assert friedman(wins, exact_if_small=True).p == pytest.approx(stats.binomtest(540, 1000).pvalue)
    test = friedman(printed["LB"], exact_if_small=True)
    assert (test.p, test.exact) == (friedman(printed["LB"]).p, False)


def test_methods_that_all_tie_give_no_evidence():
    test = friedman(pd.DataFrame([[0.7] * 3, [0.9] * 3]))
    assert (test.chi2, test.f, test.p) == (0, 0, 1)
    assert test.ranks.tolist() == [2, 2, 2]


@pytest.mark.parametrize("row", [(2, 1), (3, 2, 1), (2, 2, 1)])
def test_one_order_in_every_row_gets_the_exact_permutation_p(row):
    test = friedman(pd.DataFrame([row] * 3))
    shuffles = list(itertools.product(itertools.permutations(row), repeat=3))
    agreeing = sum(len(set(rows)) == 1 for rows in shuffles)
    assert test.p == pytest.approx(agreeing / len(shuffles))
    assert test.chi2 == pytest.approx(3 * (len(row) - 1))
    assert test.f == math.inf
    assert "infinite" in test.note


@pytest.mark.parametrize("unit", [1e-20, 1, 100, 1e9])
def test_float_noise_ties_and_small_differences_do_not(unit):
    row = np.array([[0.1 + 0.2, 0.3, 0.3 + 1e-9]]) * unit
    assert mean_ranks(pd.DataFrame(row)).tolist() == [2.5, 2.5, 1]


def test_float_noise_ties_with_zero():
    assert mean_ranks(pd.DataFrame([[0.5, 0.0, 0.1 + 0.2 - 0.3]])).tolist() == [1, 2.5, 2.5]


def test_one_huge_score_does_not_tie_the_others():
    assert mean_ranks(pd.DataFrame([[-1e30, -0.2, -0.1]])).tolist() == [3, 2, 1]


def test_statistics_do_not_depend_on_the_order_of_columns(printed):
    one, other = friedman(printed["ALL"]), friedman(printed["ALL"].iloc[:, ::-1])
    assert (one.chi2, one.f, one.p) == (other.chi2, other.f, other.p)
    assert one.ranks.to_dict() == other.ranks.to_dict()


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (pd.DataFrame({"a": [1], "b": [2]}), "at least 2 datasets; the table has 1"),
        (pd.DataFrame({"a": [1, 2]}), "at least 2 methods; the table has 1"),
        (pd.DataFrame({"a": [1, 2], "b": [2, None]}, ["x", "y"]), "'b' on 'y' is missing"),
        (pd.DataFrame({"a": [1, None], "b": [2, 1]}, dtype="Int64"), "'a' on '1' is missing"),
        (pd.DataFrame({"a": [np.inf, 2], "b": [2, 1]}), "'inf', not a finite number"),
        (pd.DataFrame({"a": [1, 2], "b": [2, "high"]}), "'high', not a finite number"),
        (pd.DataFrame([[1, 2], [2, 1]], columns=["a", "a"]), "more than one column"),
    ],
)
def test_a_table_that_cannot_be_tested_is_refused(scores, message):
    with pytest.raises(InputError, match=message):
        friedman(scores)


def test_a_level_in_percent_is_refused(printed):
    with pytest.raises(InputError, match="alpha"):
        friedman(printed["LB"], alpha=5)
