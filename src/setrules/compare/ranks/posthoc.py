"""Post-hoc tests between methods, for a table of scores as in `setrules.compare.ranks.friedman`.

Both functions return one row per pair:

- `first`, `second`: the methods;
- `rank_gap`, `mean_difference`: by how much `first` is better, in mean rank and in mean score;
- `wins`, `losses`: the datasets on which `first` is better, and worse;
- `p_nemenyi`: adjusted for all pairs;
- `p_bonferroni_dunn`: adjusted for the k - 1 comparisons with `first` as the control;
- `p_wilcoxon`: the signed-rank test, which unlike the two above ignores the other methods;
- `p_wilcoxon_holm`: the same, adjusted for the pairs in the result.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import scikit_posthocs

from setrules.base.names import unknown_name
from setrules.compare.ranks.friedman import best_first, checked_values, float_noise, row_ranks
from setrules.compare.ranks.wilcoxon import holm, signed_rank_p


def pairwise(scores: pd.DataFrame) -> pd.DataFrame:
    """Compare every pair of methods. `first` is the one with the better mean rank."""
    scores = _best_column_first(scores)
    return _compare(scores, list(combinations(range(scores.shape[1]), 2)))


def against(scores: pd.DataFrame, control: str) -> pd.DataFrame:
    """Compare `control`, as `first`, with each other method."""
    scores = _best_column_first(scores)
    if control not in scores.columns:
        raise unknown_name("control method", str(control), map(str, scores.columns))
    first = scores.columns.get_loc(control)
    return _compare(scores, [(first, other) for other in range(scores.shape[1]) if other != first])


def _best_column_first(scores: pd.DataFrame) -> pd.DataFrame:
    values = checked_values(scores, at_least=2)
    order = best_first(pd.Series(row_ranks(values).mean(axis=0), scores.columns)).index
    return pd.DataFrame(values, columns=scores.columns).loc[:, order]


def _compare(scores: pd.DataFrame, pairs: list[tuple[int, int]]) -> pd.DataFrame:
    first, second = np.transpose(pairs)
    values = scores.to_numpy()
    ranks = row_ranks(values)
    noise = float_noise(values)
    rank_gaps = ranks[:, second] - ranks[:, first]
    differences = values[:, first] - values[:, second]
    pair_noise = np.maximum(noise[:, first], noise[:, second])

    # scikit-posthocs is given the ranks, so that it sees the same ties.
    nemenyi = scikit_posthocs.posthoc_nemenyi_friedman(ranks).to_numpy()
    dunn = partial(scikit_posthocs.posthoc_demsar, ranks, p_adjust="bonferroni", to_matrix=False)
    bonferroni_dunn = {control: dunn(control=control).to_dict() for control in set(first.tolist())}
    wilcoxon = np.array(list(map(signed_rank_p, differences.T, pair_noise.T)))
    return pd.DataFrame(
        {
            "first": scores.columns[first],
            "second": scores.columns[second],
            "rank_gap": rank_gaps.mean(axis=0),
            "mean_difference": differences.mean(axis=0),
            "wins": (rank_gaps > 0).sum(axis=0),
            "losses": (rank_gaps < 0).sum(axis=0),
            "p_nemenyi": nemenyi[first, second],
            "p_bonferroni_dunn": [bonferroni_dunn[i][i, j] for i, j in pairs],
            "p_wilcoxon": wilcoxon,
            "p_wilcoxon_holm": holm(wilcoxon),
        }
    )
