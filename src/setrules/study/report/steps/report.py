"""Decide the papers' claims, and write the report, its summary, LaTeX tables and provenance."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from setrules.base.storage import read_json, write_json, write_text
from setrules.base.tables import read_table, write_table
from setrules.base.wording import counted
from setrules.study.published.comparison import compare_results
from setrules.study.published.results import Results, published_advice, published_results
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
    described = [read_json(path) for path in descriptions]
    images = {path.as_posix(): path.read_bytes() for path in figures}
    decided = decide_claims(frames)
    write_table(claims, decided)
    fetched = map(read_json, statuses)
    opened = [name for record in records for name in record.get("opened", {})]
    made_from = provenance(settings, fetched, described, recipes, [*tables, claims], opened)

    published = published_results()
    ours = Results(made_from, frames | {claims.stem: read_table(claims)})
    comparison = compare_results(ours, published)
    made_from["verification"] = [comparison.in_one_line(), *comparison.reasons()]

    run = Run(frames, images, made_from, described, records, rules)
    exhibits = exhibits_of(run)
    opening = Opening.of(run, parts_of(run).values(), decided)
    if run.missing and comparison.compared and not opening.own_first:
        opening = _beside_published(opening, run, published)
    names = {name: shown for part in PARTS.values() for name, shown in part.display_names.items()}
    names |= {name: name for kind in run.members for name in run.own(kind)}
    for path in latex_tables:
        write_text(path, latex(path.stem, exhibits[path.stem], names))
    last_line = f"\n{comparison.in_one_line()}\n" if comparison.compared else ""
    write_text(summary, opening.as_text() + last_line)
    write_json(origin, run.provenance, indent=2)
    write_text(page, render(run, opening, decided, exhibits))


def _beside_published(opening: Opening, run: Run, published: Results) -> Opening:
    """A run that lacks datasets may advise otherwise than the whole study, so it gives both."""
    found = counted(len(run.provenance["datasets"]) - len(run.missing), "dataset")
    whole = counted(len(published.provenance["datasets"]), "dataset")
    advice = [(f"{heading} (published, on {whole})", text) for heading, text in published_advice()]
    advice += [(f"{heading} (this run, on {found})", text) for heading, text in opening.advice]
    return replace(opening, advice=advice)
