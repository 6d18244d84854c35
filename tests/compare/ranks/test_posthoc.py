import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from setrules.base.errors import InputError
from setrules.compare.ranks.friedman import friedman, rank_groups
from setrules.compare.ranks.posthoc import against, pairwise
from setrules.compare.ranks.wilcoxon import EXACT_UP_TO, holm, signed_rank_p


def wilcoxon_p(differences):
    return signed_rank_p(np.asarray(differences, dtype=float), np.full(len(differences), 1e-12))


@pytest.mark.parametrize(
    ("classifier", "rule", "gap"), [("QB", "LC", 2.4444), ("ALL", "PE", 1.1944)]
)
def test_two_claimed_differences_are_not_significant_in_the_printed_table(
    printed, classifier, rule, gap
):
    row = against(printed[classifier], "PE*").set_index("second").loc[rule]
    assert row["rank_gap"] == pytest.approx(gap, abs=5e-5)
    assert row["p_bonferroni_dunn"] > 0.05


@pytest.mark.parametrize("classifier", ["LB", "QB", "MLP", "SVM", "ALL"])
def test_p_values_agree_with_the_critical_differences(printed, classifier):
    test, pairs = friedman(printed[classifier]), pairwise(printed[classifier])
    assert len(pairs) == 21
    gaps = pairs["rank_gap"]
    assert (pairs["p_nemenyi"] <= 0.05).equals(gaps >= test.cd_nemenyi)
    assert (pairs["p_bonferroni_dunn"] <= 0.05).equals(gaps >= test.cd_bonferroni_dunn)


def test_a_control_is_first_and_holm_counts_only_its_comparisons():
    scores = pd.DataFrame({"best": np.arange(6) + 10.0, "mid": 5.0, "worst": -np.arange(6)})
    rows = against(scores, "mid")
    assert rows.iloc[:, :6].to_numpy().tolist() == [
        ["mid", "best", -1, -7.5, 0, 6],
        ["mid", "worst", 1, 7.5, 6, 0],
    ]
    assert rows["p_bonferroni_dunn"].tolist() == pytest.approx([4 * stats.norm.sf(3**0.5)] * 2)
    assert rows["p_wilcoxon_holm"].tolist() == [2 * 2 / 64] * 2
    assert pairwise(scores)["p_wilcoxon_holm"].tolist() == [3 * 2 / 64] * 3


def test_an_unknown_control_gets_the_nearest_name(printed):
    with pytest.raises(InputError, match="Did you mean 'Horiuchi'"):
        against(printed["LB"], "horiuchi")


def test_methods_equal_up_to_float_noise_are_not_told_apart():
    pair = pairwise(pd.DataFrame({"a": [0.1 + 0.2] * 12, "b": [0.3] * 12})).iloc[0]
    assert pair[["rank_gap", "wins", "losses"]].tolist() == [0, 0, 0]
    assert pair.filter(like="p_").tolist() == [1, 1, 1, 1]


def test_results_do_not_depend_on_the_order_of_columns(printed):
    scores = printed["SVM"]  # LC and Entropy have the same mean rank
    mirrored = scores.iloc[:, ::-1]
    pd.testing.assert_frame_equal(pairwise(scores), pairwise(mirrored), check_exact=True)
    assert rank_groups(friedman(scores).ranks, 2) == rank_groups(friedman(mirrored).ranks, 2)


@given(st.lists(st.integers(2, 16), min_size=1, max_size=8), st.integers(1, 12))
def test_groups_are_maximal_and_join_exactly_the_pairs_within_the_cd(halves, cd_halves):
    ranks, cd = pd.Series(halves).rename(str) / 2, cd_halves / 2
    groups = [set(group) for group in rank_groups(ranks, cd)]
    for a, b in itertools.product(ranks.index, repeat=2):
        assert any({a, b} <= group for group in groups) == (abs(ranks[a] - ranks[b]) < cd)
    assert not any(one <= other for one, other in itertools.permutations(groups, 2))


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=10))
def test_wilcoxon_equals_an_enumeration_of_signs_with_ties_and_zeros(differences):
    nonzero = np.array([d for d in differences if d])
    ranks = stats.rankdata(np.abs(nonzero))
    sums = np.array(list(itertools.product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(np.abs(sums) >= abs(np.sign(nonzero) @ ranks))
    noisy = np.array(differences) + 1e-14 * np.arange(len(differences))
    assert wilcoxon_p(noisy) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n", "method"), [(9, "exact"), (45, "exact"), (EXACT_UP_TO + 1, "approx")]
)
def test_wilcoxon_equals_scipy_without_ties(n, method):
    differences = np.random.default_rng(n).normal(0.3, 1, n)
    expected = stats.wilcoxon(differences, method=method).pvalue
    assert wilcoxon_p(differences) == pytest.approx(expected)


def test_holm_steps_down_and_never_falls():
    adjusted = holm(np.array([0.04, 0.01, 0.035, 0.9, 0.6]))
    assert adjusted == pytest.approx([0.14, 0.05, 0.14, 1, 1])
