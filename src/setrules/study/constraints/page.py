"""The study's part of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import number, percent, stated_percent, with_interval
from setrules.study.report.part import Part
from setrules.study.report.verdicts import Tables

SOURCES = {
    "scored": "Rows exchangeable with the test rows",
    "training": "Out-of-fold training rows",
    "groups": "Other groups of rows",
}
_LIMITS = {"error": "Error", "class_error": "Error per class", "several": "Error, size, rejection"}


def limits(tables: Tables) -> dict[str, TextTable]:
    """For each source of calibration rows, how often each calibration breaks a limit."""
    exhibits = {}
    for source, own in tables["constraints"].groupby("source", sort=False):
        rows = [
            [
                _LIMITS[row.limits],
                row.calibration.replace("plugin", "plug-in"),
                *map(str, (row.cells, row.fitted, row.too_few_rows + row.unmet)),
                with_interval(row.broken, row.broken_low, row.broken_high),
                percent(row.clearly_exceeded),
                number(row.size_ratio),
            ]
            for row in own.itertuples()
        ]
        headings = ["Limits", "Calibration", "Cells", "Fitted", "Refused", "Broken (%)"]
        headings += ["Clearly so (%)", "Size"]
        caption = (
            f"Calibration on: {SOURCES[source].lower()}. The share of fitted rules that break a "
            "limit, with its 95% interval; the share whose excess on held-out rows is beyond "
            "noise; and their mean set size over the empirical rule's, in the median cell. Cells "
            "count only if the top class alone would break a limit."
        )
        exhibits[SOURCES[source]] = TextTable(caption, headings, rows, labels=2)
    return exhibits


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    rows = where(tables["constraints"], source="scored", limits="error").set_index("calibration")
    if len(rows) and rows["broken"].notna().all():
        broken = rows["broken"].map(percent)
        limit, confidence = (settings["constraints"][key] for key in ("error", "confidence"))
        sentence = (
            f"A limit of {stated_percent(limit)} on the error is broken in "
            f"{broken['plugin']}% of trials by trusting the posteriors, in {broken['empirical']}% "
            f"by meeting it on labelled rows, and in {broken['certified']}% by a rule certified "
            f"with {stated_percent(confidence)} confidence. Certifying makes the sets "
            f"{number(rows.loc['certified', 'size_ratio'])} times as large in the median cell, and "
            "holds only for new rows that are exchangeable with the labelled ones."
        )
        yield "Limits on real data", sentence


def exchangeability_failures(tables: Tables) -> list[str]:
    """Where more than 5% of certified rules exceed the error limit beyond the noise of the test."""
    cells = where(tables["constraints_cells"], limits="error", calibration="certified", binds=True)
    shares = cells.groupby(["dataset", "source"], sort=False)["clearly_exceeded"].mean()
    return [
        f"{dataset}, calibrated on {SOURCES[source].lower()} ({percent(share, 0)}% of rules)"
        for (dataset, source), share in shares[shares > 0.05].items()
    ]


PART = Part(
    sections={"limits": "Limits on real data"},
    exhibits=lambda run: {"limits": limits(run.tables)},
    findings=findings,
    helpers={"exchangeability_failures": exchangeability_failures},
)
