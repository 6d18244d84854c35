"""What the rules achieve on held-out rows."""

from collections.abc import Mapping

import pandas as pd

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import counted, number, p_value, percent, stated_percent, with_interval
from setrules.curves.metrics import METRICS
from setrules.study.report.verdicts import Tables
from setrules.study.selection import names
from setrules.study.selection.components import components_note
from setrules.study.selection.leads import over_datasets, pe_star_leads, tested_lead
from setrules.study.selection.names import QUALITY_SIZE, RANKING_TITLES
from setrules.study.selection.views import gains_over_ha

_POINT_HEADINGS = [
    *(f"Coverage (%) at mean size|{size:g}" for size in names.MEAN_SIZES),
    *(f"Mean size at coverage|{level:.0%}" for level in names.COVERAGES),
]


def _points(row: Mapping[str, float]) -> list[str]:
    coverages = [percent(row[column]) for column in names.COVERAGE_COLUMNS]
    return coverages + [number(row[column]) for column in names.SIZE_COLUMNS]


def _means(table: pd.DataFrame, by: str | list[str] = "rule") -> pd.DataFrame:
    return table.groupby(by, sort=False).mean(numeric_only=True)


def _cells(table: pd.DataFrame) -> str:
    return counted(len(table[["dataset", "classifier"]].drop_duplicates()), "cell")


def ranking(tables: Tables, source: str, scope: str) -> TextTable:
    """Mean ranks and areas, and each rule's tests against `ha`."""
    ranks = where(tables["ranks"], source=source, classifier=scope)
    tests = where(tables["against_ha"], source=source, classifier=scope).set_index("second")
    rows = []
    for rank in ranks.sort_values("mean_rank", kind="stable").itertuples():
        cells = [rank.rule, number(rank.mean_rank), percent(rank.mean_area, 2)]
        if rank.rule in tests.index:
            test = tests.loc[rank.rule]
            cells += [
                percent(-test["mean_difference"], 2, signed=True),
                f"{test['losses']} / {test['wins']}",
                *map(p_value, test[["p_bonferroni_dunn", "p_wilcoxon", "p_wilcoxon_holm"]]),
            ]
        rows.append(cells + [""] * (8 - len(cells)) if len(tests) else cells)
    caption = f"{RANKING_TITLES[source]}, {scope}: mean ranks and areas in percent."
    headings = ["Rule", "Mean rank", "Mean area"]
    if len(tests):
        headings += ["Against ha|difference", "Against ha|won / lost"]
        headings += [f"p|{name}" for name in ("Bonferroni-Dunn", "Wilcoxon", "Wilcoxon-Holm")]
        cases = where(tables["rank_tests"], source=source, classifier=scope)["cases"].iloc[0]
        if (least := len(tests) * 2 * 0.5**cases) >= 0.05:
            caption += (
                f" With N = {cases} and {counted(len(tests), 'comparison')}, Wilcoxon-Holm cannot "
                f"give p below {number(min(least, 1), 3)}."
            )
    return TextTable(caption, headings, rows, grouped=len(tests) > 0)


def operating_points(tables: Tables) -> TextTable:
    heldout = where(tables["operating_points"], protocol="heldout")
    column = f"coverage_at_{QUALITY_SIZE:g}"
    means = _means(heldout).sort_values(column, ascending=False, kind="stable")
    rows = [[rule, *_points(row)] for rule, row in means.iterrows()]
    caption = f"Operating points on held-out rows, averaged over {_cells(heldout)}."
    return TextTable(caption, ["Rule", *_POINT_HEADINGS], rows, grouped=True)


def cells(tables: Tables) -> dict[tuple[str, str], TextTable]:
    """For each dataset and classifier, its areas with intervals and its operating points."""
    exact = where(tables["intervals"], protocol="heldout", area="nauc").drop(columns="protocol")
    points = where(tables["operating_points"], protocol="heldout").drop(columns="protocol")
    joined = where(tables["nauc"], protocol="heldout").merge(exact).merge(points)
    exhibits = {}
    for (dataset, classifier), own in joined.groupby(["dataset", "classifier"], sort=False):
        rows = []
        for x in own.to_dict("records"):
            area = with_interval(x["nauc"], x["low"], x["high"], 2)
            ends = x["difference_low"], x["difference_high"]
            lead = with_interval(x["difference_from_ha"], *ends, 2)
            rows.append([x["rule"], area, "" if x["rule"] == "ha" else lead, *_points(x)])
        accuracy = own["accuracy"].iloc[0]
        caption = f"{dataset}, {classifier}: held-out accuracy {percent(accuracy)}%. " + (
            "Exact areas in percent, with 95% paired bootstrap intervals."
            if accuracy < 1
            else "The classifier makes no error, so the areas are undefined."
        )
        headings = ["Rule", "Area|nauc", "Area|minus ha's", *_POINT_HEADINGS]
        exhibits[dataset, classifier] = TextTable(caption, headings, rows, grouped=True)
    return exhibits


