"""The study's settings, and the datasets and models that follow from them."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field, field_validator

from setrules.rules.registry import built_in_rules
from setrules.study.benchmark.names import LEVELS
from setrules.study.datasets.catalogue import BENCHMARK_ONLY, CATALOGUE, PAPER_DATASETS
from setrules.study.sections import Names, Section, Shares, Whole, known

if TYPE_CHECKING:
    from setrules.study.settings import Settings

_SOURCES = {
    "table": "further tables",
    "csv_texts": "texts",
    "json_texts": "texts",
    "logits": "stored networks",
    "prompts": "a language model",
}


class Benchmark(Section):
    datasets: Names | None = None
    repeats: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    more_rules: Names = ["prevalence", "raps_tuned", "saps_tuned"]
    methods: Annotated[Names, Field(min_length=1)] | None = None
    control: str | None = None
    levels: Annotated[Shares, Field(min_length=1, max_length=6)] = list(LEVELS)

    @field_validator("more_rules")
    @classmethod
    def _built_in(cls, names: list[str]) -> list[str]:
        return [known("built-in rule", name, built_in_rules()) for name in names]


def chosen_datasets(settings: "Settings") -> list[str]:
    """Those listed, or else the run's `datasets`. The user's own files always take part.

    Someone who has left out any of the paper's datasets wants a small run, and gets no more.
    """
    listed = settings.benchmark.datasets
    if listed is None:
        own = {name.casefold() for name in settings.own_files}
        further = BENCHMARK_ONLY if set(PAPER_DATASETS) <= set(settings.datasets) else []
        listed = [*settings.datasets, *(name for name in further if name not in own)]
    return list(dict.fromkeys([*listed, *settings.own_files]))


def models_of(settings: "Settings", dataset: str) -> list[str]:
    """The user's own classifiers take part on every dataset that has features."""
    if settings.is_shared(dataset):
        return [classifier for _, classifier in settings.cells([dataset])]
    own = settings.custom_classifiers if CATALOGUE[dataset].reader == "table" else ()
    return list(dict.fromkeys([*CATALOGUE[dataset].models, *own]))


def source_of(settings: "Settings", dataset: str) -> str:
    """The group in which the report puts a dataset."""
    if settings.is_shared(dataset):
        return "the first paper's data" if dataset in PAPER_DATASETS else "your own data"
    return _SOURCES[CATALOGUE[dataset].reader]
