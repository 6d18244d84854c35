"""The figures of the first paper's study, and the verdicts on both papers."""

import pandas as pd

from scripts.manual.markdown import table
from setrules.base.tables import where
from setrules.base.wording import listed, number, p_value, percent
from setrules.study.report.verdicts import Tables, Verdict
from setrules.study.selection.components import on_components
from setrules.study.selection.exhibits.results import local_rule, pe_star_readings
from setrules.study.selection.names import (
    ALL,
    DATASET_MEANS,
    QUALITY_SIZE,
    TABLE_2_CLASSIFIERS,
    TABLE_2_RULES,
)
from setrules.study.selection.summary import grid_shortfall
from setrules.study.selection.views import agreeing_cells, gains_over_ha, on_test_parts, ranks_of


def values(tables: Tables) -> dict[str, str]:
    mean_gap, largest_gap = grid_shortfall(tables)
    readings = pe_star_readings(tables)
    return {
        "claims": str(len(tables["claims"])),
        "verdicts": _verdicts(tables["claims"]),
        **_table_2(tables),
        "pe_star_readings": table(readings.headings, _named_in_code(readings.rows)),
        "stages": _stages(tables),
        "grid_mean_gap": percent(mean_gap),
        "grid_largest_gap": percent(largest_gap),
        "rules": _rules(tables),
        **_local_rule(tables),
        "accuracies": _accuracies(tables["classifiers"]),
    }


def _named_in_code(rows: list[list[str]]) -> list[list[str]]:
    return [[f"`{name}`", *cells] for name, *cells in rows]


def _verdicts(claims: pd.DataFrame) -> str:
    rows = [
        [paper, *(len(where(own, verdict=verdict.value)) for verdict in Verdict)]
        for paper, own in claims.groupby("paper", sort=False)
    ]
    return table(["paper", *Verdict], rows)


def _table_2(tables: Tables) -> dict[str, str]:
    agrees = agreeing_cells(tables["table2"])
    matching = agrees[agrees].index
    cells = where(tables["table2"], classifier=TABLE_2_CLASSIFIERS)
    gaps = cells.set_index(["classifier", "dataset"])[["rule", "difference"]]
    is_matching = gaps.index.isin(matching)
    of_ha = where(gaps[is_matching], rule="ha")["difference"]
    of_others = gaps[~is_matching].query("rule != 'pe_star'")["difference"]
    printed = where(on_test_parts(cells, tables["datasets"]), rule="pe_star")["printed"]
    variants = where(tables["pe_star_variants"], uses_true_label=False)
    variants = on_test_parts(variants, tables["datasets"])
    readings = variants.groupby(["neighbours", "infeasible"])["nauc_grid"].mean()
    return {
        "matching_cells": str(len(matching)),
        "printed_cells": str(len(agrees)),
        "matching_names": "; ".join(
            f"`{classifier}` on {listed(own['dataset'])}"
            for classifier, own in matching.to_frame(index=False).groupby("classifier")
        ),
        "matching_ha_gap": percent(of_ha.abs().max(), 2),
        "other_cells_gap": percent(of_others.abs().mean()),
        "pe_star_printed": percent(printed.mean()),
        "pe_star_ours": f"{percent(readings.min())} to {percent(readings.max())}",
    }


def _stages(tables: Tables) -> str:
    def row(name: str, cases: int, ranks: pd.Series) -> list[object]:
        return [name.replace("*", r"\*"), cases, *(number(ranks[rule]) for rule in TABLE_2_RULES)]

    cases = where(tables["rank_tests"], source="printed", classifier=ALL)["cases"].item()
    rows = [row("The printed table", cases, ranks_of(tables["ranks"], "printed", ALL))]
    for change, own in tables["stages"].groupby("change", sort=False):
        rows.append(row(change, own["cases"].iloc[0], own.set_index("rule")["mean_rank"]))
    return table(["", "cells", *TABLE_2_RULES], rows)


def _rules(tables: Tables) -> str:
    scope = {"source": "extended", "classifier": DATASET_MEANS}
    areas = where(tables["ranks"], **scope).set_index("rule")["mean_area"]
    tests = where(tables["against_ha"], **scope).set_index("second")
    heldout = where(tables["operating_points"], protocol="heldout")
    points = heldout.groupby("rule").mean(numeric_only=True)
    rows = []
    for rule, area in areas.sort_values(ascending=False, kind="stable").items():
        against_ha = ["", ""]
        if rule in tests.index:
            test = tests.loc[rule]  # its wins are those of ha
            against_ha = [f"{test['losses']} / {test['wins']}", p_value(test["p_wilcoxon"])]
        coverage = percent(points.loc[rule, f"coverage_at_{QUALITY_SIZE:g}"])
        size = number(points.loc[rule, "size_at_95"])
        rows.append([f"`{rule}`", percent(area, 2), *against_ha, coverage, size])
    headings = ["rule", "exact area (%)", "datasets better / worse than `ha`", "p"]
    headings += [f"coverage at mean size {QUALITY_SIZE:g} (%)", "mean size at 95% coverage"]
    return table(headings, rows)


def _local_rule(tables: Tables) -> dict[str, str]:
    gains = gains_over_ha(tables["operating_points"])["local"]
    by_classifier = gains.groupby("classifier").mean()
    exhibit = local_rule(tables, on_components(tables, {"custom_classifiers": {}}))
    return {
        "local_rule": table([x.replace("|", ": ") for x in exhibit.headings], exhibit.rows),
        "local_median": percent(gains.median()),
        "local_nb": percent(by_classifier["nb"]),
        "local_svm": percent(by_classifier["svm"]),
    }


def _accuracies(classifiers: pd.DataFrame) -> str:
    rows = [
        [name, *map(percent, own["accuracy"])]
        for name, own in classifiers.groupby("classifier", sort=False)
    ]
    return table(["", *classifiers["dataset"].unique()], _named_in_code(rows))
