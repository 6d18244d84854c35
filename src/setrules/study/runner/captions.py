"""Marking figures and tables for `snakemake --report`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from snakemake.io import report

from setrules.base.storage import write_text
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.fingerprint import short_hash
from setrules.study.runner.folders import folder


def captioned(path: str, caption: str, category: str) -> str:
    """An output with its caption. Snakemake wants each caption in a file, so one is made."""
    # Snakemake adds a link to each of `files` to this template, and warns where two share a name.
    template = caption + "\n{% set files = [] %}"
    file = Path(".snakemake/captions", f"{short_hash(template)}.rst").absolute()
    if not file.exists():
        with stopping_on_faults():
            write_text(file, template)
    kind = "Figures" if path.startswith("figures/") else "Tables"
    label = path.replace("<reports>", str(folder("reports")))
    return report(path, str(file), category, subcategory=kind, labels={"file": label})


def all_captioned(captions: Mapping[str, str], category: str) -> list[str]:
    return [captioned(path, caption, category) for path, caption in captions.items()]


def pdfs(figures: Iterable[str]) -> list[str]:
    """The PDF that is saved beside each PNG."""
    return [f"{figure.removesuffix('.png')}.pdf" for figure in figures]
