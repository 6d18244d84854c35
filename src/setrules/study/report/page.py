"""The report as one HTML file, with its figures and styles inside."""

import io
import json
from collections.abc import Callable, Mapping
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import PackageLoader, PrefixLoader
from PIL import Image

from setrules.base import wording
from setrules.base.pages import data_url, page_environment
from setrules.base.storage import damaged
from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.study.datasets.missing import shown_reasons
from setrules.study.registry import STUDIES
from setrules.study.report.latex import is_heading
from setrules.study.report.opening import Opening
from setrules.study.report.part import Part, Run
from setrules.study.report.verdicts import Tables, Verdict

PARTS: dict[str, Part] = {
    name: import_module(f"setrules.study.{name}.page").PART for name in STUDIES
}
_CSS_PIXELS_PER_PIXEL = 0.72  # figures are saved at 150 dpi


def decide_claims(tables: Tables) -> pd.DataFrame:
    """Every study's claims. Those of a study that did not run are not testable."""
    claims = [claim for part in PARTS.values() for claim in part.claims]
    rows = [(x.paper, x.text, *map(str, x.decide(tables)), x.criterion, x.where) for x in claims]
    columns = ["paper", "claim", "verdict", "evidence", "criterion", "where"]
    return pd.DataFrame(rows, columns=columns)


def exhibits_of(run: Run) -> dict[str, dict[Any, TextTable]]:
    """The page's tables that have rows, by name and key. One that stands alone has the key None."""
    found: dict[str, Any] = {"usage": _usage(run)}
    for part in parts_of(run).values():
        found |= part.exhibits(run)
    keyed = {name: {None: x} if isinstance(x, TextTable) else x for name, x in found.items()}
    return {name: {key: x for key, x in own.items() if x.rows} for name, own in keyed.items()}


def _usage(run: Run) -> TextTable:
    jobs = pd.DataFrame(run.records, columns=["step", "wall_seconds", "cpu_seconds", "peak_mb"])
    stages = sorted(jobs.groupby("step"), key=lambda stage: -stage[1]["cpu_seconds"].sum())
    rows = []
    for step, own in [*stages, ("all", jobs)] if stages else []:
        wall = own["wall_seconds"]
        costs = own["cpu_seconds"].sum(), wall.sum(), wall.max(), own["peak_mb"].max()
        rows.append([step, str(len(own)), *(f"{cost:,.0f}" for cost in costs)])
    headings = ["Stage", "Jobs", "CPU (s)", "Elapsed (s)", "Longest job (s)", "Peak memory (MB)"]
    caption = "Time and memory of the jobs behind this report, when each last ran."
    return TextTable(caption, headings, rows)


def parts_of(run: Run) -> dict[str, Part]:
    return {name: part for name, part in PARTS.items() if name in run.settings["studies"]}


def _sources(
    run: Run, exhibits: Mapping[str, Mapping[Any, TextTable]]
) -> Callable[[TextTable], str | None]:
    """A function that gives the stem of the CSV file behind a table of the page."""
    stems = {name: name for name in run.tables}
    for part in parts_of(run).values():
        stems |= part.sources
    by_table = {id(x): stems.get(name) for name in exhibits for x in exhibits[name].values()}
    return lambda table: by_table[id(table)]


def _sections(parts: Mapping[str, Part]) -> list[tuple[str, str, str]]:
    """The folder, template and title of each section."""
    sections = [(name, *section) for name in parts for section in parts[name].sections.items()]
    claims = [("report", "claims", "The papers' claims, one by one")]
    has_claims = any(part.claims for part in parts.values())
    return [*sections, *(claims if has_claims else []), ("report", "run", "About this run")]


def render(
    run: Run,
    opening: Opening,
    claims: pd.DataFrame,
    exhibits: Mapping[str, Mapping[Any, TextTable]],
) -> str:
    folders = {name: PackageLoader(f"setrules.study.{name}") for name in ("report", *STUDIES)}
    environment = page_environment(PrefixLoader(folders))
    parts = parts_of(run)
    environment.globals.update(
        run=run,
        tables=run.tables,
        settings=run.settings,
        parts=parts,
        sections=_sections(parts),
        opening=opening,
        terms={term: text for part in parts.values() for term, text in part.terms.items()},
        figure_number=count(1).__next__,
        references=[part.reference for part in PARTS.values() if part.reference],
        claims=claims,
        exhibits=exhibits,
        source_of=_sources(run, exhibits),
        is_heading=is_heading,
        image=lambda path: _embedded(path, run.figures[path]),
        captions={path: x for study in STUDIES.values() for path, x in study.figures.items()},
        Verdict=Verdict,
        where=where,
        shown_reasons=shown_reasons,
    )
    environment.filters.update(
        listed=wording.listed,
        counted=wording.counted,
        percent=wording.percent,
        stated_percent=wording.stated_percent,
        pretty=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    )
    return environment.get_template("report/report.html.jinja").render()


def _embedded(path: str, png: bytes) -> dict[str, Any]:
    """An image's attributes. Lossless WebP keeps every pixel in about a third of the bytes."""
    try:
        image = Image.open(io.BytesIO(png)).convert("RGB")
    except (OSError, SyntaxError) as error:
        raise damaged(Path(path), "it is not a whole image") from error
    packed = io.BytesIO()
    image.save(packed, format="webp", lossless=True, quality=10, method=1)
    return {
        "src": data_url(packed.getvalue(), "webp"),
        "width": round(image.width * _CSS_PIXELS_PER_PIXEL),
        "height": round(image.height * _CSS_PIXELS_PER_PIXEL),
    }
