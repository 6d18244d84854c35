"""The study's part of the report."""

from setrules.study.report.part import Exhibits, Part, Run
from setrules.study.report.rules import aliases
from setrules.study.selection import claims_findings, claims_printed, declaration, names, summary
from setrules.study.selection.exhibits import replication, results
from setrules.study.selection.views import without_aliases


def exhibits(run: Run) -> Exhibits:
    tables, quality = without_aliases(run.tables, aliases(run.rules)), run.tables["classifiers"]
    sources = {name: own["source"] for name, own in run.provenance["datasets"].items()}
    scopes = tables["rank_tests"][["source", "classifier"]].itertuples(index=False, name=None)
    return {
        "table1_datasets": replication.datasets(tables, sources),
        "table2_areas": replication.table_2(tables),
        "table3_friedman": replication.table_3(tables),
        "stages": replication.stages(tables),
        "rank_tests": replication.rank_tests(tables),
        "rankings": {key: results.ranking(tables, *key) for key in scopes},
        "classifiers": results.classifiers(
            quality, "The classifiers on held-out rows, averaged over datasets."
        ),
        "calibration": {
            key: results.classifiers(own, f"{', '.join(key)}: calibration.")
            for key, own in quality.groupby(["dataset", "classifier"], sort=False)
        },
        "cells": results.cells(run.tables),
        "operating_points": results.operating_points(tables),
        "set_quality": results.set_quality(tables),
        "guarantees": results.guarantees(tables, run.settings["guarantee"]["confidence"]),
        "local_rule": results.local_rule(tables),
    }


PART = Part(
    sections={
        "rules": "Rules, areas and data",
        "replication": "The first paper's tables",
        "why": "Why the conclusions move",
        "heldout": "Results on held-out rows",
        "cells": "Each dataset and classifier",
        "beyond": "Later rules and guarantees",
    },
    exhibits=exhibits,
    findings=summary.findings,
    claims=(*claims_printed.CLAIMS, *claims_findings.CLAIMS),
    helpers={"declaration": declaration, "names": names, "summary": summary},
    reference="H. Le Capitaine. A unified view of class-selection with probabilistic classifiers. "
    "Pattern Recognition, 2014.",
)
