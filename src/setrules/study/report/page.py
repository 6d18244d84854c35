"""The report as one HTML file, with its figures and styles inside."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from setrules.base import wording
from setrules.base.storage import damaged
from setrules.study.report import captions, summary
from setrules.study.report.exhibit import Exhibit
from setrules.study.report.usage import usage
from setrules.study.report.verdicts import Tables, Verdict
from setrules.study.selection import names
from setrules.study.selection.exhibits import replication, results
from setrules.study.selection.views import where
from setrules.study.simulation import exhibits as constrained

_CSS_PIXELS_PER_PIXEL = 0.72  # figures are saved at 150 dpi


@dataclass(frozen=True)
class Run:
    """All that the report shows. `figures` holds PNG files by their path."""

    tables: Tables
    claims: pd.DataFrame
    figures: Mapping[str, bytes]
    provenance: Mapping[str, Any]
    descriptions: Sequence[Mapping[str, Any]]
    records: Sequence[Mapping[str, Any]]


def exhibits_of(run: Run) -> dict[str, dict[Any, Exhibit]]:
    """The page's tables by name. Where the reader picks one of several, each has its own key."""
    tables, settings = run.tables, run.provenance["settings"]
    single = {"usage": usage(run.records)}
    picked: dict[str, dict[Any, Exhibit]] = {}
    if "nauc" in tables:
        sources = {name: own["source"] for name, own in run.provenance["datasets"].items()}
        quality = tables["classifiers"]
        single |= {
            "table1_datasets": replication.datasets(tables, sources),
            "table3_friedman": replication.table_3(tables),
            "stages": replication.stages(tables),
            "rank_tests": replication.rank_tests(tables),
            "classifiers": results.classifiers(
                quality, "classifier", "The classifiers on held-out rows, averaged over datasets."
            ),
            "operating_points": results.operating_points(tables),
            "set_quality": results.set_quality(tables),
            "guarantees": results.guarantees(tables, settings["guarantee"]["confidence"]),
            "local_rule": results.local_rule(tables),
        }
        scopes = tables["rank_tests"][["source", "classifier"]].itertuples(index=False, name=None)
        picked |= {
            "table2_areas": replication.table_2(tables),
            "rankings": {key: results.ranking(tables, *key) for key in scopes},
            "cells": results.cells(tables),
            "calibration": {
                key: results.classifiers(own, "classifier", f"{', '.join(key)}: calibration.")
                for key, own in quality.groupby(["dataset", "classifier"], sort=False)
            },
        }
    if "simulation" in tables:
        single |= {
            "jrad_table1": constrained.table_1(tables, bagging=False),
            "jrad_table1_bagged": constrained.table_1(tables, bagging=True),
            "repeated_draws": constrained.repeated_draws(tables),
        }
    if "constraints" in tables:
        picked["limits"] = constrained.limits(tables)
    every = {name: {None: exhibit} for name, exhibit in single.items()} | picked
    return {name: {key: x for key, x in own.items() if x.rows} for name, own in every.items()}


def render(run: Run, exhibits: Mapping[str, Mapping[Any, Exhibit]]) -> str:
    environment = Environment(
        loader=PackageLoader("setrules.study.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        run=run,
        tables=run.tables,
        settings=run.provenance["settings"],
        exhibits=exhibits,
        image=lambda path: _embedded(path, run.figures[path]),
        captions=captions,
        names=names,
        summary=summary,
        verdicts=list(Verdict),
        where=where,
    )
    environment.filters.update(
        listed=wording.listed,
        counted=wording.counted,
        percent=wording.percent,
        pretty=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    )
    return environment.get_template("report.html.jinja").render()


def _embedded(path: str, png: bytes) -> dict[str, Any]:
    """An image's attributes. Lossless WebP keeps every pixel in about a third of the bytes."""
    try:
        image = Image.open(io.BytesIO(png)).convert("RGB")
    except (OSError, SyntaxError) as error:
        raise damaged(Path(path), "it is not a whole image") from error
    packed = io.BytesIO()
    image.save(packed, format="webp", lossless=True, quality=10, method=1)
    return {
        "src": f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}",
        "width": round(image.width * _CSS_PIXELS_PER_PIXEL),
        "height": round(image.height * _CSS_PIXELS_PER_PIXEL),
    }
