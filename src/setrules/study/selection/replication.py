"""Our areas beside the printed ones, and the path from the paper's protocol to ours."""

from collections.abc import Mapping

import pandas as pd

from setrules.base.tables import where
from setrules.study.reference.printed import PRINTED_CLASSIFIER, table_2
from setrules.study.selection.names import TABLE_2_CLASSIFIERS, TABLE_2_RULES
from setrules.study.selection.rankings import rank_rows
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
        for row in rank_rows(scores)
    ]
    return pd.DataFrame(rows, columns=["step", "change", "cases", "rule", "mean_rank", "mean_area"])
