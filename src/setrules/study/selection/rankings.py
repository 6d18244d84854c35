"""The rules' ranks and their tests: in print, under both protocols, and on the way between."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from setrules.base.tables import where
from setrules.compare.ranks.friedman import friedman, mean_ranks
from setrules.compare.ranks.posthoc import against, pairwise
from setrules.study.printed.tables import table_2
from setrules.study.selection.names import ALL, DATASET_MEANS, TABLE_2_CLASSIFIERS, TABLE_2_RULES
from setrules.study.selection.views import by_cell

_KEYS = ["source", "classifier"]
_TEST_COLUMNS = ["chi2", "f", "p", "cd", "cd_nemenyi", "critical_f", "cases", "datasets", "note"]
_PAIR_COLUMNS = ["first", "second", "rank_gap", "mean_difference", "wins", "losses"]
_P_COLUMNS = ["p_nemenyi", "p_bonferroni_dunn", "p_wilcoxon", "p_wilcoxon_holm"]


def rank_tables(nauc: pd.DataFrame, aliases: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """`friedman` is Table 3 three times over; `rank_tests` adds the other scopes and rules."""
    tests, ranks, pairs, controls = [], [], [], []
    for source, scope, scores in _rankings(nauc[~nauc["rule"].isin(aliases)]):
        keys, test = {"source": source, "classifier": scope}, _test(scores)
        tests.append(keys | test)
        ranks += [keys | row for row in _rank_rows(scores)]
        if "p" in test:
            pairs += [keys | pair for pair in pairwise(scores).to_dict("records")]
            if "ha" in scores:
                controls += [keys | pair for pair in against(scores, "ha").to_dict("records")]
    every_test = pd.DataFrame(tests, columns=[*_KEYS, *_TEST_COLUMNS])
    as_in_paper = (every_test["source"] != "extended") & (every_test["classifier"] != DATASET_MEANS)
    return {
        "friedman": every_test[as_in_paper],
        "rank_tests": every_test,
        "ranks": pd.DataFrame(ranks, columns=[*_KEYS, "rule", "mean_rank", "mean_area"]),
        "pairwise": pd.DataFrame(pairs, columns=[*_KEYS, *_PAIR_COLUMNS, *_P_COLUMNS]),
        "against_ha": pd.DataFrame(controls, columns=[*_KEYS, *_PAIR_COLUMNS, *_P_COLUMNS]),
    }


def protocol_stages(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Mean rank and mean area of the paper's rules after each change of protocol."""
    nauc, sweep = tables["nauc"], tables["lambda_sweep"]

    def areas(protocol: str, area: str, hindsight: bool = False) -> pd.DataFrame:
        rows = where(nauc, protocol=protocol, classifier=TABLE_2_CLASSIFIERS)
        scores = by_cell(rows, area, TABLE_2_RULES)
        if hindsight and "pe" in scores:
            best = where(sweep, protocol=protocol).groupby(["dataset", "classifier"])[area]
            scores["pe"] = best.max().reindex(scores.index)
        return scores

    exact, heldout = (areas(protocol, "nauc", hindsight=True) for protocol in ("paper", "heldout"))
    no_test_part = where(tables["datasets"], testing=0)["dataset"]
    on_test_rows = exact[~exact.index.isin(no_test_part, level="dataset")]
    cross_validated = heldout[heldout.index.isin(no_test_part, level="dataset")]
    stages = {
        "The paper's protocol": areas("paper", "nauc_grid"),
        "Exact area": exact,
        "No scoring on training rows": pd.concat([on_test_rows, cross_validated]),
        "PE* learns out of fold": heldout,
        "Lambda not in hindsight": areas("heldout", "nauc"),
        "All classifiers: heldout": by_cell(where(nauc, protocol="heldout"), "nauc", TABLE_2_RULES),
    }
    rows = [
        {"step": step, "change": change, "cases": len(scores)} | row
        for step, (change, scores) in enumerate(stages.items())
        for row in _rank_rows(scores)
    ]
    return pd.DataFrame(rows, columns=["step", "change", "cases", "rule", "mean_rank", "mean_area"])


def _rank_rows(scores: pd.DataFrame) -> Iterator[dict[str, object]]:
    if not scores.empty:
        for rule, rank in mean_ranks(scores).items():
            yield {"rule": rule, "mean_rank": rank, "mean_area": scores[rule].mean()}


def _rankings(nauc: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each source and scope with its areas: one row per case, and one column per rule."""
    paper, heldout = where(nauc, protocol="paper"), where(nauc, protocol="heldout")
    sources = {
        "printed": by_cell(table_2(), "nauc", TABLE_2_RULES),
        "paper": by_cell(paper, "nauc_grid", TABLE_2_RULES),
        "heldout": by_cell(heldout, "nauc", TABLE_2_RULES),
        "extended": by_cell(heldout, "nauc", heldout["rule"].unique()),
    }
    for source, scores in sources.items():
        of_row = scores.index.get_level_values("classifier")
        for classifier in (table_2() if source == "printed" else nauc)["classifier"].unique():
            yield source, classifier, scores[of_row == classifier]
        cells = scores[of_row.isin(TABLE_2_CLASSIFIERS)] if source == "paper" else scores
        yield source, ALL, cells
        # Cells that share a dataset are not independent, but the datasets' means are.
        yield source, DATASET_MEANS, cells.groupby("dataset").mean()


def _test(scores: pd.DataFrame) -> dict[str, object]:
    datasets = len(scores.index.unique("dataset"))
    row: dict[str, object] = {"cases": len(scores), "datasets": datasets}
    if scores.shape[1] < 2:
        return row | {"note": "A rank test needs at least two rules."}
    if datasets < 2:
        return row | {"note": f"A rank test needs at least two datasets; this one has {datasets}."}
    test = friedman(scores)
    return row | vars(test) | {"cd": test.cd_bonferroni_dunn, "note": test.note}
