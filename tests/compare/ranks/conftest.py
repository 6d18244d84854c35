from importlib.resources import files

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def printed():
    """Table 2 of Le Capitaine 2014 as score tables: one per classifier, and ALL."""
    cells = pd.read_csv(files("setrules.study.printed") / "le-capitaine-table2.csv")
    pooled = cells.pivot(index=["classifier", "dataset"], columns="rule", values="nauc")
    return {name: pooled.loc[name] for name in cells["classifier"].unique()} | {"ALL": pooled}
