"""What a study tells the settings, the workflow and the report about itself.

Snakemake reads every declaration before its first job, so a declaration imports neither pandas
nor Matplotlib. What needs them is the study's part of the page: see `report/part.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from setrules.study.sections import Section

Cells = Sequence[tuple[str, str]]  # (dataset, classifier) pairs


class Caption(NamedTuple):
    text: str
    alt: str


@dataclass(frozen=True)
class Study:
    """`name` is also the study's folder, its .smk file and its target rule."""

    name: str
    # Its keys in config.yaml.
    settings: Mapping[str, type[Section]]
    # Its files in reports/tables, by their stems, with what each holds.
    tables: Mapping[str, str]
    # Its PNG files, by their paths.
    figures: Mapping[str, Caption]
    # The tables of its part of the page, which are also saved in reports/latex.
    exhibits: Sequence[str]
    # The paths of further figures, which depend on the run's datasets and classifiers.
    more_figures: Callable[[Cells], list[str]] = lambda cells: []
    # Whether it needs the posteriors of `datasets` under `classifiers`.
    uses_datasets: bool = True
    # From the settings, the datasets that it chooses for itself.
    own_datasets: Callable[[Any], list[str]] = lambda settings: []
    # Raises InputError if its settings do not fit the others.
    check: Callable[[Any], None] = lambda settings: None
    # What its tables and paths use in a classifier's place, so that no classifier may be called so.
    reserved_names: Sequence[str] = ()

    @property
    def table_files(self) -> dict[str, str]:
        return {f"reports/tables/{name}.csv": caption for name, caption in self.tables.items()}
