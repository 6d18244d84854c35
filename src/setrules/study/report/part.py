"""What a study adds to the report. Each study's `page.py` holds one `Part`, called `PART`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from setrules.base.text_table import TextTable
from setrules.study.report.rules import Described
from setrules.study.report.verdicts import Claim, Tables

Findings = Iterable[tuple[str, str]]  # headings, each with a sentence or two of plain text
# Tables by the names in `Study.exhibits`. Where the reader picks one of several, each has a key.
Exhibits = Mapping[str, TextTable | Mapping[Any, TextTable]]

# For the `terms` of each study that tests rules against Ha's.
BASELINE_TERMS = {
    "ha": "Ha's rule, the baseline. It keeps the top class, and each other class whose posterior "
    "passes a threshold.",
    "p": "The chance of so clear a gap between two equally good rules. Below 0.05 the gap is "
    "significant. Holm's p allows for testing many rules at once.",
}


@dataclass(frozen=True)
class Run:
    """All that the report shows. `figures` holds PNG files by their path.

    `descriptions` are of datasets, and `records` of jobs.
    """

    tables: Tables
    figures: Mapping[str, bytes]
    provenance: Mapping[str, Any]
    descriptions: Sequence[Mapping[str, Any]]
    records: Sequence[Mapping[str, Any]]
    rules: Described

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.provenance["settings"]

    @property
    def missing(self) -> dict[str, str]:
        """The datasets that could not be had, with the reasons."""
        datasets = self.provenance["datasets"]
        return {name: own["reason"] for name, own in datasets.items() if not own["available"]}

    @property
    def members(self) -> dict[str, dict[str, bool]]:
        """The run's datasets, classifiers and rules, each with whether it is the user's own."""
        given = self.settings
        files = [*given["custom_datasets"], *given["custom_posteriors"]]
        models = given["custom_classifiers"]
        return {
            "dataset": {x["dataset"]: x["dataset"] in files for x in self.descriptions},
            "classifier": {name: name in models for name in [*given["classifiers"], *models]},
            "rule": {name: rule["is_own"] for name, rule in self.rules.items()},
        }

    def own(self, kind: str) -> list[str]:
        return [name for name, is_own in self.members[kind].items() if is_own]

    @property
    def is_mostly_own(self) -> bool:
        """Whether at least half of the datasets, the classifiers or the rules are the user's."""
        return any(0 < len(x) <= 2 * len(self.own(kind)) for kind, x in self.members.items())


@dataclass(frozen=True)
class Part:
    # The title of each section, by the stem of its file in the study's folder `templates`.
    sections: Mapping[str, str]
    exhibits: Callable[[Run], Exhibits]
    # For the opening, from the tables and the settings. The first also ends a run on the terminal.
    findings: Callable[[Tables, Mapping[str, Any]], Findings]
    # The stem of the CSV file behind each exhibit, unless it is the exhibit's own name.
    sources: Mapping[str, str] = field(default_factory=dict)
    # Whether a reader has to open its sections.
    folded: bool = True
    # The stem of a template for the top of the page. It must show the advice.
    first_screen: str | None = None
    # What a reader should do. It is set off above the findings.
    advice: Callable[[Run], Findings] = field(default=lambda run: ())
    # What the user's own datasets, classifiers and rules gave.
    own_findings: Callable[[Run], Findings] = field(default=lambda run: ())
    # The terms that the opening needs, each with its meaning.
    terms: Mapping[str, str] = field(default_factory=dict)
    # How a paper would print the names in its tables. The LaTeX tables use these.
    display_names: Mapping[str, str] = field(default_factory=dict)
    claims: Sequence[Claim] = ()
    # What its templates can use as `own.<name>`.
    helpers: Mapping[str, Any] = field(default_factory=dict)
    # The paper that it tests.
    reference: str = ""
