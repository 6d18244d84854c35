"""Our areas beside the printed ones, and the path from the paper's protocol to ours."""

from collections.abc import Iterator

import pandas as pd

from setrules.compare.ranks.friedman import mean_ranks
from setrules.study.reference.printed import PRINTED_CLASSIFIER, table_2
from setrules.study.selection.names import TABLE_2_CLASSIFIERS, TABLE_2_RULES
from setrules.study.selection.views import by_cell


def beside_printed(nauc: pd.DataFrame) -> pd.DataFrame:
    """Table 2 as printed and as measured. The LB rows stand beside both `nb` and `lb`."""
    ours = nauc[nauc["protocol"] == "paper"]
    ours = ours.assign(printed_classifier=ours["classifier"].map(PRINTED_CLASSIFIER).astype(str))
    printed = table_2().rename(columns={"classifier": "printed_classifier", "nauc": "printed"})
    both = ours.merge(printed, on=["printed_classifier", "rule", "dataset"])
    both = both.assign(ours=both["nauc_grid"], difference=both["nauc_grid"] - both["printed"])
    columns = ["dataset", "classifier", "printed_classifier", "rule"]
    return both[[*columns, "printed", "ours", "difference"]]


def protocol_stages(
    nauc: pd.DataFrame, sweep: pd.DataFrame, datasets: pd.DataFrame
) -> pd.DataFrame:
    """Mean rank and mean area of the paper's rules after each change of protocol."""
    rows = []
    for step, (change, scores) in enumerate(_stages(nauc, sweep, datasets)):
        if not scores.empty:
            keys = {"step": step, "change": change, "cases": len(scores)}
            rows += [
                keys | {"rule": rule, "mean_rank": rank, "mean_area": scores[rule].mean()}
                for rule, rank in mean_ranks(scores).items()
            ]
    return pd.DataFrame(rows, columns=["step", "change", "cases", "rule", "mean_rank", "mean_area"])


def _stages(
    nauc: pd.DataFrame, sweep: pd.DataFrame, datasets: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    def areas(protocol: str, area: str, hindsight: bool = False) -> pd.DataFrame:
        rows = nauc[(nauc["protocol"] == protocol) & nauc["classifier"].isin(TABLE_2_CLASSIFIERS)]
        scores = by_cell(rows, area, TABLE_2_RULES)
        if hindsight and "pe" in scores:
            best = sweep[sweep["protocol"] == protocol].groupby(["dataset", "classifier"])[area]
            scores["pe"] = best.max().reindex(scores.index)
        return scores

    yield "The paper's protocol", areas("paper", "nauc_grid")
    exact = areas("paper", "nauc", hindsight=True)
    yield "Exact area", exact
    heldout = areas("heldout", "nauc", hindsight=True)
    no_test_part = datasets.loc[datasets["testing"] == 0, "dataset"]
    yield (
        "No scoring on training rows",
        pd.concat(
            [
                exact[~exact.index.isin(no_test_part, level="dataset")],
                heldout[heldout.index.isin(no_test_part, level="dataset")],
            ]
        ),
    )
    yield "PE* learns out of fold", heldout
    yield "Lambda not in hindsight", areas("heldout", "nauc")
    every_classifier = by_cell(nauc[nauc["protocol"] == "heldout"], "nauc", TABLE_2_RULES)
    yield "All classifiers: heldout", every_classifier
