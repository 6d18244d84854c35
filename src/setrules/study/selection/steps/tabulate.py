"""Stack the cells' results into tables, and run the rank tests."""

from pathlib import Path

import pandas as pd

from setrules.base.storage import read_json
from setrules.base.tables import write_table
from setrules.study.printed.tables import PRINTED_CLASSIFIER, table_2
from setrules.study.selection.names import CELL_TABLES
from setrules.study.selection.rankings import protocol_stages, rank_tables

_NUMBERS = dict.fromkeys(["nauc", "nauc_grid", "nauc_threshold", "lambda"], float)


def main(
    *, results: list[Path], descriptions: list[Path], aliases: list[str], tables: list[Path]
) -> None:
    cells = [read_json(path) for path in results]
    frames = {}
    for name, leading in CELL_TABLES.items():
        frame = pd.DataFrame(
            {"dataset": cell["dataset"], "classifier": cell["classifier"], **row}
            for cell in cells
            for row in cell["tables"].get(name, [])
        )
        frame = frame.reindex(columns=list(dict.fromkeys([*leading, *frame.columns])))
        frames[name] = frame.astype({key: x for key, x in _NUMBERS.items() if key in frame})
    nauc = frames["nauc"] = frames["nauc"].sort_values("protocol", ascending=False, kind="stable")
    columns = ["dataset", "training", "testing", "classes", "features"]
    frames["datasets"] = pd.DataFrame(map(read_json, descriptions), columns=columns)
    frames["table2"] = beside_printed(nauc)
    frames["stages"] = protocol_stages(frames)
    frames |= rank_tables(nauc, aliases)
    for path in tables:
        write_table(path, frames[path.stem])


def beside_printed(nauc: pd.DataFrame) -> pd.DataFrame:
    """Table 2 as printed and as measured. The LB rows stand beside both `nb` and `lb`."""
    ours = nauc[nauc["protocol"] == "paper"]
    ours = ours.assign(printed_classifier=ours["classifier"].map(PRINTED_CLASSIFIER).astype(str))
    printed = table_2().rename(columns={"classifier": "printed_classifier", "nauc": "printed"})
    both = ours.merge(printed, on=["printed_classifier", "rule", "dataset"])
    both = both.assign(ours=both["nauc_grid"], difference=both["nauc_grid"] - both["printed"])
    columns = ["dataset", "classifier", "printed_classifier", "rule"]
    return both[[*columns, "printed", "ours", "difference"]]
