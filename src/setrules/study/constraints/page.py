"""The study's part of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import counted, listed, number, percent, stated_percent, with_interval
from setrules.study.constraints.parzen_table import parzen_exhibit, parzen_outcomes
from setrules.study.report.part import Part
from setrules.study.report.verdicts import Tables

SOURCES = {
    "scored": "Rows like the test rows",
    "training": "Out-of-fold training rows",
    "groups": "Other groups of rows",
}
_LIMITS = {"error": "Error", "class_error": "Error per class", "several": "Several"}
_KINDS = {False: "uncalibrated", True: "calibrated"}


def limits(tables: Tables) -> dict[str, TextTable]:
    """For each source of calibration rows, how often each way of fitting breaks a limit."""
    exhibits = {}
    for source, own in tables["constraints"].groupby("source", sort=False):
        split = where(tables["constraints_split"], source=source)
        rows = []
        for row in own.itertuples():
            same = where(split, limits=row.limits, calibration=row.calibration)
            by_kind = same.set_index("calibrated")["broken"].reindex(list(_KINDS))
            rows.append(
                [
                    _LIMITS[row.limits],
                    row.calibration.replace("plugin", "plug-in"),
                    *map(str, (row.cells, row.fitted, row.too_few_rows + row.unmet)),
                    with_interval(row.broken, row.broken_low, row.broken_high),
                    *map(percent, (*by_kind, row.clearly_exceeded)),
                    number(row.size_ratio),
                ]
            )
        headings = ["Limits", "Fitted as", "Cells", "Rules", "Refused", "Broken (%)"]
        headings += ["Uncalibrated", "Calibrated", "Clearly (%)", "Size"]
        caption = (
            f"Calibration on: {SOURCES[source].lower()}. Broken: the share of fitted rules that "
            "break a limit, with a 95% interval over the cells, and then "
            "for each kind of classifier. Clearly: the share whose excess on held-out rows is "
            "beyond noise. Size: the mean set size over the empirical rule's, in the median cell."
        )
        exhibits[SOURCES[source]] = TextTable(caption, headings, rows, labels=2)
    return exhibits


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    rows = where(tables["constraints"], source="scored", limits="error").set_index("calibration")
    if not len(rows) or rows["broken"].isna().any():
        return
    split = where(
        tables["constraints_split"], source="scored", limits="error", calibration="plugin"
    )
    plugin = listed(
        f"{percent(row.broken, 0)}% of trials with {_KINDS[row.calibrated]} classifiers "
        f"({row.classifiers})"
        for row in split.dropna(subset="broken").itertuples()
    )
    limit, confidence = (settings["constraints"][key] for key in ("error", "confidence"))
    broken, size = rows["broken"], rows.loc["certified", "size_ratio"]
    sentences = (
        f"A rule that takes the classifier's probabilities at face value breaks a limit of "
        f"{stated_percent(limit)} on the error in {plugin}. Recalibrating the probabilities on "
        f"labelled rows gives {percent(broken['recalibrated'], 0)}%, and meeting the limit exactly "
        f"on those rows {percent(broken['empirical'], 0)}%. A rule certified with "
        f"{stated_percent(confidence)} confidence breaks it in {percent(broken['certified'])}% of "
        f"{counted(rows.loc['certified', 'fitted'], 'trial')}, with sets typically {number(size)} "
        "times as large as by meeting it exactly. Any excess counts, however small, and new rows "
        "are drawn like the labelled ones."
    )
    yield "Limits on real data", sentences


def exchangeability_failures(tables: Tables) -> list[str]:
    """Where more than 5% of certified rules exceed the error limit beyond the noise of the test."""
    cells = where(tables["constraints_cells"], limits="error", calibration="certified", binds=True)
    shares = cells.groupby(["dataset", "source"], sort=False)["clearly_exceeded"].mean()
    return [
        f"{dataset}, calibrated on {SOURCES[source].lower()} ({percent(share, 0)}% of rules)"
        for (dataset, source), share in shares[shares > 0.05].items()
    ]


PART = Part(
    sections={"limits": "Limits on real data", "parzen": "The second paper's rule on real data"},
    exhibits=lambda run: {"limits": limits(run.tables), "parzen": parzen_exhibit(run.tables)},
    sources={"limits": "constraints", "parzen": "constraints_parzen"},
    findings=findings,
    helpers={
        "exchangeability_failures": exchangeability_failures,
        "stated_percent": stated_percent,
        "parzen_outcomes": parzen_outcomes,
    },
)
