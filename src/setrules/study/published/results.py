"""A run's tables with their provenance: from a working folder, or the published ones."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from setrules.base.errors import InputError
from setrules.base.storage import read_json, replacing
from setrules.base.tables import read_table
from setrules.study.report.provenance import FORMAT_VERSION, sha256

PACK = Path(__file__).with_name("results.zip")
_DECIMALS = 6
_RANKED = ["nauc", "nauc_grid", "mean_size"]  # rounding these would make ties in the rank tests

Advice = Sequence[tuple[str, str]]  # headings, each with its text


@dataclass(frozen=True)
class Results:
    """`tables` are by the stem of their files. `changed` names those that `provenance` predates."""

    provenance: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    changed: Sequence[str] = ()


def read_results(folder: Path) -> Results:
    """The tables that the latest report in a working folder was made from."""
    path = folder / "reports/provenance.json"
    if not path.is_file():
        raise InputError(
            f"{folder.absolute()} holds no finished run, since it has no reports/provenance.json. "
            "`setrules run` makes one."
        )
    provenance = read_json(path)
    if not isinstance(provenance, dict) or provenance.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is from another version of setrules. Run the pipeline again.")
    tables = {}
    changed = []
    for name, origin in provenance["tables"].items():
        file = folder / f"reports/tables/{name}.csv"
        if not file.is_file():
            raise InputError(f"{file} is missing. Run the pipeline again to rebuild it.")
        tables[name] = read_table(file)
        if sha256(file) != origin["sha256"]:
            changed.append(name)
    return Results(provenance, tables, changed)


def published_results() -> Results:
    with zipfile.ZipFile(PACK) as pack, TemporaryDirectory() as folder:
        pack.extractall(folder)
        provenance = read_json(Path(folder, "provenance.json"))
        tables = {name: read_table(Path(folder, f"{name}.csv")) for name in provenance["tables"]}
    return Results(provenance, tables)


def published_advice() -> Advice:
    """What the published run's report recommends."""
    with zipfile.ZipFile(PACK) as pack:
        return json.loads(pack.read("advice.json"))


def publish(results: Results, advice: Advice) -> None:
    """Replace the published results. Where the data were fetched from is left out."""
    datasets = results.provenance["datasets"]
    provenance = {
        **results.provenance,
        "verification": None,  # it was against the results that these replace
        "settings": results.provenance["settings"] | {"mirror": None},
        "datasets": {name: origin | {"source": None} for name, origin in datasets.items()},
    }
    texts = {"provenance.json": json.dumps(provenance), "advice.json": json.dumps(advice)}
    for name, table in results.tables.items():
        rounded = table.round(dict.fromkeys(table.columns.difference(_RANKED), _DECIMALS))
        texts[f"{name}.csv"] = rounded.to_csv(index=False, float_format="%.12g")
    with replacing(PACK) as partial, zipfile.ZipFile(partial, "w") as pack:
        for name, text in texts.items():
            # A ZipInfo has no date, so equal results give equal bytes.
            pack.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, compresslevel=9)
