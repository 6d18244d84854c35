"""What a study adds to the report. Each study's `page.py` holds one `Part`, called `PART`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from setrules.base.text_table import TextTable
from setrules.study.report.rules import Described
from setrules.study.report.verdicts import Claim, Tables

# Tables by the names in `Study.exhibits`. Where the reader picks one of several, each has a key.
Exhibits = Mapping[str, TextTable | Mapping[Any, TextTable]]


@dataclass(frozen=True)
class Run:
    """All that the report shows. `figures` holds PNG files by their path."""

    tables: Tables
    figures: Mapping[str, bytes]
    provenance: Mapping[str, Any]
    descriptions: Sequence[Mapping[str, Any]]
    records: Sequence[Mapping[str, Any]]
    rules: Described

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.provenance["settings"]


@dataclass(frozen=True)
class Part:
    # The title of each section, by the stem of its file in the study's folder `templates`.
    # A template there called `opening` is put above the findings.
    sections: Mapping[str, str]
    exhibits: Callable[[Run], Exhibits]
    # From the tables and the settings: headings for the summary, each with a sentence or two.
    findings: Callable[[Tables, Mapping[str, Any]], Iterable[tuple[str, str]]]
    claims: Sequence[Claim] = ()
    # What its templates can use as `own.<name>`.
    helpers: Mapping[str, Any] = field(default_factory=dict)
    # The paper that it tests.
    reference: str = ""
