"""Rank tests over datasets: on the printed table, under both protocols, and with later rules."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from setrules.compare.ranks.friedman import friedman, mean_ranks
from setrules.compare.ranks.posthoc import against, pairwise
from setrules.study.reference.printed import table_2
from setrules.study.selection.names import (
    ALL,
    DATASET_MEANS,
    RANKED_AREA,
    TABLE_2_CLASSIFIERS,
    TABLE_2_RULES,
)
from setrules.study.selection.views import by_cell, distinct_rules

_KEYS = ["source", "classifier"]
_TEST_COLUMNS = ["chi2", "f", "p", "cd", "cd_nemenyi", "critical_f", "cases", "datasets", "note"]
_PAIR_COLUMNS = ["first", "second", "rank_gap", "mean_difference", "wins", "losses"]
_P_COLUMNS = ["p_nemenyi", "p_bonferroni_dunn", "p_wilcoxon", "p_wilcoxon_holm"]


@dataclass(frozen=True)
class Ranking:
    """Areas to rank: one row per case, indexed first by dataset, and one column per rule."""

    source: str
    scope: str
    scores: pd.DataFrame

    @property
    def datasets(self) -> int:
        return int(self.scores.index.get_level_values("dataset").nunique())

    @property
    def obstacle(self) -> str | None:
        if self.scores.shape[1] < 2:
            return "A rank test needs at least two rules."
        if self.datasets < 2:
            return f"A rank test needs at least two datasets; this one has {self.datasets}."
        return None


def rankings(nauc: pd.DataFrame) -> Iterator[Ranking]:
    printed = table_2()
    scores = by_cell(printed, "nauc", TABLE_2_RULES)
    blocks = printed["classifier"].unique()
    yield from _scopes("printed", scores, blocks, pooled=blocks)
    classifiers = nauc["classifier"].unique()
    for protocol, area in RANKED_AREA.items():
        scores = by_cell(nauc[nauc["protocol"] == protocol], area, TABLE_2_RULES)
        pooled = TABLE_2_CLASSIFIERS if protocol == "paper" else classifiers
        yield from _scopes(protocol, scores, classifiers, pooled)
    heldout = nauc[nauc["protocol"] == "heldout"]
    scores = by_cell(heldout, "nauc", distinct_rules(heldout))
    yield from _scopes("extended", scores, classifiers, classifiers)


def _scopes(
    source: str, scores: pd.DataFrame, classifiers: Collection[str], pooled: Collection[str]
) -> Iterator[Ranking]:
    of_row = scores.index.get_level_values("classifier")
    for classifier in classifiers:
        yield Ranking(source, classifier, scores[of_row == classifier])
    cells = scores[of_row.isin(pooled)]
    yield Ranking(source, ALL, cells)
    # Cells that share a dataset are not independent, but the datasets' means are.
    yield Ranking(source, DATASET_MEANS, cells.groupby("dataset").mean())


def rank_tables(nauc: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`friedman` is Table 3 three times over; `rank_tests` adds the other scopes and rules."""
    tests, ranks, pairs, controls = [], [], [], []
    for ranking in rankings(nauc):
        keys = {"source": ranking.source, "classifier": ranking.scope}
        tests.append(keys | _test(ranking))
        if not ranking.scores.empty:
            ranks += [
                keys | {"rule": rule, "mean_rank": rank, "mean_area": ranking.scores[rule].mean()}
                for rule, rank in mean_ranks(ranking.scores).items()
            ]
        if ranking.obstacle is None:
            pairs += [keys | pair for pair in pairwise(ranking.scores).to_dict("records")]
            if "ha" in ranking.scores:
                controls += [keys | x for x in against(ranking.scores, "ha").to_dict("records")]
    every_test = pd.DataFrame(tests, columns=[*_KEYS, *_TEST_COLUMNS])
    as_in_paper = (every_test["source"] != "extended") & (every_test["classifier"] != DATASET_MEANS)
    return {
        "friedman": every_test[as_in_paper],
        "rank_tests": every_test,
        "ranks": pd.DataFrame(ranks, columns=[*_KEYS, "rule", "mean_rank", "mean_area"]),
        "pairwise": pd.DataFrame(pairs, columns=[*_KEYS, *_PAIR_COLUMNS, *_P_COLUMNS]),
        "against_ha": pd.DataFrame(controls, columns=[*_KEYS, *_PAIR_COLUMNS, *_P_COLUMNS]),
    }


def _test(ranking: Ranking) -> dict[str, object]:
    counts = {"cases": len(ranking.scores), "datasets": ranking.datasets}
    if ranking.obstacle:
        return {**counts, "chi2": np.nan, "note": ranking.obstacle}
    test = friedman(ranking.scores)
    return {
        **counts,
        "chi2": test.chi2,
        "f": test.f,
        "p": test.p,
        "cd": test.cd_bonferroni_dunn,
        "cd_nemenyi": test.cd_nemenyi,
        "critical_f": test.critical_f,
        "note": test.note,
    }
