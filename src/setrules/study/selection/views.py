"""Slices of the result tables that figures, verdicts and the report all use."""

from collections.abc import Collection, Mapping

import pandas as pd

from setrules.base.tables import where
from setrules.study.selection.names import QUALITY_SIZE, TABLE_2_CLASSIFIERS

# How far an area may lie from the printed one, in points. The table has two decimals; the wider
# limits are for rules whose area on the grid turns on rounding, and for PE's unknown search.
TOLERANCE = {"cr": 0.2, "ha": 0.05, "horiuchi": 0.05, "lc": 2.5, "entropy": 0.4, "pe": 1.0}


def by_cell(table: pd.DataFrame, value: str, rules: Collection[str]) -> pd.DataFrame:
    """A column per rule, without the cells whose areas are undefined since C0 = 1."""
    wide = table.pivot(index=["dataset", "classifier"], columns="rule", values=value)
    cells = pd.MultiIndex.from_frame(table[["dataset", "classifier"]].drop_duplicates())
    return wide.reindex(cells)[[rule for rule in rules if rule in wide]].astype(float).dropna()


def without_aliases(
    tables: Mapping[str, pd.DataFrame], aliases: Collection[str]
) -> dict[str, pd.DataFrame]:
    """The tables with one name for each rule."""
    return {name: x[~x["rule"].isin(aliases)] if "rule" in x else x for name, x in tables.items()}


def gains_over_ha(operating_points: pd.DataFrame) -> pd.DataFrame:
    """Each rule's heldout coverage at `QUALITY_SIZE` minus that of `ha`; empty without `ha`."""
    heldout = where(operating_points, protocol="heldout")
    if "ha" not in set(heldout["rule"]):
        return pd.DataFrame()
    coverage = by_cell(heldout, f"coverage_at_{QUALITY_SIZE:g}", heldout["rule"].unique())
    return coverage.drop(columns="ha").sub(coverage["ha"], axis=0).round(12)


def on_test_parts(table: pd.DataFrame, datasets: pd.DataFrame) -> pd.DataFrame:
    """The rows of the paper's classifiers on datasets with a test part.

    Elsewhere the paper's protocol scores the training rows, so PE* reads each row's own label.
    """
    with_test_part = tuple(datasets.loc[datasets["testing"] > 0, "dataset"])
    return where(table, dataset=with_test_part, classifier=TABLE_2_CLASSIFIERS)


def ranks_of(ranks: pd.DataFrame, source: str, scope: str) -> pd.Series:
    return where(ranks, source=source, classifier=scope).set_index("rule")["mean_rank"]


def agreeing_cells(table2: pd.DataFrame) -> pd.Series:
    """For each cell of the paper's classifiers, whether all its rules are within tolerance."""
    rows = where(table2, classifier=TABLE_2_CLASSIFIERS, rule=tuple(TOLERANCE)).dropna()
    within = 100 * rows["difference"].abs() <= rows["rule"].map(TOLERANCE).astype(float)
    return within.groupby([rows["classifier"], rows["dataset"]], sort=False).all()
