"""The first paper's tables, with this project's names and with areas as fractions."""

from importlib.resources import files

import pandas as pd

# The classifier of ours that each block of Table 2 is compared with.
PRINTED_CLASSIFIER = {"nb": "LB", "lb": "LB", "qb": "QB", "mlp": "MLP", "svm": "SVM"}


def printed_table(name: str) -> pd.DataFrame:
    with (files("setrules.study.printed") / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)


def table_2() -> pd.DataFrame:
    """Columns: classifier (as printed), rule, dataset, nauc."""
    table = printed_table("le-capitaine-table2")
    rules = table["rule"].str.lower().str.replace("*", "_star", regex=False)
    return table.assign(rule=rules, nauc=table["nauc"] / 100)
