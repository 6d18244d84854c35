"""The figures of the study of limits on real data."""

import pandas as pd

from scripts.manual.markdown import table
from setrules.base.tables import where
from setrules.base.wording import number, percent, with_interval
from setrules.study.report.verdicts import Tables

_LIMITS = {
    "error": "error at most 2%",
    "class_error": "each class's error at most 15%",
    "several": "error, size and rejection",
}


def values(tables: Tables) -> dict[str, str]:
    pooled = where(tables["constraints"], source="scored")
    split = where(tables["constraints_split"], source="scored")
    of_error = where(pooled, limits="error").set_index("calibration")
    plugin = where(split, limits="error", calibration="plugin").set_index("calibrated")
    cells = where(tables["constraints_cells"], limits="error", calibration="certified", binds=True)
    exceeded = cells.groupby(["dataset", "source"])["clearly_exceeded"].mean()
    parzen = tables["constraints_parzen"]
    return {
        "limits": _limits(pooled, split),
        "plugin_uncalibrated": percent(plugin["broken"].loc[False], 0),
        "plugin_calibrated": percent(plugin["broken"].loc[True], 0),
        "plugin_uncalibrated_error": percent(plugin["error"].loc[False]),
        "recalibrated_error": percent(of_error.loc["recalibrated", "error"]),
        "certified_broken": percent(of_error.loc["certified", "broken"]),
        "usps_exceeded": percent(exceeded["usps", "training"], 0),
        "vowel_exceeded": percent(exceeded["vowel", "groups"], 0),
        "parzen": _parzen(parzen),
        "parzen_vehicle_error": percent(where(parzen, dataset="vehicle")["error"].item()),
    }


def _limits(pooled: pd.DataFrame, split: pd.DataFrame) -> str:
    rows = []
    for row in pooled.itertuples():
        same = where(split, limits=row.limits, calibration=row.calibration)
        by_kind = same.set_index("calibrated")["broken"]
        rows.append(
            [
                _LIMITS[row.limits] if row.calibration == "plugin" else "",
                row.calibration.replace("plugin", "plug-in"),
                row.fitted,
                row.too_few_rows + row.unmet,
                with_interval(row.broken, row.broken_low, row.broken_high),
                percent(by_kind.loc[False]),
                percent(by_kind.loc[True]),
                number(row.size_ratio),
            ]
        )
    headings = ["limits", "calibration", "fitted", "refused", "broken (%)"]
    return table([*headings, "uncalibrated", "calibrated", "size"], rows)


def _parzen(parzen: pd.DataFrame) -> str:
    rows = [
        [
            row.dataset.title(),
            percent(row.top_error),
            with_interval(row.error, row.error_low, row.error_high),
            with_interval(row.indistinct, row.indistinct_low, row.indistinct_high),
            percent(row.rejection),
            number(row.mean_size),
        ]
        for row in parzen.itertuples()
    ]
    return table(
        ["dataset", "top class wrong", "error", "indistinct", "rejected", "mean size"], rows
    )
