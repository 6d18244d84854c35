"""The study's part of the report."""

from setrules.study.classifiers.settings import DESCRIPTIONS
from setrules.study.report.part import BASELINE_TERMS, Exhibits, Part, Run
from setrules.study.report.rules import aliases
from setrules.study.selection import claims_findings, claims_printed, declaration, names, summary
from setrules.study.selection.components import components_note, on_components
from setrules.study.selection.exhibits import replication, results
from setrules.study.selection.own_results import own_findings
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
        "pe_star_readings": results.pe_star_readings(tables),
        "local_rule": results.local_rule(tables, on_components(tables, run.settings)),
    }


PART = Part(
    sections={
        "rules": "Rules, areas and data",
        "heldout": "Results on held-out rows",
        "cells": "Each dataset and classifier",
        "beyond": "Later rules and guarantees",
        "replication": "The first paper's tables",
        "why": "Why its conclusions move",
    },
    exhibits=exhibits,
    sources={
        "table1_datasets": "datasets",
        "table2_areas": "table2",
        "table3_friedman": "friedman",
        "rankings": "ranks",
        "calibration": "classifiers",
        "cells": "nauc",
        "local_rule": "operating_points",
    },
    findings=summary.findings,
    advice=summary.advice,
    own_findings=own_findings,
    terms={
        **BASELINE_TERMS,
        "area": "The area under a rule's curve of coverage against set size. Larger is better, and "
        "100% is the most. Differences are in percentage points.",
        "held-out rows": "Rows on which nothing was fitted or chosen.",
        "cell": "One dataset with one classifier.",
        "PE, PE*": "Le Capitaine proposes PE, a family of rules that includes Ha's, and PE*, which "
        "picks a member for each row.",
    },
    display_names=names.DISPLAY_NAMES,
    claims=(*claims_printed.CLAIMS, *claims_findings.CLAIMS),
    helpers={
        "declaration": declaration,
        "names": names,
        "summary": summary,
        "classifiers": DESCRIPTIONS,
        "components_note": lambda run: components_note(on_components(run.tables, run.settings)),
    },
    reference="H. Le Capitaine. A unified view of class-selection with probabilistic classifiers. "
    "Pattern Recognition, 2014.",
)