def classifiers(table: pd.DataFrame, caption: str) -> TextTable:
    """Accuracy, log loss and calibration error, before and after calibration."""
    keys, rows = ("accuracy", "log_loss", "calibration_error"), []
    for name, row in _means(table, "classifier").iterrows():
        accuracy, loss, error = ((row[f"{key}_before"], row[key]) for key in keys)
        losses = (number(x, 3) for x in loss)
        rows.append([name, *map(percent, accuracy), *losses, *map(percent, error)])
    measures = ("Accuracy (%)", "Log loss", "Calibration error (%)")
    headings = [f"{measure}|{when}" for measure in measures for when in ("before", "after")]
    return TextTable(caption, ["Classifier", *headings], rows, grouped=True)


def set_quality(tables: Tables) -> TextTable:
    table = tables["set_quality"]
    rows = []
    for rule, row in _means(table).iterrows():
        values = ((percent if x.is_share else number)(row[key]) for key, x in METRICS.items())
        rows.append([rule, *values, percent(row["ha_coverage"])])
    headings = ["Rule", *(metric.title for metric in METRICS.values()), "ha at that size"]
    caption = (
        f"Each rule's largest sets within a mean size of {QUALITY_SIZE:g}, and the utility rules' "
        f"own sets, in percent and averaged over {_cells(table)}."
    )
    return TextTable(caption, headings, rows)


def guarantees(tables: Tables, confidence: float) -> TextTable:
    table = tables["guarantees"]
    kinds = {
        "marginal": "On average",
        "confident": f"With {stated_percent(confidence)} confidence",
        "per class": "For each class",
    }
    columns = ["coverage", "mean_size", "worst_class_coverage"]
    means = _means(table, ["rule", "guarantee"]).reindex(columns=columns)
    rows = []
    for rule in table["rule"].unique():
        rows.append([rule])
        for kind in kinds:
            coverage, size, worst = means.loc[rule, kind]
            rows[-1] += [percent(coverage), number(size), percent(worst)]
    headings = ["Rule", *(f"{kind}|{METRICS[x].title}" for kind in kinds.values() for x in columns)]
    level = stated_percent(table["level"].max())
    caption = f"Thresholds set for {level} coverage: what they achieve, over {_cells(table)}."
    if len(refused := table[table["coverage"].isna()]):
        caption += f" In {_cells(refused)}, a guarantee had too few rows and is not in its mean."
    return TextTable(caption, headings, rows, grouped=True)


def local_rule(tables: Tables, reduced: list[tuple[str, str]]) -> TextTable:
    """`reduced` are the cells whose classifier sees principal components only."""
    gains = gains_over_ha(tables["operating_points"])
    rules = [rule for rule in ("local", "knn") if rule in gains]
    groups = [*gains.groupby("classifier", sort=False), ("all", gains)] if rules else []
    if rules and 0 < len(rest := gains[~gains.index.isin(reduced)]) < len(gains):
        groups.append(("all that see every feature", rest))
    rows = []
    for classifier, own in groups:
        rows.append([classifier, str(len(own))])
        for gain in (own[rule] for rule in rules):
            rows[-1] += [percent(x, 2, signed=True) for x in (gain.mean(), gain.median())]
            rows[-1].append(f"{sum(gain > 0)} / {sum(gain < 0)}")
    headings = [f"{rule}|{name}" for rule in rules for name in ("mean", "median", "won / lost")]
    caption = f"Coverage gained over ha at a mean size of {QUALITY_SIZE:g}, in points."
    caption = f"{caption} {components_note(reduced)}".strip()
    return TextTable(caption, ["Classifier", "Cells", *headings], rows, grouped=True)


def pe_star_readings(tables: Tables) -> TextTable:
    rows = []
    for reading, leads in pe_star_leads(tables).items():
        means = leads.groupby("dataset").mean().round(12)
        if len(means):
            won_and_lost = f"{sum(means > 0)} / {sum(means < 0)}"
            _, low, high = (percent(x, 2, signed=True) for x in over_datasets(means))
            rows.append([reading, tested_lead(means), f"{low} to {high}", won_and_lost])
    caption = (
        "PE*'s exact area minus ha's on held-out rows, in points, under each reading. Datasets are "
        "averaged over their classifiers. The signed-rank test gives p. The interval is Student's, "
        "which one outlying dataset can widen past 0 although p is small."
    )
    return TextTable(caption, ["Reading", "Mean", "95% interval", "Datasets won / lost"], rows)
