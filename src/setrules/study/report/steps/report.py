"""Decide the papers' claims, and write the report, its summary, LaTeX tables and provenance."""

from pathlib import Path
from typing import Any

from setrules.base.storage import read_json, write_json, write_text
from setrules.base.tables import read_table, write_table
from setrules.study.report.latex import latex
from setrules.study.report.opening import Opening
from setrules.study.report.page import PARTS, decide_claims, exhibits_of, parts_of, render
from setrules.study.report.part import Run
from setrules.study.report.provenance import provenance


def main(
    *,
    tables: list[Path],
    figures: list[Path],
    statuses: list[Path],
    descriptions: list[Path],
    usage: list[Path],
    settings: dict[str, Any],
    rules: dict[str, Any],
    page: Path,
    claims: Path,
    summary: Path,
    origin: Path,
    latex_tables: list[Path],
) -> None:
    frames = {path.stem: read_table(path) for path in tables}
    records = [read_json(path) for path in usage]
    recipes = [read_json(path) for record in records if (path := Path(record["recipe"])).exists()]
    libraries = {name: v for recipe in recipes for name, v in recipe.get("libraries", {}).items()}
    described = [read_json(path) for path in descriptions]
    images = {path.as_posix(): path.read_bytes() for path in figures}
    made_from = provenance(settings, map(read_json, statuses), described, libraries)
    run = Run(frames, images, made_from, described, records, rules)
    decided, exhibits = decide_claims(frames), exhibits_of(run)
    opening = Opening.of(run, parts_of(run).values(), decided)
    names = {name: shown for part in PARTS.values() for name, shown in part.display_names.items()}
    names |= {name: name for kind in run.members for name in run.own(kind)}
    for path in latex_tables:
        write_text(path, latex(path.stem, exhibits[path.stem], names))
    write_text(summary, opening.as_text())
    write_table(claims, decided)
    write_json(origin, run.provenance, indent=2)
    write_text(page, render(run, opening, decided, exhibits))
